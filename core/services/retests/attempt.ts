import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from '../../formats/har/exchange.js';
import { type Headers, type Proof, type RecordedRequest } from '../../rules/finding.js';
import { messageOf } from '../../rules/refusal.js';
import { credentialsIn, requestToSend } from '../../rules/replay-request.js';
import {
  inconclusive,
  judgeReplay,
  matches,
  type Answer,
  type Control,
  type Judgement,
} from '../../rules/replay-verdict.js';
import { maskSecrets } from '../../rules/secrets.js';
import { MINUTE_MS } from '../../rules/time.js';
import type { Context } from '../context.js';
import type { ReplayPlan } from './plan.js';

/** Its message is kept for good, so it may not quote the target. */
export class NoAnswer extends Error {}

/** Sends one request, once. */
export type Replay = (request: RecordedRequest) => Promise<Answer>;

/** Books the target's next free moment, across all workers, and waits for it. */
async function takeTurn({ store }: Context, org: string, { target, settings }: ReplayPlan): Promise<void> {
  const now = new Date();
  const booking = {
    next_replay_at: { $add: [{ $max: [now, '$next_replay_at'] }, Math.ceil(MINUTE_MS / settings.requests_per_minute)] },
  };
  const before = await store.targets
    .findOneAndUpdate({ org, _id: target }, [{ $set: booking }], { updatePipeline: true })
    .lean();
  await sleep(Math.max(0, (before?.next_replay_at ?? now).getTime() - Date.now()));
}

async function askControl(
  { settings: { control, origin }, fresh }: ReplayPlan,
  sent: RecordedRequest,
  send: (request: RecordedRequest, comment: string) => Promise<Answer>,
): Promise<Control | undefined> {
  if (!control) return undefined;
  const ask = (headers: Headers, comment: string): Promise<Answer> =>
    send(requestToSend({ method: 'GET', path: control.path, headers, body: '' }, origin, []), comment);
  const credentials = credentialsIn(sent, fresh);
  const answer = await ask(credentials, 'The control request');
  if (credentials.length === 0) {
    // A token in the address cannot be checked. With no credential at all, being asked to sign in shows that the application is up.
    const isUp = matches(control, answer) || [302, 303, 401, 403].includes(answer.status);
    return isUp && maskSecrets(sent.path) === sent.path ? 'alive' : 'fail';
  }
  if (!matches(control, answer)) return 'fail';
  // A page that also opens without one of the credentials shows nothing about that one.
  for (const left of credentials.slice(0, 5)) {
    const others = credentials.filter((header) => header !== left);
    if (matches(control, await ask(others, `The control request without ${left.name}`)))
      return others.length > 0 ? 'alive' : 'fail';
  }
  return 'work';
}

/** Replays the request and, where its answer leaves doubt about the credentials, sends the control request. */
export async function attemptReplay(
  context: Context,
  org: string,
  plan: ReplayPlan & { proof: Proof },
  replay: Replay,
): Promise<{ judgement: Judgement; exchanges: Exchange[] }> {
  const { settings, proof, fresh } = plan;
  const exchanges: Exchange[] = [];
  const send = async (request: RecordedRequest, comment: string): Promise<Answer> => {
    await takeTurn(context, org, plan);
    const exchange: Exchange = { at: new Date(), request, comment };
    exchanges.push(exchange);
    const response = await replay(request);
    Object.assign(exchange, { response, milliseconds: Date.now() - exchange.at.getTime() });
    return response;
  };

  const request = requestToSend(plan.request, settings.origin, fresh);
  try {
    const answer = await send(request, 'The recorded request');
    const judge = (control?: Control): Judgement => judgeReplay(plan.request, proof, answer, control);
    const couldClose = judge('work').verdict === 'not_exploitable';
    return { judgement: judge(couldClose ? await askControl(plan, request, send) : undefined), exchanges };
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    return { judgement: inconclusive(`The target could not be reached: ${messageOf(error)}.`), exchanges };
  }
}
