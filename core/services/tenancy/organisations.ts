import { z } from 'zod';
import { systemActor, type Actor, type Organisation } from '../../rules/access.js';
import { DEFAULT_RETENTION_DAYS } from '../../rules/evidence.js';
import { DEFAULT_APPROVAL_DAYS, DEFAULT_APPROVAL_REMINDER_DAYS } from '../../rules/fixes.js';
import { anyCase, commaList, Name } from '../../rules/input.js';
import { found } from '../../rules/refusal.js';
import { DEFAULT_REMINDER_DAYS } from '../../rules/reminders.js';
import { DEFAULT_SLA_DAYS } from '../../rules/sla.js';
import { unique } from '../../rules/text.js';
import { ToolPolicyView } from '../../rules/tool-policy.js';
import { PRODUCTS, SEVERITIES } from '../../rules/vocabulary.js';
import type { OrgRecord } from '../../store/models/tenancy.js';
import { newId } from '../../store/schema.js';
import { transaction, type Session } from '../../store/store.js';
import { audit } from '../audit.js';
import { unlessTaken } from '../conflicts.js';
import type { Context } from '../context.js';

export const Products = commaList(anyCase(PRODUCTS)).transform(unique);
export const NewOrganisation = z.strictObject({ name: Name, products: Products.default([...PRODUCTS]) });

export const OrganisationView = z.object({
  id: z.string(),
  name: z.string(),
  products: z.array(z.enum(PRODUCTS)),
  approver_required_from: z.enum(SEVERITIES).nullable(),
  sla_days: z.record(z.enum(SEVERITIES), z.number().nullable()),
  review_reminder_days: z.array(z.number()),
  retention_days: z.number(),
  approval_days: z.number(),
  approval_reminder_days: z.array(z.number()),
  four_eyes: z.boolean(),
  mcp_tools: ToolPolicyView,
  crown_jewel_tags: z.array(z.string()),
});

export function organisationView(org: Organisation): z.infer<typeof OrganisationView> {
  return { ...org, approver_required_from: org.approver_required_from ?? null };
}

function organisationOf(record: OrgRecord): Organisation {
  const { _id: id, name, products, approver_required_from, review_reminder_days = DEFAULT_REMINDER_DAYS } = record;
  return {
    id,
    name,
    products,
    approver_required_from,
    review_reminder_days,
    retention_days: record.retention_days ?? DEFAULT_RETENTION_DAYS,
    approval_days: record.approval_days ?? DEFAULT_APPROVAL_DAYS,
    approval_reminder_days: record.approval_reminder_days ?? DEFAULT_APPROVAL_REMINDER_DAYS,
    four_eyes: record.four_eyes ?? false,
    mcp_tools: record.mcp_tools ?? {},
    crown_jewel_tags: record.crown_jewel_tags ?? ['crown-jewel', 'crown_jewel', 'crownjewel'],
    sla_days: { ...DEFAULT_SLA_DAYS, ...record.sla_days },
  };
}

export async function loadOrganisation({ store }: Context, id: string): Promise<Organisation> {
  return organisationOf(await store.orgs.findById(id).lean().orFail());
}

export async function findOrganisation({ store }: Context, name: string): Promise<Organisation | undefined> {
  const record = await store.orgs.findOne({ handle: name.trim().toLowerCase() }).lean();
  return record ? organisationOf(record) : undefined;
}

export async function allOrganisations({ store }: Context): Promise<Organisation[]> {
  return (await store.orgs.find().sort({ handle: 1 }).lean()).map(organisationOf);
}

/** The operator at the command line, acting on one organisation. */
export async function operatorOf(context: Context, name: string): Promise<Actor> {
  return systemActor(found(await findOrganisation(context, name), `The organisation "${name}"`), 'operator');
}

export async function insertOrganisation(
  context: Context,
  input: z.infer<typeof NewOrganisation>,
  session: Session,
): Promise<Organisation> {
  const record = { _id: newId(), ...input, handle: input.name.toLowerCase(), created_at: new Date() };
  const org = organisationOf(record);
  await context.store.orgs.create([record], { session });
  await audit(
    context,
    systemActor(org, 'operator'),
    { action: 'org.created', subjects: [org.id], details: input },
    session,
  );
  return org;
}

export async function createOrganisation(
  context: Context,
  input: z.infer<typeof NewOrganisation>,
): Promise<Organisation> {
  return unlessTaken(
    transaction(context.store, (session) => insertOrganisation(context, input, session)),
    `name: an organisation called "${input.name}" already exists`,
  );
}
