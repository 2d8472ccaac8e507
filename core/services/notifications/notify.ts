import type { Organisation } from '../../rules/access.js';
import type { Message } from '../../rules/events.js';
import { redactPersonalData } from '../../rules/personal-data.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut, oneLine } from '../../rules/text.js';
import { severityAt } from '../../rules/vocabulary.js';
import type { DeliveryRef } from '../../rules/workflow-inputs.js';
import type { ChannelRecord, DeliveryRecord, NotificationRecord } from '../../store/models/notifications.js';
import { newId } from '../../store/schema.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { visibleTo } from '../findings/filter.js';
import { orderWorkflow, workflowId } from '../outbox.js';

const FINDINGS_NAMED = 10;

type About = Pick<NotificationRecord, 'count' | 'findings'>;
type News = Pick<NotificationRecord, 'event' | 'title' | 'path' | 'details' | 'recipients' | 'topic'> &
  Partial<About> & { _id?: string };

/** Messages leave the product, so reporters' text goes into them only like this. */
export function safeLine(text: string, max: number): string {
  return cut(redactPersonalData(maskSecrets(oneLine(text))), max);
}

/** How many findings match, and the most severe of them by name. */
export async function findingsFor(
  { store }: Context,
  org: Organisation,
  filter: object,
  session?: Session,
): Promise<About> {
  const query = { ...filter, ...visibleTo({ org }) };
  const count = await store.findings.countDocuments(query, { session });
  const named = await store.findings
    .find(query, 'rank details.title', { session })
    .sort({ rank: -1, _id: -1 })
    .limit(FINDINGS_NAMED)
    .lean();
  return {
    count,
    findings: named.map(({ _id, rank, details }) => ({
      id: _id,
      title: safeLine(details.title, 200),
      severity: severityAt(rank),
    })),
  };
}

export async function orderDelivery(
  context: Context,
  org: Organisation,
  { _id, workflow_id }: DeliveryRecord,
  session: Session,
): Promise<void> {
  const input: DeliveryRef = { org: org.id, delivery: _id };
  await orderWorkflow(
    context,
    { workflow: 'deliveryWorkflow', workflow_id, input, labels: { org: org.name } },
    session,
  );
}

/** Stores a notification with the change that it tells of, and orders it for the channels that subscribe, or for `only`. */
export async function notify(
  context: Context,
  org: Organisation,
  news: News,
  session: Session,
  only?: ChannelRecord[],
): Promise<DeliveryRecord[]> {
  const { store } = context;
  const at = new Date();
  const notification = { _id: newId(), org: org.id, at, count: 0, findings: [], read_by: [], ...news };
  await store.notifications.create([notification], { session });
  const subscribed = { org: org.id, enabled: true, $or: [{ events: { $exists: false } }, { events: news.event }] };
  const channels = only ?? (await store.channels.find(subscribed, null, { session }).lean());
  const deliveries = channels.map((channel): DeliveryRecord => {
    const _id = newId();
    const route = {
      channel: channel._id,
      notification: notification._id,
      workflow_id: workflowId('delivery', org, _id, `${news.event} ${channel.type}`),
    };
    return {
      _id,
      org: org.id,
      ...route,
      event: news.event,
      status: 'pending',
      attempts: [],
      next_attempt_at: at,
      created_at: at,
    };
  });
  await store.deliveries.insertMany(deliveries, { session });
  for (const delivery of deliveries) await orderDelivery(context, org, delivery, session);
  return deliveries;
}

/** Marks earlier news on this topic, so that a channel that was down does not get it late. */
export async function outdate({ store }: Context, org: string, topic: string, session: Session): Promise<void> {
  await store.notifications.updateMany({ org, topic, outdated: { $ne: true } }, { outdated: true }, { session });
}

export function asMessage({ publicUrl }: Context, org: Organisation, notification: NotificationRecord): Message {
  const { _id: id, event, at, title, path, count, findings, details } = notification;
  const linked = findings.map((finding) => ({ ...finding, url: `${publicUrl}/findings/${finding.id}` }));
  return {
    id,
    event,
    at: at.toISOString(),
    org: org.name,
    title,
    url: publicUrl + path,
    count,
    findings: linked,
    details,
  };
}
