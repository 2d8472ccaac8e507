import { continueAsNew, workflowInfo } from '@temporalio/workflow';

/**
 * Far fewer than Temporal suggests. A worker that takes over a run replays all of it, and on a busy one a few hundred
 * events outlast the task's ten seconds, so that the replay starts over again and again.
 */
const MAX_EVENTS = 100;

/** Call it at the end of a loop's round, where a new run can go on from the record alone. */
export async function continueAsNewIfLong(ref: object): Promise<void> {
  if (workflowInfo().historyLength >= MAX_EVENTS) await continueAsNew(ref);
}
