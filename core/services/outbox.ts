import type { WorkflowOrder } from '../store/models/deployment.js';
import { transaction, type Session } from '../store/store.js';
import type { Context } from './context.js';

export type { WorkflowOrder };

/** An order that is not delivered within this time is tried again, by any process. */
const LEASE_MS = 5000;

const ordering = new WeakSet<Session>();

/** A transaction that may order workflows. */
export async function commit<T>(context: Context, work: (session: Session) => Promise<T>): Promise<T> {
  const [result, used] = await transaction(context.store, async (session) => [await work(session), session] as const);
  if (ordering.has(used)) context.events.emit('outbox');
  return result;
}

/** Stores the order with the change that needs it, so that an outage of Temporal delays it and never loses it. */
export async function orderWorkflow({ store }: Context, order: WorkflowOrder, session: Session): Promise<void> {
  await store.outbox.create([{ ...order, due_at: new Date() }], { session });
  ordering.add(session);
}

/** Delivers every order that is due, at least once. Stops at the first failure. */
export async function drainOutbox({ store }: Context, deliver: (order: WorkflowOrder) => Promise<void>): Promise<void> {
  for (;;) {
    const order = await store.outbox
      .findOneAndUpdate(
        { due_at: { $lte: new Date() } },
        { due_at: new Date(Date.now() + LEASE_MS) },
        { sort: { due_at: 1 } },
      )
      .lean();
    if (!order) return;
    await deliver(order);
    await store.outbox.deleteOne({ _id: order._id });
  }
}
