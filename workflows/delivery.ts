import { sleep, workflowInfo } from '@temporalio/workflow';
import type { DeliveryRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { timeUntil } from './support/signals.js';
import { showStatus } from './support/status.js';
import { onFailure, OUTBOUND_FOR_DAYS, QUICK, steps } from './support/steps.js';

const { sendNotification } = steps(OUTBOUND_FOR_DAYS, { sendNotification: 'Send the message to the channel' });
const { failDelivery } = steps(QUICK, { failDelivery: 'Record the failure' });

/** Brings one notification to one channel. */
export async function deliveryWorkflow(ref: DeliveryRef): Promise<{ outcome: string }> {
  for (;;) {
    showStatus('pending', 'receiver');
    const { status, paused_until } = await onFailure(sendNotification(ref), () =>
      failDelivery(ref, workflowInfo().workflowId),
    );
    showStatus(status, paused_until && 'rate_limit', paused_until);
    if (!paused_until) return { outcome: status };
    await sleep(timeUntil(paused_until), { summary: 'For as long as the receiver asked us to wait' });
    await continueAsNewIfLong(ref);
  }
}
