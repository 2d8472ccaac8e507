import { CHANGED_SIGNAL, type PullRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { Signals, timeUntil } from './support/signals.js';
import { showStatus } from './support/status.js';
import { fail, onFailure, OUTBOUND, QUICK, steps } from './support/steps.js';

// For a day, and never far apart, since someone may be waiting to merge.
const retry = { initialInterval: '2 seconds', maximumInterval: '5 minutes', maximumAttempts: 300 } as const;
const { reportPullRequest } = steps(
  { ...OUTBOUND, retry },
  { reportPullRequest: "Set the pull request's commit status and update its comment" },
);
const { failPullReport } = steps(QUICK, { failPullReport: 'Record the failure' });

/** Reports all the scans of one pull request until no change is left. It is their only writer, so none overwrites another. */
export async function pullRequestWorkflow(ref: PullRef): Promise<{ outcome: string }> {
  const changes = new Signals([CHANGED_SIGNAL]);
  for (;;) {
    changes.take();
    showStatus('pending', 'code_host');
    const { status, next_at } = await onFailure(reportPullRequest(ref), () => failPullReport(ref));
    if (next_at) {
      showStatus(status, 'pull_request', next_at);
      await changes.wait(timeUntil(next_at), 'Until the next look for a pull request from the branch');
    } else if (!changes.take()) {
      showStatus(status);
      if (status === 'failed')
        fail('ReportRefused', "The code host refused the status or the comment. The scan's page says why.");
      return { outcome: status };
    }
    await continueAsNewIfLong(ref);
  }
}
