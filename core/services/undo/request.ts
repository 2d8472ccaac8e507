import { may, refOf, demand, type Actor } from '../../rules/access.js';
import { Refusal } from '../../rules/refusal.js';
import type { ScanRecord } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { commit, workflowId } from '../outbox.js';
import { enqueue } from '../scans/queue.js';
import { getScan, loadScan } from '../scans/read.js';
import type { ScanView } from '../scans/view.js';

export function undoObstacle(
  actor: Actor,
  { undo, phase, checked, compare_only, batches }: ScanRecord,
): Refusal | undefined {
  if (!may(actor, 'change'))
    return new Refusal('forbidden', 'It takes the member role or a read-write key to undo a scan.');
  // Removing findings must not be a way around the approvers.
  if (actor.org.approver_required_from && !may(actor, 'approve'))
    return new Refusal('forbidden', 'Only a signed-in approver may undo a scan in this organisation.');
  if (undo)
    return new Refusal('conflict', phase === 'done' ? 'The scan is already undone.' : 'The scan is being undone.');
  if (phase !== 'done') return new Refusal('conflict', 'The scan has not ended. Cancel it, or undo it when it has.');
  if (checked && !checked.terms && batches !== undefined && !compare_only)
    return new Refusal(
      'conflict',
      'The scan ran before the upgrade that brought undoing, so what it changed is not on record.',
    );
  return undefined;
}

/** Queues the undoing behind the config's scans. Asking again changes nothing. */
export async function requestUndo(context: Context, actor: Actor, id: string): Promise<ScanView> {
  demand(actor, 'change');
  const { org } = await loadScan(context, actor, id);
  const { scans } = context.store;
  await commit(context, async (session) => {
    const scan = await scans.findOne({ org, _id: id }, null, { session }).lean().orFail();
    if (scan.undo) return;
    const obstacle = undoObstacle(actor, scan);
    if (obstacle) throw obstacle;
    const workflow_id = workflowId('undo', actor.org, newId(), scan.config_name);
    const undo = { by: refOf(actor), at: new Date(), workflow_id, from: scan.status };
    await scans.updateOne({ org, _id: id }, { undo, progress: { done: 0, total: 0 } }, { session });
    await enqueue(context, actor.org, { ...scan, undo }, session);
    await audit(
      context,
      actor,
      { action: 'scan.undo_requested', subjects: [id], details: { config: scan.config_name } },
      session,
    );
  });
  return getScan(context, actor, id);
}
