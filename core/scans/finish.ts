import { applicationConfigs } from '../findings/index.js';
import type { Organisation } from '../common/permissions.js';
import { UNFINISHED_SCAN_STATUS } from './queue.js';
import { linkWeaknesses } from '../weaknesses/index.js';
import { announceComparison, announceRisk, scanApplied } from './events.js';
import { loadOrganisation } from '../access/index.js';
import { applyAliasesToScan, removeScanAliases } from '../advisories/index.js';
import { systemActor, type Actor } from '../common/permissions.js';
import { plural } from '../common/text.js';
import { STATUSES_OF } from '../common/vocabulary.js';
import type { ScanRef } from '../common/workflows.js';
import { resolveTentativeConfig, scopesOfScans } from '../findings/index.js';
import { audit } from '../platform/audit.js';
import type { Context } from '../platform/context.js';
import { emit } from '../platform/events.js';
import { commit, signalWorkflow } from '../platform/outbox.js';
import type { Session } from '../platform/store.js';
import { maskSecrets } from '../redaction/secrets.js';
import { retestWherePossible } from '../retests/index.js';
import type { BatchRecord, ScanCounts, ScanRecord } from './models.js';
import { notifyScanEnded } from './notify.js';
import { findUnfinishedScan, scanWorkflowOf, wakeNextScan } from './queue.js';
import { recordScopeScans } from './scopes.js';

const NOT_APPLIED_MESSAGE = 'It changed no finding.';
const PARTLY_APPLIED_MESSAGE = 'It may have changed some findings. The next scan of its config completes that.';

const MAX_REASONS_SHOWN = 5;

function unprovenNotes(batches: BatchRecord[]): string[] {
  const totals = new Map<string, number>();
  for (const [reason, count] of batches.flatMap(({ unproven = [] }) => unproven))
    totals.set(reason, (totals.get(reason) ?? 0) + count);
  return [...totals]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_REASONS_SHOWN)
    .map(([reason, count]) => `It left ${plural(count, 'finding')} open as not-seen, because ${reason}.`);
}

function completionOf(scan: ScanRecord, batches: BatchRecord[]): Partial<ScanRecord> {
  if (!scan.checked || batches.length !== (scan.batches ?? NaN) + (scan.rename_batches ?? 0))
    throw new Error(`Scan ${scan._id} has batches left to apply.`);
  const counts = { ...scan.counts };
  for (const batch of batches) {
    for (const [name, count] of Object.entries(batch.counts)) counts[name as keyof ScanCounts] += count;
  }
  const late = `This scan left ${plural(counts.superseded, 'finding')} alone, because a scan that ran later had already been applied.`;
  const notes = [...scan.notes, ...unprovenNotes(batches), ...(counts.superseded > 0 ? [late] : [])];
  return { status: 'completed', counts, notes, progress: { done: batches.length, total: batches.length } };
}

/** Even without a change, a config's first scan is news, and so is what a version of an image holds. */
async function affectsPosture(
  { store }: Context,
  { org, _id: scan, config }: ScanRecord,
  batches: BatchRecord[],
  session: Session,
): Promise<boolean> {
  if (batches.some(({ changed }) => changed)) return true;
  if (await store.scopeScans.exists({ org, scan, versions: { $exists: true } }).session(session)) return true;
  return !(await store.scopes.exists({ org, config }).session(session));
}

/** It may change no finding, and still show where those are now that the sparse scan left out. */
async function followsSparseScan(
  { store }: Context,
  { org, config, sparse, compare_only }: ScanRecord,
): Promise<boolean> {
  return (
    !sparse && !compare_only && (await store.scopes.exists({ org, config, sparse_at: { $exists: true } })) !== null
  );
}

async function linkFindingsOf(
  context: Context,
  org: Organisation,
  { config }: ScanRecord,
  visited?: string[],
): Promise<void> {
  const configs = await applicationConfigs(context, org.id, config);
  const applying = {
    org: org.id,
    config: { $in: configs.map(({ _id }) => _id) },
    status: UNFINISHED_SCAN_STATUS,
    compare_only: false,
  };
  await linkWeaknesses(context, org, configs, await context.store.scans.find(applying, 'sparse').lean(), visited);
}

export interface ScanEnd {
  status: 'completed' | 'failed';
  counts: ScanCounts;
}

/** Completes the scan unless it has ended, and says how it did. */
export async function finishScan(context: Context, ref: ScanRef): Promise<ScanEnd> {
  await endScan(context, ref);
  const { error, counts } = await context.store.scans
    .findOne({ org: ref.org, _id: ref.scan }, 'error counts')
    .lean()
    .orFail();
  return { status: error === undefined ? 'completed' : 'failed', counts };
}

/** For a scan whose step has used up its retries. */
export async function failScan(context: Context, ref: ScanRef): Promise<void> {
  await endScan(context, ref, { error: "An internal error stopped the scan. The worker's log has it.", abandon: true });
}

/** Completes the scan, or fails it. Returns false if it had ended, or has begun to change findings and is not abandoned. */
export async function endScan(
  context: Context,
  ref: ScanRef,
  failure?: { error: string; by?: Actor; abandon?: boolean },
): Promise<boolean> {
  const { store } = context;
  const [org, applied, changed, teachesAliases] = await Promise.all([
    loadOrganisation(context, ref.org),
    failure ? null : findUnfinishedScan(context, ref),
    store.batches.find({ org: ref.org, scan: ref.scan, changed: true }, 'findings').lean(),
    // A new alias also changes findings that the scan did not visit.
    store.aliases.exists({ org: ref.org, pending: { $exists: true } }),
  ]);
  // What follows need not look through the whole config for what a sparse scan did.
  const visited = applied?.sparse ? changed.flatMap(({ findings = [] }) => findings) : undefined;
  if (applied) {
    await applyAliasesToScan(context, org, { ...applied, visited });
    if (changed.length > 0 || (await followsSparseScan(context, applied)))
      await linkFindingsOf(context, org, applied, teachesAliases ? undefined : visited);
  }
  const outcome = await commit(context, async (session) => {
    const scan = await findUnfinishedScan(context, ref, session);
    if (!scan) return 'ended before';
    const hasBegun = scan.phase === 'applying' && !scan.compare_only;
    if (failure && hasBegun && !failure.abandon) return 'goes on';
    const batches = await store.batches.find({ org: ref.org, scan: ref.scan }, null, { session }).lean();
    const bearsOnRisk = failure
      ? hasBegun
      : !scan.compare_only && (await affectsPosture(context, scan, batches, session));
    const result: Partial<ScanRecord> = failure
      ? {
          status: 'failed',
          error: maskSecrets(failure.error),
          notes: hasBegun ? [PARTLY_APPLIED_MESSAGE] : [NOT_APPLIED_MESSAGE],
        }
      : completionOf(scan, batches);
    await store.scans.updateOne(
      { org: ref.org, _id: ref.scan },
      { ...result, phase: 'done', finished_at: new Date() },
      { session },
    );
    if (!scan.compare_only && (hasBegun || !failure)) await recordScopeScans(context, scan, failure && true, session);
    await resolveTentativeConfig(context, scan, !failure || hasBegun, session);
    await store.batches.deleteMany({ org: ref.org, scan: ref.scan }, { session });
    const details = { config: scan.config_name, counts: result.counts, error: result.error };
    const event = { action: failure ? 'scan.failed' : 'scan.completed', subjects: [ref.scan], details };
    const decision = await audit(context, failure?.by ?? systemActor(org, 'fixpoint'), event, session);
    if (!failure?.by) await notifyScanEnded(context, org, { ...scan, ...result }, visited, session);
    else if (scan.phase !== 'collecting')
      await signalWorkflow(context, scanWorkflowOf(org, scan), { signal: 'cancel', decision, by: failure.by }, session);
    if (!failure) await retestAfterScan(context, scan, session);
    if (bearsOnRisk) await announceRisk(context, org, scan, session);
    if (hasBegun) await emit(context, scanApplied, { org, config: scan.config, since: scan.created_at }, session);
    await announceComparison(context, org, scan, session);
    await wakeNextScan(context, org, scan, session);
    return 'ended';
  });
  if (failure && outcome === 'ended') await removeScanAliases(context, org, ref.scan);
  // Too much to delete within the transaction. A retry or the housekeeping deletes what a crash leaves here.
  if (outcome !== 'goes on') await store.chunks.deleteMany({ org: ref.org, scan: ref.scan });
  return outcome === 'ended';
}

/** The config's resolved findings that this scan said nothing about. One that it reported is no longer resolved. */
async function retestAfterScan(context: Context, scan: ScanRecord, session: Session): Promise<void> {
  const { checked, scanned_at } = scan;
  if (!checked || scan.compare_only) return;
  const scopes = await scopesOfScans(context, scan.org, [scan._id], session);
  const shownGone = { 'observation.verdict': 'gone', ...(scan.sparse && { 'observation.from': scan.sequence }) };
  const unmentioned = {
    config: scan.config,
    'lifecycle.status': { $in: STATUSES_OF.RESOLVED },
    $nor: [{ gone_at: { $gte: scanned_at } }, { scope: { $in: scopes }, ...shownGone }],
  };
  await retestWherePossible(
    context,
    scan.org,
    unmentioned,
    { trigger: 'scan', by: { kind: 'scan', id: scan._id, name: scan.config_name } },
    session,
  );
}
