import type { Headers, Proof, RecordedRequest } from './finding.js';
import { headerOf } from './recorded-message.js';
import { parseWebAddress } from './web-address.js';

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

const LOGIN_WORD = String.raw`(?<![a-z])(?:log[_-]?[io]n|sign[_-]?[io]n|o?auth\d?|authori[sz]e|authenticate|sso|saml|oidc|sessions?)(?![a-z])`;
const LOGIN_ADDRESS = new RegExp(`^[^?]*${LOGIN_WORD}`, 'i');
const SIGNED_OUT = new RegExp(
  String.raw`<input[^>]{0,500}type=["']?password|(?:<form[^>]{0,500}action=|<meta[^>]{0,200}url=|location(?:\.href)? ?= ?)["']?[^"'\s>]{0,200}${LOGIN_WORD}|` +
    String.raw`unauthenticated|not (?:authenticated|(?:logged|signed) in)|(?:session|token|jwt)(?: has| is)? (?:expired|invalid)|invalid[ _](?:session|token)`,
  'i',
);
/** Too slow, too early or too many, or a session that has ended. */
const SAYS_NOTHING = [407, 408, 419, 425, 429, 440];

/** What the control request showed: that every credential works, only that the application is up, or not even that. */
export type Control = 'work' | 'alive' | 'fail';

export function inconclusive(reason: string): Judgement {
  return { verdict: 'inconclusive', reason };
}

export function hasProof(proof: Proof | undefined): proof is Proof {
  return proof?.status !== undefined || Boolean(proof?.body_contains);
}

/** The body in each encoding that it may be in. */
function readings(answer: Answer): string[] {
  const plain = [answer.body.toString(), answer.body.toString('latin1')];
  const charset = /charset=["']?([\w-]{1,30})/i.exec(
    `${headerOf(answer.headers, 'content-type')} ${answer.body.toString('latin1', 0, 2000)}`,
  )?.[1];
  try {
    return charset ? [...plain, new TextDecoder(charset).decode(answer.body)] : plain;
  } catch {
    return plain;
  }
}

export function matches({ status, body_contains = '' }: Proof, answer: Answer): boolean {
  return (status ?? answer.status) === answer.status && readings(answer).some((text) => text.includes(body_contains));
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, '').toLowerCase();
}

/** Such as from http to https, or to the path with a slash at its end. */
function isSamePage(location: string, { path }: RecordedRequest): boolean {
  const page = (address: string): string =>
    squeezed(address.replace(/^(https?:)?\/\/[^/]*/i, '').split(/[?#]/, 1)[0] ?? '').replace(/\/$/, '');
  return page(location) === page(path);
}

/** Why an answer that does not match the proof still does not show that the weakness is gone. */
function doubtAbout(
  request: RecordedRequest,
  { body_contains: text }: Proof,
  answer: Answer,
  control?: Control,
): string | undefined {
  const { status } = answer;
  const isRedirect = status >= 300 && status < 400;
  const host = request.headers.find(({ name }) => name.toLowerCase() === 'host')?.value;
  if (text && readings(answer).some((body) => squeezed(body).includes(squeezed(text))))
    return "but the proof's text is still there";
  if (text && (!answer.isWhole || request.method === 'HEAD'))
    return 'but the body could not be read whole, and may hold the proof';
  if (isRedirect && isSamePage(headerOf(answer.headers, 'location'), request))
    return 'which only leads to the same page';
  if (
    host &&
    parseWebAddress(`http://${host}`)?.host.replace(/:443$/, '') !== parseWebAddress(request.origin ?? '')?.host
  )
    return 'but the recorded Host header was not sent';
  if (control === 'fail') return 'and its control request does not show that the credentials work';
  const needsCredentials = isRedirect || status === 401 || status === 403;
  return needsCredentials && control !== 'work'
    ? 'and no control request shows that the credentials still work'
    : undefined;
}

/** `request` is as it was recorded. If this closes with `control` as "work", the control request is worth sending. */
export function judgeReplay(request: RecordedRequest, proof: Proof, answer: Answer, control?: Control): Judgement {
  const { status } = answer;
  const answered = `The target answered ${status}`;
  const holds = matches(proof, answer);
  const exploitable: Judgement = { verdict: 'exploitable', reason: `${answered}, and the proof holds.` };

  // An error page can be the proof, as with an SQL injection, but a status alone cannot tell it from an outage.
  if (holds && proof.body_contains && (status < 400 || proof.status === status)) return exploitable;
  if (status >= 500 || SAYS_NOTHING.includes(status))
    return inconclusive(`${answered}, which says nothing about the weakness.`);
  if (LOGIN_ADDRESS.test(headerOf(answer.headers, 'location')))
    return inconclusive('The target redirected to a login page.');
  const isAtLogin = LOGIN_ADDRESS.test(request.path);
  if (!isAtLogin && SIGNED_OUT.test(answer.body.toString('latin1')))
    return inconclusive('The target showed a login page, or said that the session has ended.');
  if (holds && !proof.body_contains) return exploitable;
  const doubt = doubtAbout(request, proof, answer, control);
  return doubt
    ? inconclusive(`${answered}, ${doubt}.`)
    : { verdict: 'not_exploitable', reason: `${answered}, and the proof no longer holds.` };
}
