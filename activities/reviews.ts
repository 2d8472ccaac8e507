import { activityInfo } from '@temporalio/activity';
import type { Attempt } from '../core/rules/events.js';
import { messageOf, Refusal } from '../core/rules/refusal.js';
import type { AcceptanceRef, AcceptanceWait, DeliveryRef } from '../core/rules/workflow-inputs.js';
import { advanceAcceptance } from '../core/services/acceptances/timer.js';
import type { Context } from '../core/services/context.js';
import { sendDigests } from '../core/services/housekeeping.js';
import { advanceDelivery, type Send } from '../core/services/notifications/deliver.js';
import { sendEmail } from './channels/email.js';
import { sendSlack } from './channels/slack.js';
import { sendWebhook } from './channels/webhook.js';
import { withHeartbeat } from './heartbeat.js';

export interface ReviewActivities {
  advanceAcceptance: (ref: AcceptanceRef) => Promise<AcceptanceWait>;
  /** Returns the time of the next attempt, or null once the delivery has ended. */
  advanceDelivery: (ref: DeliveryRef) => Promise<string | null>;
  sendDigests: () => Promise<void>;
}

function sender({ outboundAllow: allowed }: Context): Send {
  const send: Send = (destination, message, id, attachment) => {
    if (destination.type === 'email') return sendEmail(allowed, destination, message, id, attachment);
    return destination.type === 'slack'
      ? sendSlack(allowed, destination.url, message)
      : sendWebhook(allowed, destination, message, id);
  };
  return (...parts) =>
    send(...parts).catch((error: unknown): Attempt => ({
      outcome: error instanceof Refusal ? 'permanent' : 'retry',
      detail: messageOf(error),
    }));
}

export function reviewActivities(context: Context): ReviewActivities {
  return {
    advanceAcceptance: (ref) => withHeartbeat(() => advanceAcceptance(context, ref)),
    advanceDelivery: (ref) =>
      withHeartbeat(async () => (await advanceDelivery(context, ref, sender(context)))?.toISOString() ?? null),
    sendDigests: () => withHeartbeat(() => sendDigests(context, activityInfo().workflowExecution?.runId ?? '')),
  };
}
