import type { Headers, Proof } from './finding.js';

export const VERDICTS = ['exploitable', 'not_exploitable', 'inconclusive'] as const;

export interface Judgement {
  verdict: (typeof VERDICTS)[number];
  /** In our own words. It quotes nothing from the target, since it outlives the evidence. */
  reason: string;
}

export interface Answer {
  status: number;
  headers: Headers;
  body: Buffer;
  /** False if the body was cut or could not be decompressed. */
  isWhole: boolean;
}

const LOGIN_ADDRESS = /log[_-]?[io]n|sign[_-]?[io]n|auth|sso|saml|oidc|session/i;
const PASSWORD_FIELD = /<input[^>]{0,500}type=["']?password/i;
/** Too slow, too early or too many, or a session that has ended. */
const SAYS_NOTHING = [407, 408, 419, 425, 429, 440];

export function inconclusive(reason: string): Judgement {
  return { verdict: 'inconclusive', reason };
}

export function hasProof(proof: Proof | undefined): proof is Proof {
  return proof?.status !== undefined || Boolean(proof?.body_contains);
}

function contains({ body }: Answer, text: string): boolean {
  return body.includes(text) || body.toString('latin1').includes(text);
}

export function matches(proof: Proof, answer: Answer): boolean {
  return (proof.status ?? answer.status) === answer.status && contains(answer, proof.body_contains ?? '');
}

/**
 * `credentials` says what the target's control request showed. Without it, the verdict that this returns is
 * provisional: if it is not "exploitable", the control request is worth sending.
 */
export function judgeReplay(proof: Proof, answer: Answer, credentials?: 'work' | 'fail'): Judgement {
  const { status } = answer;
  const answered = `The target answered ${status}`;
  const isRedirect = status >= 300 && status < 400;
  const location = answer.headers.find(({ name }) => name.toLowerCase() === 'location')?.value ?? '';
  const showsText = Boolean(proof.body_contains) && contains(answer, proof.body_contains ?? '');
  const exploitable: Judgement = { verdict: 'exploitable', reason: `${answered}, and the proof holds.` };

  // An error page can be the proof, as with an SQL injection, but a status alone cannot tell it from an outage.
  if (showsText && matches(proof, answer) && (status < 400 || proof.status === status)) return exploitable;
  if (status >= 500 || SAYS_NOTHING.includes(status))
    return inconclusive(`${answered}, which says nothing about the weakness.`);
  if (isRedirect && LOGIN_ADDRESS.test(location)) return inconclusive('The target redirected to a login page.');
  if (credentials !== 'work' && PASSWORD_FIELD.test(answer.body.toString('latin1')))
    return inconclusive('The target showed a login page.');
  if (!proof.body_contains && matches(proof, answer)) return exploitable;
  if (showsText)
    return inconclusive(`${answered}, which the proof does not expect, but the proof's text is still there.`);
  if (proof.body_contains && !answer.isWhole)
    return inconclusive('The answer could not be read whole, and may hold the proof.');
  if (credentials === 'fail')
    return inconclusive(`${answered}, and its control request does not show that the credentials work.`);
  if (!credentials && (isRedirect || status === 401 || status === 403)) {
    return inconclusive(`${answered}, and no control request shows that the credentials still work.`);
  }
  return { verdict: 'not_exploitable', reason: `${answered}, and the proof no longer holds.` };
}
