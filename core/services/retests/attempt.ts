import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from '../../formats/har/exchange.js';
import type { Proof, RecordedRequest } from '../../rules/finding.js';
import { messageOf } from '../../rules/refusal.js';
import { credentialsIn, requestToSend } from '../../rules/replay-request.js';
import { inconclusive, judgeReplay, matches, type Answer, type Judgement } from '../../rules/replay-verdict.js';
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
  const credentials = credentialsIn(request, fresh);
  const { control } = settings;
  try {
    const answer = await send(request, 'The recorded request');
    if (request.method === 'HEAD' && proof.body_contains) answer.isWhole = false;
    const couldClose = judgeReplay(proof, answer, 'work').verdict === 'not_exploitable';
    if (!couldClose || !control || credentials.length === 0)
      return { judgement: judgeReplay(proof, answer), exchanges };
    const controlRequest = requestToSend(
      { method: 'GET', path: control.path, headers: credentials, body: '' },
      settings.origin,
      [],
    );
    // A page that also opens without credentials shows nothing about them.
    const work =
      matches(control, await send(controlRequest, 'The control request')) &&
      !matches(control, await send({ ...controlRequest, headers: [] }, 'The control request without credentials'));
    return { judgement: judgeReplay(proof, answer, work ? 'work' : 'fail'), exchanges };
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    return { judgement: inconclusive(`The target could not be reached: ${messageOf(error)}.`), exchanges };
  }
}
