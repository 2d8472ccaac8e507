import { z } from 'zod';
import type { Organisation } from '../../rules/access.js';
import { ago, MINUTE_MS } from '../../rules/time.js';
import { type OrgRef, POSTURE_CHANGED_SIGNAL } from '../../rules/workflow-inputs.js';
import type { PostureRecord } from '../../store/models/posture.js';
import { newId } from '../../store/schema.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { commit, orderWorkflow, workflowId } from '../outbox.js';
import { Timestamp, timestamp } from '../views.js';
import { briefly } from '../waiting.js';

/** A rebuild that takes longer is not worth waiting for. */
const QUICK_MS = 4000;

/** Call it in the transaction of any change that assets, issues or paths depend on. */
export async function requestRebuild(context: Context, org: Organisation, session: Session): Promise<void> {
  const input: OrgRef = { org: org.id };
  await native(context.store.rebuildRequests).insertOne({ _id: newId(), org: org.id, at: new Date() }, { session });
  const order = {
    workflow: 'postureWorkflow',
    workflow_id: workflowId('posture', org, org.id),
    input,
    signal: POSTURE_CHANGED_SIGNAL,
    labels: { org: org.name },
  };
  await orderWorkflow(context, order, session);
}

/** Orders the workflow again for changes that have waited long. */
export async function resumeRebuild(context: Context, org: Organisation): Promise<void> {
  const isOverdue = await context.store.rebuildRequests.exists({ org: org.id, at: { $lt: ago(5 * MINUTE_MS) } });
  if (isOverdue) await commit(context, (session) => requestRebuild(context, org, session));
}

export const Freshness = z.object({
  as_of: Timestamp.nullable().describe('When assets, issues and paths were last computed'),
  up_to_date: z.boolean().describe('False while a change is still being taken in'),
});
export const Coverage = Freshness.extend({
  gaps: z.array(z.string()).describe('What the data does not tell. An empty result is no proof of safety'),
});

/** Waits a moment for the changes made so far to be taken in, so that whoever made one reads its effect. */
export async function currentPosture(
  { store }: Context,
  org: string,
): Promise<z.infer<typeof Coverage> & { record?: PostureRecord }> {
  const read = (): Promise<PostureRecord | null> => store.posture.findOne({ org, _id: org }).lean().exec();
  const newest = await store.rebuildRequests.findOne({ org }).sort({ at: -1 }).lean();
  const isPending = async (): Promise<boolean> =>
    newest !== null && (await store.rebuildRequests.exists({ org, at: { $lte: newest.at } })) !== null;
  const isWorthWaiting = newest !== null && ((await read())?.duration_ms ?? 0) < QUICK_MS;
  const pending = await briefly(isPending, (still) => !still || !isWorthWaiting);
  const record = (await read()) ?? undefined;
  return {
    as_of: timestamp(record?.built_at),
    up_to_date: !pending,
    gaps: record?.gaps ?? ['Nothing has been imported yet.'],
    record,
  };
}
