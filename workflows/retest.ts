import { continueAsNew, sleep } from '@temporalio/workflow';
import type { RetestRef, RunRef } from '../core/common/workflows.js';
import type { Verdict } from '../core/retests/rules/verdict.js';
import { timeUntil } from './support/signals.js';
import { showStatus } from './support/status.js';
import { fail, isStepFailure, OUTBOUND, QUICK, steps } from './support/steps.js';

const { listPendingRetests, applyVerdict, notifyRegressions } = steps(QUICK, {
  listPendingRetests: 'List the findings to re-test',
  applyVerdict: 'Close or reopen the finding as the verdict says',
  notifyRegressions: 'Report the resolved findings that are still exploitable',
});
const { replayRequest } = steps(OUTBOUND, { replayRequest: 'Replay the request and judge the response' });

/** Keeps a history about as short as `continueAsNewIfLong` does. */
const RETESTS_PER_RUN = 10;

/** How many re-tests had each verdict, and how many an error of ours stopped. */
type Counts = Partial<Record<Verdict | 'failed', number>>;

/** A long wait for the target's rate limit is a timer, where it holds no worker. */
async function replayInTurn(retest: RetestRef): Promise<void> {
  for (;;) {
    showStatus('running', 'response');
    const busyUntil = await replayRequest(retest);
    if (!busyUntil) return;
    showStatus('running', 'rate_limit', busyUntil);
    await sleep(timeUntil(busyUntil), { summary: "Until the target's rate limit allows another request" });
  }
}

/** Re-tests the findings of one decision, scan or scheduled round, one by one. */
export async function retestWorkflow(ref: RunRef, counts: Counts = {}): Promise<{ outcome: 'completed' } & Counts> {
  const count = (name: keyof Counts): void => void (counts[name] = (counts[name] ?? 0) + 1);
  const pending = await listPendingRetests(ref, RETESTS_PER_RUN);

  for (const id of pending) {
    const retest = { org: ref.org, retest: id };
    // Without a response the verdict is inconclusive, which leaves the finding as it is.
    await replayInTurn(retest).catch((error: unknown) => {
      if (!isStepFailure(error)) throw error;
      count('failed');
    });
    count((await applyVerdict(retest)).verdict);
  }
  if (pending.length === RETESTS_PER_RUN) await continueAsNew<typeof retestWorkflow>(ref, counts);

  await notifyRegressions(ref);
  showStatus('completed');
  if (counts.failed)
    fail('RetestFailed', `An internal error stopped ${counts.failed} of the re-tests. The worker's log has it.`);
  return { outcome: 'completed', ...counts };
}
