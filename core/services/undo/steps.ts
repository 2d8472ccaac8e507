import type { ScanRef } from '../../rules/workflow-inputs.js';
import type { ScanRecord, Undoing } from '../../store/models/scans.js';
import { native, setOrUnset, type Session } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { applyAliasesToScan, forgetAliases } from '../intel/aliases.js';
import { commit } from '../outbox.js';
import { requestRebuild } from '../posture/freshness.js';
import { firstInQueue, UNFINISHED, wakeNextScan } from '../scans/queue.js';
import { afterVisit, saveScopes } from '../scans/scopes.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { undoChecks } from './checks.js';
import { undoFindings } from './findings.js';
import { batchesOf, loadPlan } from './plan.js';

const STOPPED = 'An internal error stopped its undoing part of the way. Undo it again.';

async function beingUndone(
  { store }: Context,
  { org, scan }: ScanRef,
  session?: Session,
): Promise<(ScanRecord & { undo: Undoing }) | null> {
  const filter = { org, _id: scan, status: UNFINISHED, undo: { $exists: true } };
  return store.scans.findOne(filter, null, { session }).lean<ScanRecord & { undo: Undoing }>();
}

/** Returns how many batches there are to undo, or "wait" while an earlier scan of the config is unfinished. */
export async function planUndo(context: Context, ref: ScanRef): Promise<number | 'wait'> {
  const scan = await beingUndone(context, ref);
  if (!scan) return 0;
  if (scan.undo.batches !== undefined) return scan.undo.batches;
  if (!scan.compare_only && (await firstInQueue(context, scan))?._id !== ref.scan) return 'wait';
  const batches = await batchesOf(context, await loadPlan(context, scan));
  await context.store.scans.updateOne(
    { org: ref.org, _id: ref.scan, status: UNFINISHED, 'undo.batches': { $exists: false } },
    { 'undo.batches': batches, status: 'running', phase: 'undoing', progress: { done: 0, total: batches } },
  );
  // An overlapping attempt may have planned first, and its plan is the one that counts.
  return planUndo(context, ref);
}

export async function undoBatch(context: Context, ref: ScanRef, index: number): Promise<void> {
  const { batches } = context.store;
  const org = await loadOrganisation(context, ref.org);
  const marker = { _id: `${ref.scan}/undo-${index}`, org: ref.org, scan: ref.scan };
  await commit(context, async (session) => {
    const scan = await beingUndone(context, ref, session);
    if (!scan?.undo.batches || (await batches.exists(marker).session(session))) return;
    const [plan, batch] = [await loadPlan(context, scan, session), { index, of: scan.undo.batches }];
    await undoFindings(context, org, plan, { batch, by: scan.undo.by }, session);
    await undoChecks(context, plan, batch, session);
    await batches.create([{ ...marker, counts: {}, changed: true }], { session });
  });
}

/** Makes the scan count no longer. */
async function withdraw(context: Context, scan: ScanRecord, session: Session): Promise<void> {
  const { org, _id } = scan;
  const { scopes } = await loadPlan(context, scan, session);
  const retimed = [...scopes.values()].map(({ scope: { seen_at, commit, covered_by, ...scope }, visits }) =>
    visits.reduce(afterVisit, { ...scope, ...scope.origin }),
  );
  await saveScopes(context, retimed, session);
  await native(context.store.visits).updateMany({ org, scan: _id }, { $unset: { applied_at: 1 } }, { session });
}

/** Ends the undoing, or with `stopped` gives it up. Returns whether the scan is undone. */
export async function endUndo(context: Context, ref: ScanRef, stopped = false): Promise<boolean> {
  const { store } = context;
  const org = await loadOrganisation(context, ref.org);
  const own = { org: ref.org, _id: ref.scan };
  if (!stopped && (await beingUndone(context, ref))) {
    await forgetAliases(context, org, ref.scan);
    // Findings may have got back a text from before an alias was learned.
    await applyAliasesToScan(context, org, ref.scan);
  }
  await commit(context, async (session) => {
    const scan = await beingUndone(context, ref, session);
    if (!scan) return;
    if (!stopped) await withdraw(context, scan, session);
    const result = stopped
      ? { status: scan.undo.from, undo: null, notes: [...scan.notes, STOPPED] }
      : { status: 'undone', 'progress.done': scan.undo.batches };
    await store.scans.updateOne(own, setOrUnset({ ...result, phase: 'done' }), { session });
    await store.batches.deleteMany({ org: ref.org, scan: ref.scan }, { session });
    const event = {
      action: stopped ? 'scan.undo_failed' : 'scan.undone',
      subjects: [ref.scan],
      details: { config: scan.config_name },
    };
    await audit(context, { org: ref.org, actor: scan.undo.by }, event, session);
    await requestRebuild(context, org, session);
    await wakeNextScan(context, org, scan, session);
  });
  return (await store.scans.exists({ ...own, status: 'undone' })) !== null;
}
