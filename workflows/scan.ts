import {
  condition,
  defineQuery,
  defineSignal,
  continueAsNew,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { YOUR_TURN_SIGNAL, type ScanRef } from '../core/rules/workflow-inputs.js';
import { DATABASE_WORK } from './options.js';

const { runSmallScan, checkReport, planScan, applyBatch, planRenames, applyRenames, completeScan } =
  proxyActivities<Activities>(DATABASE_WORK);

/** Enough to keep two threads and MongoDB busy at once, and to leave room for other scans. */
const BATCHES_AT_ONCE = 3;

interface ScanProgress {
  step: 'checking' | 'waiting' | 'applying' | 'completed' | 'ended early';
  batchesDone: number;
  batches: number;
}

const yourTurnSignal = defineSignal(YOUR_TURN_SIGNAL);
const progressQuery = defineQuery<ScanProgress>('progress');

async function inLanes(
  batches: number,
  apply: (index: number) => Promise<void>,
  progress: ScanProgress,
): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < batches) {
      await apply(next++);
      progress.batchesDone += 1;
    }
  };
  await Promise.all(Array.from({ length: BATCHES_AT_ONCE }, lane));
}

/** Checks a whole report, waits for earlier scans of its config, then applies it in batches. */
export async function scanWorkflow(ref: ScanRef): Promise<ScanProgress> {
  const progress: ScanProgress = { step: 'checking', batchesDone: 0, batches: 0 };
  let wakeUps = 0;
  setHandler(progressQuery, () => progress);
  setHandler(yourTurnSignal, () => {
    wakeUps += 1;
  });
  // The query is still answered after the workflow has ended.
  const endAs = (step: ScanProgress['step']): ScanProgress => Object.assign(progress, { step });

  // Most scans are small, and one activity spares them four trips through Temporal.
  const outcome = await runSmallScan(ref);
  if (outcome !== 'goes on') return endAs(outcome);
  if (!(await checkReport(ref))) return endAs('ended early');

  progress.step = 'waiting';
  for (;;) {
    const seen = wakeUps;
    const plan = await planScan(ref);
    if (plan !== 'wait') {
      progress.batches = plan;
      break;
    }
    await condition(() => wakeUps > seen, '5 minutes');
    if (workflowInfo().continueAsNewSuggested) await continueAsNew<typeof scanWorkflow>(ref);
  }

  progress.step = 'applying';
  await inLanes(progress.batches, (index) => applyBatch(ref, index), progress);
  const renameBatches = await planRenames(ref);
  progress.batches += renameBatches;
  await inLanes(renameBatches, (index) => applyRenames(ref, index), progress);
  await completeScan(ref);
  return endAs('completed');
}
