// Further requests that show whether the application was up and took the credentials. All of them are safe to repeat.

import type { Headers, RecordedRequest } from './finding.js';
import { headerOf } from './recorded-message.js';
import * as answers from './replay-answer.js';
import type { Answer } from './replay-answer.js';
import { credentialHeaders, credentialsIn, MOST_CREDENTIALS, type Credential } from './replay-credentials.js';
import { mayChangeData, requestToSend } from './replay-request.js';
import { jsonIn, tellsOfFailure } from './replay-shape.js';

/** Sends one request, once. The comment names it in the trace. */
export type Send = (request: RecordedRequest, comment: string) => Promise<Answer>;

export interface Control {
  path: string;
  status: number;
  body_contains?: string;
}

export interface Replayed {
  sent: RecordedRequest;
  answer: Answer;
  /** Whether the answer is the recorded one without its proof. */
  isInShape: boolean;
  /** The target's stored credentials. */
  stored: Headers;
  send: Send;
}

/** What was shown, as a sentence, or else what is lacking, as a clause. */
export type Testimony = { shown: string } | { doubt: string };

const NO_PAGE = 'fixpoint-no-such-page';
/** What an application says to a known user whose request it will not serve. */
const DENIALS = [400, 403, 404, 410, 422];

function pathOnly(address: string): string {
  return address.split(/[?#]/, 1)[0] ?? '';
}

/** An application may treat a missing credential and an expired one differently, so a made-up one is tried too. */
async function isNeeded(
  { name, without, madeUp }: Credential,
  ask: (headers: Headers, change: string) => Promise<Answer>,
  turnsAway: (answer: Answer) => boolean,
): Promise<boolean> {
  const bare = await ask(without, `without ${name}`);
  if (answers.saysNothing(bare) || !turnsAway(bare)) return false;
  const forged = await ask(madeUp, `with a made-up ${name}`);
  return forged.status !== 429 && turnsAway(forged);
}

/** A 403 page that strangers get too, where the application would ask them to sign in, comes from before it. */
async function isBlockedOnTheWay({ sent, answer, send }: Replayed, strangers: Answer | undefined): Promise<boolean> {
  if (answer.status !== 403 || !answers.isPage(answer) || strangers?.status === 403) return false;
  if (mayChangeData(sent)) return true;
  const credentials = new Set(credentialHeaders(sent.headers, []));
  const headers = sent.headers.filter((header) => !credentials.has(header));
  return answers.areAlike(answer, await send({ ...sent, headers }, 'The recorded request without credentials'), '');
}

export async function askControl(replayed: Replayed, control: Control): Promise<Testimony> {
  const { sent, answer, isInShape, stored, send } = replayed;
  const own = credentialHeaders(sent.headers, stored);
  const credentials = credentialsIn(own, stored, false);
  // The admin chose this request, so it may carry the target's credentials where the finding has none to check.
  const headers = credentials.length > 0 ? own : stored;
  const get = (path: string, withHeaders: Headers, comment: string): Promise<Answer> =>
    send(requestToSend({ method: 'GET', path, headers: withHeaders, body: '' }, sent.origin ?? '', []), comment);
  const succeeds = (reply: Answer): boolean =>
    answers.matches(control, reply) &&
    (control.body_contains !== undefined ||
      ![answers.SIGNED_OUT, answers.STAND_IN].some((words) => words.test(answers.textOf(reply))));

  const reply = await get(control.path, headers, 'The control request');
  if (!succeeds(reply)) return { doubt: 'but its control request failed too' };

  let [needed, strangers]: [number, Answer?] = [0];
  const ask = async (others: Headers, change: string): Promise<Answer> => {
    const refusal = await get(control.path, others, `The control request ${change}`);
    strangers ??= refusal;
    return refusal;
  };
  for (const credential of credentials.slice(0, MOST_CREDENTIALS))
    if (await isNeeded(credential, ask, (other) => !succeeds(other))) needed += 1;
  // Any credential that was not shown to work may be why the answer has changed its shape.
  if (needed < (isInShape ? Math.min(1, credentials.length) : credentials.length))
    return { doubt: 'and its control request does not show that the credentials work' };

  if (!isInShape) {
    const beside = pathOnly(control.path).replace(/[^/]*$/, NO_PAGE);
    const missing = await get(beside, headers, 'A page that does not exist, beside the control request');
    if (answers.matches(control, missing) && answers.areAlike(reply, missing, `${control.path} ${beside}`))
      return { doubt: 'and its control request gets the same page as an address that does not exist' };
    const [server, controlServer] = [answer, reply].map((one) => headerOf(one.headers, 'server'));
    if (server !== controlServer || (await isBlockedOnTheWay(replayed, strangers)))
      return { doubt: 'but that may have come from a proxy or a firewall and not from the application' };
  }
  return {
    shown:
      needed > 0
        ? 'The control request succeeded with the same credentials, and failed without them and with made-up ones.'
        : 'The request has no credentials, and the control request showed that the application was up.',
  };
}

/** For a target without a control request: the endpoint itself must tell this caller from a stranger. */
export async function compareWithStrangers({ sent, answer, isInShape, stored, send }: Replayed): Promise<Testimony> {
  const credentials = credentialsIn(sent.headers, stored, true);
  const json = jsonIn(answers.textOf(answer));
  const isData = answers.isSuccess(answer) && json !== undefined && !tellsOfFailure(json);
  if (credentials.length === 0 || !(isInShape || isData || DENIALS.includes(answer.status)))
    return { doubt: 'and no control request shows that the application was up and took the request' };
  const unproved = { doubt: 'and no control request shows that the credentials still work' };
  if (mayChangeData(sent) || credentials.length > MOST_CREDENTIALS) return unproved;

  const ask = (headers: Headers, change: string): Promise<Answer> =>
    send({ ...sent, headers }, `The recorded request ${change}`);
  const isSignedOut = (reply: Answer): boolean => answers.SIGNED_OUT.test(answers.textOf(reply));
  const turnsAway = (reply: Answer): boolean =>
    (reply.status !== answer.status && answers.isRefusal(reply)) || (isSignedOut(reply) && !isSignedOut(answer));
  for (const credential of credentials) if (!(await isNeeded(credential, ask, turnsAway))) return unproved;
  const shown = 'The same request was turned away without its credentials and with made-up ones';
  if (isInShape) return { shown: `${shown}.` };

  // A gateway checks credentials even while the application behind it is down.
  const path = `${pathOnly(sent.path).replace(/\/$/, '')}/${NO_PAGE}`;
  const missing = await send({ ...sent, path, body: '' }, 'A page that does not exist, below the recorded one');
  return answers.saysNothing(missing) || answers.areAlike(answer, missing, `${sent.path} ${path}`)
    ? { doubt: 'as for an address that does not exist, and no control request shows that the application was up' }
    : { shown: `${shown}, and an address that does not exist got another answer.` };
}
