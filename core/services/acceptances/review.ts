import { z } from 'zod';
import { demand, personOf, refOf, type Actor } from '../../rules/access.js';
import { acceptanceExpiry } from '../../rules/expiry.js';
import { MomentText, Name, Note } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { cut, unique } from '../../rules/text.js';
import type { AcceptanceRecord } from '../../store/models/acceptances.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { Session } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { decideStatus, TRIAGE_FIELDS } from '../findings/edits.js';
import { FindingIds } from '../findings/triage.js';
import { commit } from '../outbox.js';
import { arm, membersOf, saveAcceptance } from './arming.js';
import { NewAcceptances, reviewerNamed } from './decision.js';
import { getAcceptance, loadAcceptance, type AcceptanceView } from './read.js';

export const Review = z.strictObject({
  ids: FindingIds.optional().describe('Some of its findings. By default, all'),
  justification: Note.optional(),
});
export const Renewal = Review.extend({
  expires_at: MomentText.optional().describe('One year ahead by default and at most'),
  reviewer: Name.nullish().describe("A user's email address or id. Null leaves it to the approvers"),
});

interface Reviewed {
  acceptance: AcceptanceRecord;
  findings: FindingRecord[];
  isWhole: boolean;
  changes: ChangeSet;
}

async function openReview(
  context: Context,
  actor: Actor,
  id: string,
  ids: string[] | undefined,
  session: Session,
): Promise<Reviewed> {
  const acceptance = await loadAcceptance(context, actor, id, session);
  demand(actor, acceptance.reviewer && acceptance.reviewer.id === personOf(actor) ? 'change' : 'review');
  const members = await context.store.findings
    .find(membersOf(acceptance), TRIAGE_FIELDS, { session })
    .lean<FindingRecord[]>();
  if (members.length === 0) throw new Refusal('conflict', 'The acceptance is closed: all its findings have moved on.');
  const byId = new Map(members.map((finding) => [finding._id, finding]));
  const strangers = (ids ?? []).filter((wanted) => !byId.has(wanted));
  if (strangers.length > 0)
    throw new Refusal('conflict', `ids: not in this acceptance: ${cut(strangers.join(', '), 300)}`);
  const findings = ids ? unique(ids).flatMap((wanted) => byId.get(wanted) ?? []) : members;
  return {
    acceptance,
    findings,
    isWhole: findings.length === members.length,
    changes: new ChangeSet(context, actor.org.id, refOf(actor)),
  };
}

/** Returns the acceptance that now holds the findings: this one if all were renewed, and otherwise a new one. */
export async function renewAcceptance(
  context: Context,
  actor: Actor,
  id: string,
  input: z.infer<typeof Renewal>,
): Promise<AcceptanceView> {
  const renewedId = await commit(context, async (session) => {
    const { acceptance, findings, isWhole, changes } = await openReview(context, actor, id, input.ids, session);
    const now = new Date();
    const expiresAt = acceptanceExpiry(input.expires_at, now);
    const kept = input.reviewer === null ? undefined : acceptance.reviewer;
    const reviewer = input.reviewer ? await reviewerNamed(context, actor, input.reviewer) : kept;
    const justification = input.justification || acceptance.justification;
    const split = new NewAcceptances(actor, reviewer);
    const holder = isWhole ? id : split.idFor(expiresAt, acceptance.finding_status, justification);
    for (const finding of findings) {
      const { standing } = finding;
      const was = standing.expires_at ? standing : { status: acceptance.finding_status, justification };
      const decision = {
        status: was.status,
        justification: input.justification || was.justification,
        expires_at: expiresAt.toISOString(),
      };
      decideStatus(finding, { ...decision, acceptanceUntil: () => holder }, { actor, changes, now });
    }
    await changes.write(session, 'renewed');
    await split.write(context, session);
    if (isWhole) {
      const renewed = {
        ...acceptance,
        status: 'active' as const,
        reviewer,
        justification,
        expires_at: expiresAt,
        told_at: now,
      };
      await saveAcceptance(context, actor.org, renewed, session);
      await arm(context, actor.org, renewed, session, 'renewed');
    }
    const details = { expires_at: expiresAt, justification: input.justification, reviewer: reviewer?.email };
    await audit(
      context,
      actor,
      { action: 'acceptance.renewed', subjects: unique([id, holder, ...changes.changedIds]), details },
      session,
    );
    return holder;
  });
  return getAcceptance(context, actor, renewedId);
}

/** Revoking returns findings to the state NEW, and resolving says that they are fixed. */
export async function endAcceptance(
  context: Context,
  actor: Actor,
  id: string,
  outcome: 'revoked' | 'resolved',
  { ids, justification }: z.infer<typeof Review>,
): Promise<AcceptanceView> {
  await commit(context, async (session) => {
    const { acceptance, findings, changes } = await openReview(context, actor, id, ids, session);
    if (outcome === 'revoked' && !ids)
      await saveAcceptance(
        context,
        actor.org,
        { ...acceptance, revoked: { by: refOf(actor), at: new Date() } },
        session,
      );
    const decision = { status: outcome === 'revoked' ? 'open' : 'resolved', justification } as const;
    for (const finding of findings) decideStatus(finding, decision, { actor, changes, now: new Date() });
    await changes.write(session, outcome);
    await audit(
      context,
      actor,
      { action: `acceptance.${outcome}`, subjects: [id, ...changes.changedIds], details: { justification } },
      session,
    );
  });
  return getAcceptance(context, actor, id);
}
