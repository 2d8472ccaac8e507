import type { ActivityOptions } from '@temporalio/workflow';

/** Idempotent work on MongoDB. It is retried until it succeeds, and a dead worker is noticed by its missing heartbeat. */
export const DATABASE_WORK: ActivityOptions = {
  startToCloseTimeout: '6 hours',
  heartbeatTimeout: '15 seconds',
  retry: { maximumInterval: '30 seconds' },
};
