import { activityInfo, log } from '@temporalio/activity';
import type { ScanRef } from '../core/rules/workflow-inputs.js';
import { isDatabaseError, type Context } from '../core/services/context.js';
import { applyBatch, applyRenames, planRenames, planScan } from '../core/services/scans/apply.js';
import { checkReport } from '../core/services/scans/check.js';
import { endScan } from '../core/services/scans/finish.js';
import { withHeartbeat } from './heartbeat.js';

const READING_ATTEMPTS = 3;

export interface ScanActivities {
  checkReport: (ref: ScanRef) => Promise<boolean>;
  planScan: (ref: ScanRef) => Promise<number | 'wait'>;
  applyBatch: (ref: ScanRef, index: number) => Promise<void>;
  planRenames: (ref: ScanRef) => Promise<number>;
  applyRenames: (ref: ScanRef, index: number) => Promise<void>;
  completeScan: (ref: ScanRef) => Promise<boolean>;
}

/** A report that keeps breaking an importer must not block its config's queue. An outage is waited out instead. */
async function checkOrGiveUp(context: Context, ref: ScanRef): Promise<boolean> {
  try {
    return await checkReport(context, ref);
  } catch (error) {
    if (isDatabaseError(error) || activityInfo().attempt < READING_ATTEMPTS) throw error;
    log.error('Reading a report failed.', { scan: ref.scan, error });
    await endScan(context, ref, {
      error: "An internal error stopped the report from being read. The worker's log has it.",
    });
    return false;
  }
}

export function scanActivities(context: Context): ScanActivities {
  return {
    checkReport: (ref) => withHeartbeat(() => checkOrGiveUp(context, ref)),
    planScan: (ref) => withHeartbeat(() => planScan(context, ref)),
    applyBatch: (ref, index) => withHeartbeat(() => applyBatch(context, ref, index)),
    planRenames: (ref) => withHeartbeat(() => planRenames(context, ref)),
    applyRenames: (ref, index) => withHeartbeat(() => applyRenames(context, ref, index)),
    completeScan: (ref) => withHeartbeat(() => endScan(context, ref)),
  };
}
