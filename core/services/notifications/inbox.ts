import { z } from 'zod';
import { demand, personOf, type Actor } from '../../rules/access.js';
import { EVENTS, Message, REPORT_EVENTS } from '../../rules/events.js';
import { anyCase, commaList, Flag } from '../../rules/input.js';
import { LIMITS } from '../../rules/limits.js';
import type { Context } from '../context.js';
import { pageOf, Paging, type Page } from '../paging.js';
import { asMessage } from './notify.js';

const SHOWN = [...EVENTS, ...REPORT_EVENTS] as const;

export const NotificationView = Message.extend({ read: z.boolean() });
export const NotificationQuery = Paging.extend({
  unread: Flag.optional(),
  event: commaList(anyCase(SHOWN)).optional(),
});
export const MarkRead = z.strictObject({
  ids: z.array(z.string().max(100)).max(LIMITS.pageSize).optional().describe('By default, all'),
});

/** A key gets what its owner gets. One that has no owner is the operator's, and gets everything. */
function addressedTo(actor: Actor): object {
  const person = personOf(actor);
  const forPerson = person && { $or: [{ recipients: { $exists: false } }, { recipients: person }] };
  return { org: actor.org.id, event: { $in: SHOWN }, ...forPerson };
}

export async function listNotifications(
  context: Context,
  actor: Actor,
  query: z.infer<typeof NotificationQuery>,
): Promise<Page<z.infer<typeof NotificationView>>> {
  demand(actor, 'read');
  const reader = personOf(actor) ?? actor.id;
  const filter = {
    ...addressedTo(actor),
    ...(query.event && { event: { $in: query.event } }),
    ...(query.unread !== undefined && { read_by: query.unread ? { $ne: reader } : reader }),
  };
  return pageOf(context.store.notifications.find(filter).sort({ at: -1, _id: -1 }).lean(), query, (notification) => ({
    ...asMessage(context, actor.org, notification),
    read: notification.read_by.includes(reader),
  }));
}

export async function markRead({ store }: Context, actor: Actor, { ids }: z.infer<typeof MarkRead>): Promise<void> {
  await store.notifications.updateMany(
    { ...addressedTo(actor), ...(ids && { _id: { $in: ids } }) },
    { $addToSet: { read_by: actor.id } },
  );
}
