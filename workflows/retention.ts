import type { SweepRef } from '../core/common/workflows.js';
import { SWEEP_STAGES } from '../core/retention/rules/stages.js';
import { continueAsNewIfLong } from './support/history.js';
import { showStatus } from './support/status.js';
import { onFailure, QUICK, SMALL, steps } from './support/steps.js';

const { startDueSweeps, endSweep } = steps(QUICK, {
  startDueSweeps: 'Start a sweep for each organisation that has expired evidence',
  endSweep: 'Record how the sweep ended',
});
const { sweepBatch } = steps(SMALL, { sweepBatch: 'Remove one batch' });

/** Runs every night. Each organisation gets a workflow of its own, so that one which fails stops no other. */
export async function retentionWorkflow(): Promise<{ outcome: 'started'; sweeps: number }> {
  return { outcome: 'started', sweeps: await startDueSweeps() };
}

/** Removes what one organisation has kept for longer than its retention. */
export async function sweepWorkflow(ref: SweepRef): Promise<{ outcome: 'completed'; removed: number }> {
  for (const stage of SWEEP_STAGES) {
    showStatus('running', stage);
    while (await onFailure(sweepBatch(ref, stage), () => endSweep(ref, 'failed'))) await continueAsNewIfLong(ref);
  }
  const removed = await endSweep(ref, 'completed');
  showStatus('completed');
  return { outcome: 'completed', removed };
}
