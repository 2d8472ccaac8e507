import type { Organisation } from '../../rules/access.js';
import { STATUSES_OF } from '../../rules/vocabulary.js';
import type { AcceptanceRef, AcceptanceSignal } from '../../rules/workflow-inputs.js';
import type { AcceptanceRecord } from '../../store/models/acceptances.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { outdate } from '../notifications/notify.js';
import { orderWorkflow, setStandingOrder, type WorkflowOrder } from '../outbox.js';
import { loadOrganisation } from '../tenancy/organisations.js';

/** Long enough for a healthy workflow to have done the work, and to have withdrawn the order. */
const GRACE_MS = 5000;

export function membersOf({ org, _id }: Pick<AcceptanceRecord, 'org' | '_id'>): {
  org: string;
  'standing.acceptance': string;
} {
  return { org, 'standing.acceptance': _id };
}

export const STILL_ACCEPTED = { 'standing.status': { $in: STATUSES_OF.ACCEPTED } };

function orderFor(org: Organisation, { _id, workflow_id }: AcceptanceRecord, signal?: AcceptanceSignal): WorkflowOrder {
  const input: AcceptanceRef = { org: org.id, acceptance: _id };
  return { workflow: 'acceptanceWorkflow', workflow_id, input, signal, labels: { org: org.name } };
}

/** Starts the acceptance's workflow unless it runs. */
export async function arm(
  context: Context,
  org: Organisation,
  acceptance: AcceptanceRecord,
  session: Session,
  signal?: AcceptanceSignal,
): Promise<void> {
  await orderWorkflow(context, orderFor(org, acceptance, signal), session);
}

/** Stores an acceptance's new state. While it is active, an order waits for its expiry in case its workflow is gone by then. */
export async function saveAcceptance(
  context: Context,
  org: Organisation,
  acceptance: AcceptanceRecord,
  session: Session,
): Promise<void> {
  const { _id, status, expires_at } = acceptance;
  await context.store.acceptances.replaceOne({ org: org.id, _id }, acceptance, { session, upsert: true });
  const dueAt = status === 'active' ? new Date(expires_at.getTime() + GRACE_MS) : undefined;
  await setStandingOrder(context, orderFor(org, acceptance), dueAt, session);
  await outdate(context, org.id, _id, session);
}

/** Tells the acceptances that findings have left, and closes those that have none now. */
export async function noteDepartures(
  context: Context,
  orgId: string,
  ids: string[],
  session: Session,
  signal: AcceptanceSignal = 'changed',
): Promise<void> {
  const { store } = context;
  const org = await loadOrganisation(context, orgId);
  for (const acceptance of await store.acceptances.find({ org: orgId, _id: { $in: ids } }, null, { session }).lean()) {
    const isEmpty = !(await store.findings.exists(membersOf(acceptance)).session(session));
    if (isEmpty) await saveAcceptance(context, org, { ...acceptance, status: 'closed' }, session);
    if (acceptance.status === 'active') await arm(context, org, acceptance, session, signal);
  }
}

export async function signalAllAcceptances(context: Context, org: Organisation, session: Session): Promise<void> {
  const active = await context.store.acceptances.find({ org: org.id, status: 'active' }, null, { session }).lean();
  const orders = active.map((acceptance) => orderFor(org, acceptance, 'changed'));
  await orderWorkflow(context, orders, session);
}
