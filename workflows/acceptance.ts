import {
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { ACCEPTANCE_SIGNALS, type AcceptanceRef, type AcceptanceWait } from '../core/rules/workflow-inputs.js';
import { DATABASE_WORK, timeUntil } from './options.js';

const { advanceAcceptance } = proxyActivities<Activities>(DATABASE_WORK);

export const waitingQuery = defineQuery<AcceptanceWait | { waiting_for: 'database' }>('waiting');

/** Keeps the time for one acceptance. What is due is decided in MongoDB, so a signal only has to wake it. */
export async function acceptanceWorkflow(ref: AcceptanceRef): Promise<void> {
  let wait: AcceptanceWait | undefined;
  let signals = 0;
  setHandler(waitingQuery, () => wait ?? { waiting_for: 'database' });
  for (const name of ACCEPTANCE_SIGNALS) {
    setHandler(defineSignal(name), () => {
      signals += 1;
    });
  }

  while (!workflowInfo().continueAsNewSuggested) {
    const seen = signals;
    wait = await advanceAcceptance(ref);
    if (wait.waiting_for !== 'nothing') await condition(() => signals > seen, timeUntil(wait.at));
    else if (signals === seen) return;
  }
  await continueAsNew<typeof acceptanceWorkflow>(ref);
}
