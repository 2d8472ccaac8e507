import type { ActivityOptions } from '@temporalio/workflow';

/** Idempotent work on MongoDB. It is retried until it succeeds, and a dead worker is noticed by its missing heartbeat. */
export const DATABASE_WORK: ActivityOptions = {
  startToCloseTimeout: '6 hours',
  heartbeatTimeout: '15 seconds',
  retry: { maximumInterval: '30 seconds' },
};

/** Never zero: if Temporal's clock runs ahead of a worker's, the work is not yet due when the timer ends. */
export function timeUntil(moment: string): number {
  return Math.max(Date.parse(moment) - Date.now(), 250);
}
