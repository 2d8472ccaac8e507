import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from '../../formats/har/exchange.js';
import type { Proof, RecordedRequest } from '../../rules/finding.js';
import { messageOf } from '../../rules/refusal.js';
import type { Answer } from '../../rules/replay-answer.js';
import { inconclusive, judgeReplay, type Judgement } from '../../rules/replay-verdict.js';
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

/** Replays the request, and sends whatever else the verdict needs, all at the target's pace. */
export async function attemptReplay(
  context: Context,
  org: string,
  plan: ReplayPlan & { proof: Proof },
  replay: Replay,
): Promise<{ judgement: Judgement; exchanges: Exchange[] }> {
  const exchanges: Exchange[] = [];
  const send = async (request: RecordedRequest, comment: string): Promise<Answer> => {
    await takeTurn(context, org, plan);
    const exchange: Exchange = { at: new Date(), request, comment };
    exchanges.push(exchange);
    const response = await replay(request);
    Object.assign(exchange, { response, milliseconds: Date.now() - exchange.at.getTime() });
    return response;
  };

  try {
    return { judgement: await judgeReplay(plan, send), exchanges };
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    return { judgement: inconclusive(`The target could not be reached: ${messageOf(error)}.`), exchanges };
  }
}
