import { continueAsNew } from '@temporalio/workflow';
import { ACCEPTANCE_SIGNALS, type AcceptanceRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { Signals, timeUntil } from './support/signals.js';
import { showStatus } from './support/status.js';
import { QUICK, steps } from './support/steps.js';

const { readAcceptance, remindReviewer, expireAcceptance } = steps(QUICK, {
  readAcceptance: 'Read the acceptance',
  remindReviewer: 'Remind the reviewer',
  expireAcceptance: 'Reopen what was accepted',
});

/** Reminds the reviewer of an accepted risk, and reopens its findings or issue unless it is renewed or ended first. */
export async function acceptanceWorkflow(ref: AcceptanceRef): Promise<{ outcome: string; findings: number }> {
  const signals = new Signals(ACCEPTANCE_SIGNALS);
  let acceptance = await readAcceptance(ref);

  while (acceptance.next) {
    const { step, at } = acceptance.next;
    showStatus(acceptance.status, step, at);
    if (await signals.wait(timeUntil(at), `Until the ${step}`)) acceptance = await readAcceptance(ref);
    else if (step === 'reminder') acceptance = await remindReviewer(ref);
    else acceptance = await expireAcceptance(ref);
    if (acceptance.next) await continueAsNewIfLong(ref);
  }

  // A renewal may have come just after the expiry.
  if (signals.take()) await continueAsNew<typeof acceptanceWorkflow>(ref);
  showStatus(acceptance.status);
  return { outcome: acceptance.status, findings: acceptance.findings };
}
