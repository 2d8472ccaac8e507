import type { Organisation } from '../../rules/access.js';
import { Refusal } from '../../rules/refusal.js';
import type { ScanStatus } from '../../rules/vocabulary.js';
import { YOUR_TURN_SIGNAL, type ScanRef } from '../../rules/workflow-inputs.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { orderWorkflow } from '../outbox.js';

export const UNFINISHED: { $in: ScanStatus[] } = { $in: ['queued', 'running'] };

export function archivedConfig(name: string): Refusal {
  return new Refusal('conflict', `config: "${name}" is archived and takes no scans`);
}

export async function unfinishedScan(
  { store }: Context,
  { org, scan }: ScanRef,
  session?: Session,
): Promise<ScanRecord | null> {
  return store.scans
    .findOne({ org, _id: scan, status: UNFINISHED, undo: { $exists: false } }, null, { session })
    .lean();
}

export async function orderScanWorkflow(
  context: Context,
  org: Organisation,
  scan: ScanRecord,
  session: Session,
  signal?: string,
): Promise<void> {
  const input: ScanRef = { org: scan.org, scan: scan._id };
  const labels = { org: org.name, config: scan.config_name };
  const [workflow, { workflow_id }] = scan.undo ? ['undoWorkflow', scan.undo] : ['scanWorkflow', scan];
  await orderWorkflow(context, { workflow, workflow_id, input, signal, labels }, session);
}

/** Gives the scan the next place in its config's queue. Transactions conflict over the counter, so places commit in order. */
export async function enqueue(
  context: Context,
  org: Organisation,
  scan: ScanRecord,
  session: Session,
): Promise<ScanRecord> {
  const config = await context.store.configs
    .findOneAndUpdate(
      { org: scan.org, _id: scan.config },
      { $inc: { queued_scans: 1 } },
      { session, returnDocument: 'after' },
    )
    .lean()
    .orFail();
  const place = { sequence: config.queued_scans, status: 'queued', phase: 'queued', touched_at: new Date() } as const;
  await context.store.scans.updateOne({ org: scan.org, _id: scan._id }, place, { session });
  await orderScanWorkflow(context, org, scan, session);
  return { ...scan, ...place };
}

/** The scan of this config whose turn it is to change findings. */
export async function firstInQueue(
  { store }: Context,
  { org, config }: ScanRecord,
  session?: Session,
): Promise<ScanRecord | null> {
  const queued = { org, status: UNFINISHED, config, sequence: { $exists: true }, compare_only: false };
  return store.scans.findOne(queued, null, { session, sort: { sequence: 1 } }).lean();
}

export async function wakeNextScan(
  context: Context,
  org: Organisation,
  ended: ScanRecord,
  session: Session,
): Promise<void> {
  const next = await firstInQueue(context, ended, session);
  if (next) await orderScanWorkflow(context, org, next, session, YOUR_TURN_SIGNAL);
}

const LARGE = { bytes: 2 * 1024 * 1024, entries: 2000 };

/** Whether a step of the scan would keep a processor busy for more than a moment. */
export async function isLargeScan({ store }: Context, { org, scan: _id }: ScanRef): Promise<boolean> {
  const $or = [
    { bytes: { $gt: LARGE.bytes } },
    { 'checked.entries': { $gt: LARGE.entries } },
    { batches: { $gt: 1 } },
    { 'undo.batches': { $gt: 1 } },
  ];
  return (await store.scans.exists({ org, _id, status: UNFINISHED, $or })) !== null;
}
