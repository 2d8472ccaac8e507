import { z } from 'zod';
import { demand, refOf, type Actor, type ActorRef } from '../rules/access.js';
import { anyCase, commaList, Deadline, Moment, Name } from '../rules/input.js';
import { maskSecrets } from '../rules/secrets.js';
import { cut, literalPattern, mapStrings } from '../rules/text.js';
import { OUTCOMES, type AuditRecord, type Outcome } from '../store/models/audit.js';
import { newId } from '../store/schema.js';
import { native, type Session } from '../store/store.js';
import type { Context } from './context.js';
import { pageOf, Paging, type Page } from './paging.js';
import { ActorView, Timestamp } from './views.js';

export type { Outcome };

interface AuditEvent {
  /** "thing.verb", such as "key.revoked". */
  action: string;
  outcome?: Outcome;
  subjects?: string[];
  details?: Record<string, unknown>;
}

/** Pass the session of the change, so that neither is stored without the other. */
export async function audit(
  { store }: Context,
  by: Actor | { org: string; actor: ActorRef },
  { action, outcome = 'ok', subjects = [], details = {} }: AuditEvent,
  session?: Session,
): Promise<void> {
  const who = 'actor' in by ? by : { org: by.org.id, actor: refOf(by) };
  const masked = mapStrings(details, (text) => cut(maskSecrets(text), 2000));
  const record = { _id: newId(), ...who, at: new Date(), action, outcome, subjects, details: masked };
  await native(store.audit).insertOne(record, { session });
}

export const AuditQuery = Paging.extend({
  action: commaList(Name.toLowerCase())
    .optional()
    .describe('Whole actions, or their first word: `key` finds `key.created`'),
  actor: commaList(Name).optional().describe("A user's or key's id or name"),
  subject: Name.optional().describe('The id of a finding, scan, key or other record'),
  outcome: commaList(anyCase(OUTCOMES)).optional(),
  since: Moment.optional(),
  until: Deadline.optional(),
});

export const AuditView = z.object({
  id: z.string(),
  at: Timestamp,
  actor: ActorView,
  action: z.string(),
  outcome: z.enum(OUTCOMES),
  subjects: z.array(z.string()),
  details: z.record(z.string(), z.unknown()),
});

function auditView({ _id, org, at, ...rest }: AuditRecord): z.infer<typeof AuditView> {
  return { id: _id, at: at.toISOString(), ...rest };
}

export async function searchAudit(
  { store }: Context,
  actor: Actor,
  query: z.infer<typeof AuditQuery>,
): Promise<Page<z.infer<typeof AuditView>>> {
  demand(actor, 'read_audit');
  const { action, actor: actors, subject, outcome, since, until } = query;
  const filter = {
    org: actor.org.id,
    ...(action && {
      action: { $in: action.map((name) => (name.includes('.') ? name : new RegExp(`^${literalPattern(name)}\\.`))) },
    }),
    ...(actors && { $or: [{ 'actor.id': { $in: actors } }, { 'actor.name': { $in: actors } }] }),
    ...(subject && { subjects: subject }),
    ...(outcome && { outcome: { $in: outcome } }),
    ...((since ?? until) && { at: { ...(since && { $gte: since }), ...(until && { $lt: until }) } }),
  };
  return pageOf(store.audit.find(filter).sort({ at: -1, _id: -1 }).lean(), query, auditView);
}
