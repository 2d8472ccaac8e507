import { z } from 'zod';
import { demand, type Actor, type Organisation } from '../../rules/access.js';
import { anyCase, Name } from '../../rules/input.js';
import { unique } from '../../rules/text.js';
import { ToolPolicy } from '../../rules/tool-policy.js';
import { SEVERITIES, type Product } from '../../rules/vocabulary.js';
import { setOrUnset } from '../../store/store.js';
import { signalAllAcceptances } from '../acceptances/arming.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { requestRebuild } from '../posture/freshness.js';
import { loadOrganisation } from './organisations.js';

const Days = z.number().positive().max(3650);
const Reminders = z
  .array(Days.max(366))
  .max(10)
  .transform((days) => unique(days).sort((a, b) => b - a));

export const OrganisationChange = z.strictObject({
  approver_required_from: anyCase(SEVERITIES)
    .nullish()
    .describe(
      'From this severity up, only a signed-in approver may mute, accept, resolve or lower a finding. Null lifts the rule',
    ),
  sla_days: z
    .partialRecord(anyCase(SEVERITIES), Days.nullable())
    .optional()
    .describe('Days by severity, or null for no SLA. Severities left out stay'),
  retention_days: Days.optional().describe('How long evidence is kept'),
  review_reminder_days: Reminders.optional().describe('How long before an acceptance ends its reviewer is reminded'),
  approval_days: Days.max(366)
    .optional()
    .describe('How long a fix waits for its approval. Waiting ones keep their time'),
  approval_reminder_days: Reminders.optional().describe('How long before a fix expires the approvers are reminded'),
  crown_jewel_tags: z
    .array(Name.toLowerCase())
    .max(50)
    .optional()
    .describe('Tags and labels that make an asset a crown jewel, each as key or key=value'),
  mcp_tools: ToolPolicy.optional().describe('Which MCP tools its keys may use. It is replaced whole'),
  four_eyes: z.boolean().optional().describe('Only a signed-in approver who did not ask for a fix can approve it'),
});

/** Entitlements are the operator's to change, so `products` is in no route's schema. */
export async function changeOrganisation(
  context: Context,
  actor: Actor,
  change: z.infer<typeof OrganisationChange> & { products?: Product[] },
): Promise<Organisation> {
  demand(actor, 'administer');
  const { sla_days = {}, ...fields } = change;
  const update = setOrUnset(fields);
  for (const [severity, days] of Object.entries(sla_days)) update.$set[`sla_days.${severity}`] = days;
  await commit(context, async (session) => {
    await context.store.orgs.updateOne({ _id: actor.org.id }, update, { session });
    if (change.products ?? change.crown_jewel_tags) await requestRebuild(context, actor.org, session);
    if (change.review_reminder_days) await signalAllAcceptances(context, actor.org, session);
    await audit(context, actor, { action: 'org.changed', subjects: [actor.org.id], details: change }, session);
  });
  return loadOrganisation(context, actor.org.id);
}
