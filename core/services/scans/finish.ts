import { systemActor, type Actor } from '../../rules/access.js';
import { maskSecrets } from '../../rules/secrets.js';
import { plural } from '../../rules/text.js';
import type { ScanEnd, ScanRef } from '../../rules/workflow-inputs.js';
import type { BatchRecord, ScanCounts, ScanRecord } from '../../store/models/scans.js';
import type { Session } from '../../store/store.js';
import { audit } from '../audit.js';
import { settleTentativeConfig } from '../configs.js';
import type { Context } from '../context.js';
import { applyAliasesToScan, forgetAliases } from '../intel/aliases.js';
import { commit } from '../outbox.js';
import { requestRebuild } from '../posture/freshness.js';
import { retestAfterScan } from '../retests/orders.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { announceScan } from './announce.js';
import { unfinishedScan, wakeNextScan } from './queue.js';
import { recordVisits } from './scopes.js';

const UNAPPLIED = 'It changed no finding.';
const PARTLY_APPLIED = 'It may have changed some findings. The next scan of its config completes that.';

const REASONS_SHOWN = 5;

function unprovenNotes(batches: BatchRecord[]): string[] {
  const totals = new Map<string, number>();
  for (const [reason, count] of batches.flatMap(({ unproven = [] }) => unproven))
    totals.set(reason, (totals.get(reason) ?? 0) + count);
  return [...totals]
    .sort(([, a], [, b]) => b - a)
    .slice(0, REASONS_SHOWN)
    .map(([reason, count]) => `It left ${plural(count, 'finding')} open as not-seen, because ${reason}.`);
}

async function recordCompletion({ store }: Context, scan: ScanRecord, session: Session): Promise<Partial<ScanRecord>> {
  const { org, checked } = scan;
  const batches = await store.batches.find({ org, scan: scan._id }, null, { session }).lean();
  if (!checked || batches.length !== (scan.batches ?? NaN) + (scan.rename_batches ?? 0))
    throw new Error(`Scan ${scan._id} has batches left to apply.`);
  const counts = { ...scan.counts };
  for (const batch of batches) {
    for (const [name, count] of Object.entries(batch.counts)) counts[name as keyof ScanCounts] += count;
  }
  const late = `This scan left ${plural(counts.superseded, 'finding')} alone, because a scan that ran later had already been applied.`;
  const notes = [...scan.notes, ...unprovenNotes(batches), ...(counts.superseded > 0 ? [late] : [])];
  return { status: 'completed', counts, notes, progress: { done: batches.length, total: batches.length } };
}

/** A config's first scan is news even without findings, since it may be the first thing that the organisation imports. */
async function hasNews({ store }: Context, { org, _id: scan, config }: ScanRecord, session: Session): Promise<boolean> {
  if (await store.batches.exists({ org, scan, changed: true }).session(session)) return true;
  return !(await store.scopes.exists({ org, config }).session(session));
}

/** Completes the scan, or fails it. Returns false if it had ended, or has begun to change findings and is not abandoned. */
export async function endScan(
  context: Context,
  ref: ScanRef,
  failure?: { error: string; by?: Actor; abandon?: boolean },
): Promise<boolean> {
  const { store } = context;
  const org = await loadOrganisation(context, ref.org);
  if (!failure) await applyAliasesToScan(context, org, ref.scan);
  const outcome = await commit(context, async (session) => {
    const scan = await unfinishedScan(context, ref, session);
    if (!scan) return 'ended before';
    const hasBegun = scan.phase === 'applying' && !scan.compare_only;
    if (failure && hasBegun && !failure.abandon) return 'goes on';
    const bearsOnRisk = failure ? hasBegun : !scan.compare_only && (await hasNews(context, scan, session));
    const result: Partial<ScanRecord> = failure
      ? { status: 'failed', error: maskSecrets(failure.error), notes: hasBegun ? [PARTLY_APPLIED] : [UNAPPLIED] }
      : await recordCompletion(context, scan, session);
    await store.scans.updateOne(
      { org: ref.org, _id: ref.scan },
      { ...result, phase: 'done', finished_at: new Date() },
      { session },
    );
    if (!scan.compare_only && (hasBegun || !failure)) await recordVisits(context, scan, failure && true, session);
    await settleTentativeConfig(context, scan, !failure || hasBegun, session);
    await store.batches.deleteMany({ org: ref.org, scan: ref.scan }, { session });
    const details = { config: scan.config_name, counts: result.counts, error: result.error };
    const event = { action: failure ? 'scan.failed' : 'scan.completed', subjects: [ref.scan], details };
    await audit(context, failure?.by ?? systemActor(org, 'fixpoint'), event, session);
    if (!failure?.by) await announceScan(context, org, { ...scan, ...result }, session);
    if (!failure) await retestAfterScan(context, scan, session);
    if (bearsOnRisk) await requestRebuild(context, org, session);
    await wakeNextScan(context, org, scan, session);
    return 'ended';
  });
  if (failure && outcome === 'ended') await forgetAliases(context, org, ref.scan);
  // Too much to delete within the transaction. A retry or the housekeeping deletes what a crash leaves here.
  if (outcome !== 'goes on') await store.chunks.deleteMany({ org: ref.org, scan: ref.scan });
  return outcome === 'ended';
}

/** Completes the scan unless it has ended, and says how it did. */
export async function finishScan(context: Context, ref: ScanRef): Promise<ScanEnd> {
  const scan = await context.store.scans
    .findOne({ org: ref.org, _id: ref.scan }, 'checked.stream error')
    .lean()
    .orFail();
  if (scan.error === undefined && !scan.checked) return 'starts over';
  if (await endScan(context, ref)) return 'completed';
  const hasFailed = await context.store.scans.exists({ org: ref.org, _id: ref.scan, error: { $exists: true } });
  return hasFailed ? 'ended early' : 'completed';
}
