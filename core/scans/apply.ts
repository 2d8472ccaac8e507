import type { ScanRef } from '../common/workflows.js';
import type { BatchRecord, ScanRecord } from './models.js';
import type { Session } from '../platform/store.js';
import type { Context } from '../platform/context.js';
import { commit } from '../platform/outbox.js';
import { migrateOutdatedIdentities } from './identity-migration.js';
import { applyCheckResults, readCheckLines } from './check-results.js';
import { compareScan } from './compare.js';
import { loadCoverage } from './coverage.js';
import { batchCountFor, matchBatch, planBatches, readStagedLines } from './matching.js';
import { adoptMigratedFindings } from './migrated-findings.js';
import { firstInQueue, findUnfinishedScan, whileImporting } from './queue.js';
import { Reconciler } from './reconcile.js';
import { deferRenameCandidates, matchRenameCandidates } from './renames.js';
import { loadScanRun, scanRunOf, type ScanRun } from './run.js';
import { planScopeScans } from './scopes.js';

/** Divides the scan into batches. Returns "wait" while an earlier scan of the config is unfinished, and nothing if it has ended. */
export async function planRun(context: Context, waiting: ScanRecord | null): Promise<ScanRun | 'wait' | undefined> {
  if (!waiting?.checked || waiting.batches !== undefined) return scanRunOf(context, waiting);
  const [{ scans }, ref] = [context.store, { org: waiting.org, scan: waiting._id }];
  if (!waiting.compare_only && (await firstInQueue(context, waiting))?._id !== ref.scan) return 'wait';
  // From here on the scan cannot be cancelled. Its scopes are read only now, when no other scan can move them.
  const unplanned = { ...whileImporting(ref), batches: { $exists: false } };
  const [scan, coverage] = await Promise.all([
    scans.findOneAndUpdate(unplanned, { phase: 'applying' }, { returnDocument: 'after' }).lean(),
    loadCoverage(context, waiting),
  ]);
  if (scan) await planScopeScans(context, scan, coverage);
  const run = await scanRunOf(context, scan);
  if (run) {
    const plan = await planOf(context, run);
    Object.assign(run.scan, plan);
    if ((await scans.updateOne(unplanned, plan)).matchedCount > 0) return run;
  }
  // An overlapping attempt may have planned first, and its plan is the one that counts.
  return loadScanRun(context, ref);
}

async function planOf(context: Context, run: ScanRun): Promise<Partial<ScanRecord>> {
  if (run.scan.compare_only)
    return { batches: 0, counts: { ...run.scan.counts, ...(await compareScan(context, run)) } };
  const { hasKnown, batches } = await planBatches(context, run);
  await migrateOutdatedIdentities(context, run, batches);
  await adoptMigratedFindings(context, run, batches);
  const follows_renames = hasKnown && run.report.may_have_renames && !run.scan.partial;
  return { batches, sparse: run.scan.sparse, follows_renames, progress: { done: 0, total: batches } };
}

/** Returns how many batches there are to apply. */
export async function planScan(context: Context, ref: ScanRef): Promise<number | 'wait'> {
  const run = await planRun(context, await findUnfinishedScan(context, ref));
  return run === 'wait' ? run : (run?.scan.batches ?? 0);
}

/** Commits a batch exactly once, however often it is called. */
async function commitBatchOnce(
  context: Context,
  { scan }: ScanRun,
  name: string,
  apply: (session: Session) => Promise<Pick<BatchRecord, 'counts' | 'changed' | 'findings' | 'leftovers' | 'unproven'>>,
): Promise<void> {
  const [{ batches }, ref] = [context.store, { org: scan.org, scan: scan._id }];
  const marker = { _id: `${ref.scan}/${name}`, ...ref };
  await commit(context, async (session) => {
    // An ended scan has lost its staged findings, and would look like a scan that found nothing.
    if (!(await findUnfinishedScan(context, ref, session)) || (await batches.exists(marker).session(session))) return;
    await batches.create([{ ...marker, ...(await apply(session)) }], { session });
  });
}

export async function applyBatch(context: Context, ref: ScanRef, index: number): Promise<void> {
  await applyBatchOf(context, await loadScanRun(context, ref), index);
}

export async function applyBatchOf(context: Context, run: ScanRun | undefined, index: number): Promise<void> {
  if (!run?.scan.batches) return;
  const batch = { index, of: run.scan.batches };
  const [lines, checkLines] = await Promise.all([
    readStagedLines(context, run, batch),
    readCheckLines(context, run, batch),
  ]);
  await commitBatchOnce(context, run, String(index), async (session) => {
    const checksChanged = await applyCheckResults(context, run, batch, checkLines, session);
    const match = await matchBatch(context, run, batch, lines, session);
    const leftovers = run.scan.follows_renames
      ? await deferRenameCandidates(context, run, batch, match, session)
      : undefined;
    const applied = await new Reconciler(context, run, session).apply(match);
    return { ...applied, leftovers, changed: applied.changed || checksChanged };
  });
}

/** Returns how many further batches it takes to settle what the first ones held back. */
export async function planRenames({ store }: Context, { org, scan }: ScanRef): Promise<number> {
  const held = (await store.batches.find({ org, scan }).lean()).flatMap(({ leftovers }) => leftovers ?? []);
  const total = (field: 'entries' | 'bytes'): number => held.reduce((sum, size) => sum + size[field], 0);
  const count = batchCountFor(total('entries'), total('bytes'));
  const unplanned = { ...whileImporting({ org, scan }), rename_batches: { $exists: false } };
  if (count > 0) await store.scans.updateOne(unplanned, { rename_batches: count, $inc: { 'progress.total': count } });
  return count;
}

export async function applyRenames(context: Context, ref: ScanRef, index: number): Promise<void> {
  const run = await loadScanRun(context, ref);
  if (!run?.scan.rename_batches) return;
  const batch = { index, of: run.scan.rename_batches };
  await commitBatchOnce(context, run, `renames-${index}`, async (session) =>
    new Reconciler(context, run, session).apply(await matchRenameCandidates(context, run, batch, session)),
  );
}
