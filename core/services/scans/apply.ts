import type { ScanRef } from '../../rules/workflow-inputs.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { compareScan } from './compare.js';
import { loadRun, matchBatch, sizeUp, stagedIn } from './matching.js';
import { firstInQueue, UNFINISHED, unfinishedScan } from './queue.js';
import { Reconciliation } from './reconcile.js';
import { followRenames } from './renames.js';

/** Returns how many batches there are to apply, or "wait" while an earlier scan of the config is unfinished. */
export async function planScan(context: Context, ref: ScanRef): Promise<number | 'wait'> {
  const { store } = context;
  const waiting = await unfinishedScan(context, ref);
  if (!waiting) return 0;
  if (waiting.batches !== undefined) return waiting.batches;
  if (!waiting.compare_only && (await firstInQueue(context, waiting))?._id !== ref.scan) return 'wait';
  // From here on the scan cannot be cancelled. Its scopes are read only now, when no other scan can move them.
  const unplanned = { org: ref.org, _id: ref.scan, status: UNFINISHED, batches: { $exists: false } };
  await store.scans.updateOne(unplanned, { phase: 'applying' });
  const run = await loadRun(context, ref);
  if (!run) return 0;
  const { known, batches } = await sizeUp(context, run);
  if (run.scan.compare_only) {
    const counts = { ...run.scan.counts, ...(await compareScan(context, run, batches)) };
    await store.scans.updateOne(unplanned, { batches: 0, counts });
  } else {
    if (known > 0 && run.report.has_code && run.report.closes) await followRenames(context, run, batches);
    await store.scans.updateOne(unplanned, { batches, progress: { done: 0, total: batches } });
  }
  // An overlapping attempt may have planned first, and its plan is the one that counts.
  return planScan(context, ref);
}

/** Applies one batch exactly once, however often it is called. */
export async function applyBatch(context: Context, ref: ScanRef, index: number): Promise<void> {
  const { batches } = context.store;
  const run = await loadRun(context, ref);
  if (!run?.scan.batches) return;
  const batch = { index, of: run.scan.batches };
  const marker = { _id: `${ref.scan}/${index}`, org: ref.org, scan: ref.scan };
  const { findings, verdicts } = await stagedIn(context, run, batch);
  await commit(context, async (session) => {
    // An ended scan has lost its staged findings, and would look like a scan that found nothing.
    if (!(await unfinishedScan(context, ref, session)) || (await batches.exists(marker).session(session))) return;
    const pairing = await matchBatch(context, run, batch, findings, session);
    const counts = await new Reconciliation(context, run, session).apply(pairing, verdicts);
    await batches.create([{ ...marker, counts }], { session });
  });
}
