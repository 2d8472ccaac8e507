import { activityInfo, log } from '@temporalio/activity';
import type { ScanRef } from '../core/rules/workflow-inputs.js';
import { isDatabaseError, type Context } from '../core/services/context.js';
import { applyBatch, applyRenames, planRenames, planScan } from '../core/services/scans/apply.js';
import { checkReport } from '../core/services/scans/check.js';
import { endScan } from '../core/services/scans/finish.js';
import { withHeartbeat } from './heartbeat.js';

const ATTEMPTS = 3;

export interface ScanActivities {
  checkReport: (ref: ScanRef) => Promise<boolean>;
  planScan: (ref: ScanRef) => Promise<number | 'wait'>;
  applyBatch: (ref: ScanRef, index: number) => Promise<void>;
  planRenames: (ref: ScanRef) => Promise<number>;
  applyRenames: (ref: ScanRef, index: number) => Promise<void>;
  completeScan: (ref: ScanRef) => Promise<boolean>;
}

export function scanActivities(context: Context): ScanActivities {
  /** A scan that keeps breaking our code must not block its config's queue. An outage is waited out instead. */
  const orGiveUp = <T>(ref: ScanRef, ended: T, work: () => Promise<T>): Promise<T> =>
    withHeartbeat(work).catch(async (error: unknown) => {
      if (isDatabaseError(error) || activityInfo().attempt < ATTEMPTS) throw error;
      log.error('A scan failed.', { scan: ref.scan, error });
      await endScan(context, ref, {
        error: "An internal error stopped the scan. The worker's log has it.",
        abandon: true,
      });
      return ended;
    });
  return {
    checkReport: (ref) => orGiveUp(ref, false, () => checkReport(context, ref)),
    planScan: (ref) => orGiveUp(ref, 0, () => planScan(context, ref)),
    applyBatch: (ref, index) => orGiveUp(ref, undefined, () => applyBatch(context, ref, index)),
    planRenames: (ref) => orGiveUp(ref, 0, () => planRenames(context, ref)),
    applyRenames: (ref, index) => orGiveUp(ref, undefined, () => applyRenames(context, ref, index)),
    completeScan: (ref) => orGiveUp(ref, false, () => endScan(context, ref)),
  };
}
