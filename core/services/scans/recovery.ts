import { systemActor, type Organisation } from '../../rules/access.js';
import { ago, DAY_MS, MINUTE_MS } from '../../rules/time.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { COVERAGE_OF } from './coverage.js';
import { orderScanWorkflow, UNFINISHED } from './queue.js';
import { closeCollection } from './steps.js';

const ABANDONED_NOTE = 'Completed as partial, because the agent sent nothing for a day.';

/** Restarts scans whose workflow is gone, and keeps what an agent reported before it went silent. */
export async function resumeScans(context: Context, org: Organisation): Promise<void> {
  const stale = context.store.scans.find({ org: org.id, status: UNFINISHED, touched_at: { $lt: ago(MINUTE_MS) } });
  for await (const scan of stale.lean().cursor()) {
    // Ordering a workflow that is still running does nothing.
    if (scan.phase !== 'collecting') await commit(context, (session) => orderScanWorkflow(context, org, scan, session));
    else if (scan.touched_at < ago(DAY_MS)) {
      await closeCollection(context, systemActor(org, 'fixpoint'), scan, { partial: true, notes: [ABANDONED_NOTE] });
    }
  }
}

async function isInUse({ store }: Context, org: string, owner: string): Promise<boolean> {
  const scan = owner.replace(COVERAGE_OF, '');
  const record = await store.scans.findOne({ org, _id: scan }, 'phase config').lean();
  if (!record) return (await store.chunks.exists({ org, scan: owner, created_at: { $gt: ago(DAY_MS) } })) !== null;
  if (record.phase !== 'done') return true;
  return (
    owner !== scan && (await store.scopes.exists({ org, config: record.config, 'covered_by.scan': scan })) !== null
  );
}

/** Deletes what a crash left of ended scans and of uploads that never became a scan, and coverage that a newer scan's has replaced. */
export async function deleteOrphanedChunks(context: Context, { id: org }: Organisation): Promise<void> {
  const { chunks, scopes } = context.store;
  const newest = new Set((await scopes.distinct('covered_by.scan', { org })).map((scan) => COVERAGE_OF + String(scan)));
  for (const scan of await chunks.distinct('scan', { org }))
    if (!newest.has(scan) && !(await isInUse(context, org, scan))) await chunks.deleteMany({ org, scan });
}
