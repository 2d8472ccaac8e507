import type { QueryFilter } from 'mongoose';
import { AppError } from '../common/errors.js';
import type { Organisation } from '../common/permissions.js';
import type { ScanStatus } from '../common/vocabulary.js';
import type { ScanRef } from '../common/workflows.js';
import type { ConfigRecord } from '../findings/index.js';
import type { Context } from '../platform/context.js';
import type { WorkflowRequest } from '../platform/models/deployment.js';
import { signalWorkflow, startWorkflow } from '../platform/outbox.js';
import type { Session } from '../platform/store.js';
import { announceComparison } from './events.js';
import type { ScanRecord } from './models.js';

export const UNFINISHED_SCAN_STATUS: { $in: ScanStatus[] } = { $in: ['queued', 'running'] };

export function archivedConfigError(name: string): AppError {
  return new AppError('conflict', `config: "${name}" is archived and takes no scans`);
}

/** Matches the scan until its import ends. Undoing it makes its status unfinished again. */
export function whileImporting({ org, scan }: ScanRef): QueryFilter<ScanRecord> {
  return { org, _id: scan, status: UNFINISHED_SCAN_STATUS, undo: { $exists: false } };
}

export async function findUnfinishedScan(
  { store }: Context,
  ref: ScanRef,
  session?: Session,
): Promise<ScanRecord | null> {
  return store.scans.findOne(whileImporting(ref), null, { session }).lean();
}

/** Of its import, or of its undoing once that is asked for. */
export function scanWorkflowOf(
  org: Organisation,
  { _id, config_name: config, status, workflow_id, undo }: ScanRecord,
): WorkflowRequest {
  return {
    workflow: undo ? 'undoWorkflow' : 'scanWorkflow',
    workflow_id: undo?.workflow_id ?? workflow_id,
    input: { org: org.id, scan: _id },
    summary: undo ? 'Undo a scan' : 'Import a report',
    labels: { org: org.name, config, status },
  };
}

export async function unfinishedScans({ store }: Context, org: Organisation): Promise<WorkflowRequest[]> {
  const queued = { org: org.id, status: UNFINISHED_SCAN_STATUS, phase: { $ne: 'collecting' as const } };
  const scans = await store.scans.find(queued, '-skipped').lean<ScanRecord[]>();
  return scans.map((scan) => scanWorkflowOf(org, scan));
}

/** Gives the scan the next place in its config's queue. Transactions conflict over the counter, so places commit in order. */
export async function enqueueScan(
  context: Context,
  org: Organisation,
  scan: ScanRecord,
  session: Session,
): Promise<ScanRecord> {
  const config = await context.store.configs
    .findOneAndUpdate(
      { org: scan.org, _id: scan.config, deletion: { $exists: false } },
      { $inc: { queued_scans: 1 } },
      { session, returnDocument: 'after' },
    )
    .lean();
  if (!config) throw new AppError('conflict', 'The config has been deleted.');
  const place = { sequence: config.queued_scans, status: 'queued', phase: 'queued', touched_at: new Date() } as const;
  await context.store.scans.updateOne({ org: scan.org, _id: scan._id }, place, { session });
  const queued = { ...scan, ...place };
  await startWorkflow(context, scanWorkflowOf(org, queued), session);
  await announceComparison(context, org, queued, session);
  return queued;
}

/** The scan of this config whose turn it is to change findings. */
export async function firstInQueue(
  { store }: Context,
  { org, config }: ScanRecord,
  session?: Session,
): Promise<ScanRecord | null> {
  const queued = { org, status: UNFINISHED_SCAN_STATUS, config, sequence: { $exists: true }, compare_only: false };
  return store.scans.findOne(queued, null, { session, sort: { sequence: 1 } }).lean();
}

export async function wakeNextScan(
  context: Context,
  org: Organisation,
  ended: ScanRecord,
  session: Session,
): Promise<void> {
  const next = await firstInQueue(context, ended, session);
  if (next) await signalWorkflow(context, scanWorkflowOf(org, next), { signal: 'previousScanEnded' }, session);
}

export async function renameInScans(
  { store }: Context,
  { org, _id: config, name }: ConfigRecord,
  session: Session,
): Promise<void> {
  await store.scans.updateMany({ org, config }, { config_name: name }, { session });
}
