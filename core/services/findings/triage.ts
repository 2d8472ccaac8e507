import { z } from 'zod';
import { demand, may, refOf, reservedForApprovers, type Actor } from '../../rules/access.js';
import { anyCase, MomentText, Name, Note, Tag } from '../../rules/input.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { signatureOf } from '../../rules/signature.js';
import { cut, unique } from '../../rules/text.js';
import { rankOf, SEVERITIES, severityAt, stateOf, STATUSES } from '../../rules/vocabulary.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { ChangeSet } from './change-set.js';
import { visibleTo } from './filter.js';

/** The other states share their name with their first status. */
export const StatusOrState = anyCase([...STATUSES, 'new']).transform((name) => (name === 'new' ? 'open' : name));
const Tags = z.array(Tag).max(LIMITS.tagsPerFinding);

export const FindingChange = z.strictObject({
  status: StatusOrState.optional().describe("A status, or a state's name for its first status"),
  justification: Note.nullish().describe('Required to mute'),
  expires_at: MomentText.nullish().describe('When an acceptance ends: one year ahead by default and at most'),
  assignee: Name.nullish(),
  severity: anyCase(SEVERITIES).nullish().describe('Overrides the reported severity. Null removes the override'),
  severity_reason: Note.optional().describe('Required with an override'),
  add_tags: Tags.optional(),
  remove_tags: Tags.optional(),
});
export type FindingChange = z.infer<typeof FindingChange>;

export const BulkChange = FindingChange.extend({ ids: z.array(z.string().max(100)).min(1).max(LIMITS.bulkFindings) });
export const BulkResult = z.object({ matched: z.int(), changed: z.int() });

const TRIAGE_FIELDS = {
  standing: 1,
  tags: 1,
  rank: 1,
  assignee: 1,
  severity_override: 1,
  'details.severity': 1,
  'details.impacts': 1,
  'details.cwe': 1,
};

interface Edit {
  actor: Actor;
  change: FindingChange;
  changes: ChangeSet;
  now: Date;
}

function editStatus(finding: FindingRecord, { actor, change, changes, now }: Edit): void {
  if (change.status === undefined && change.justification == null && change.expires_at == null) return;
  const { standing } = finding;
  const status = change.status ?? standing.status;
  const state = stateOf(status);
  // The higher of the two, so that lowering the severity first is no way around the rule.
  const severity = severityAt(
    Math.max(finding.rank, rankOf(finding.details.severity), rankOf(change.severity ?? 'info')),
  );
  if (
    (state === 'MUTED' || state === 'ACCEPTED') &&
    reservedForApprovers(actor.org, severity) &&
    !may(actor, 'approve')
  ) {
    throw new Refusal(
      'forbidden',
      `Only a signed-in approver may mute or accept a ${severity} finding in this organisation.`,
    );
  }
  // Within one state, what the change leaves out stays. So rewording an acceptance does not extend it.
  const kept = state === stateOf(standing.status) && state !== 'NEW' ? standing : undefined;
  changes.move(finding, {
    type: 'decided',
    at: now,
    status,
    justification: change.justification ?? kept?.justification,
    expires_at:
      change.expires_at ?? (kept?.expires_at && kept.expires_at > now ? kept.expires_at.toISOString() : undefined),
    signature: signatureOf(finding.details),
  });
}

function editSeverity(finding: FindingRecord, { actor, change, changes, now }: Edit): void {
  const { severity, severity_reason: reason = '' } = change;
  const old = finding.severity_override;
  if (severity === undefined || (severity === null ? !old : severity === old?.severity && reason === old.reason))
    return;
  const effective = severity ?? finding.details.severity;
  changes.set(finding._id, {
    rank: rankOf(effective),
    severity_override: severity && { severity, reason, by: refOf(actor), at: now },
  });
  const cause = severity ? 'override' : 'override-removed';
  changes.record(finding._id, {
    type: 'severity',
    from: severityAt(finding.rank),
    to: effective,
    cause,
    note: reason || undefined,
  });
}

function editAssignee(finding: FindingRecord, { change: { assignee }, changes }: Edit): void {
  if (assignee === undefined || assignee === (finding.assignee ?? null)) return;
  changes.set(finding._id, { assignee });
  changes.record(finding._id, { type: 'assignee', from: finding.assignee, to: assignee ?? undefined });
}

function editTags(finding: FindingRecord, { change: { add_tags = [], remove_tags = [] }, changes }: Edit): void {
  const tags = unique([...finding.tags, ...add_tags]).filter((tag) => !remove_tags.includes(tag));
  if (tags.join() === finding.tags.join()) return;
  if (add_tags.length > 0 && tags.length > LIMITS.tagsPerFinding) {
    throw new Refusal('invalid', `add_tags: a finding holds at most ${LIMITS.tagsPerFinding} tags`);
  }
  changes.set(finding._id, { tags });
  changes.record(finding._id, { type: 'tags', from: finding.tags.join(), to: tags.join() });
}

function checkChange(change: FindingChange): void {
  if (Object.values<unknown>(change).every((value) => value === undefined)) {
    throw new Refusal('invalid', `Nothing to change. Give any of: ${Object.keys(FindingChange.shape).join(', ')}.`);
  }
  if (change.severity && !change.severity_reason) {
    throw new Refusal('invalid', 'severity_reason: is required to override the severity');
  }
  if (change.severity === undefined && change.severity_reason !== undefined) {
    throw new Refusal('invalid', 'severity: is required with a severity_reason');
  }
}

/** Applies one decision to all of these findings, or to none. */
export async function changeFindings(
  context: Context,
  actor: Actor,
  ids: string[],
  change: FindingChange,
): Promise<z.infer<typeof BulkResult>> {
  demand(actor, 'change');
  checkChange(change);
  return commit(context, async (session) => {
    const findings = await context.store.findings
      .find({ ...visibleTo(actor), _id: { $in: ids } }, TRIAGE_FIELDS, { session })
      .lean<FindingRecord[]>();
    const known = new Set(findings.map(({ _id }) => _id));
    const unknown = unique(ids).filter((id) => !known.has(id));
    if (unknown.length > 0) {
      throw new Refusal(
        'not_found',
        ids.length === 1 ? 'The finding was not found.' : `ids: not found: ${cut(unknown.join(', '), 300)}`,
      );
    }
    const changes = new ChangeSet(context, actor.org.id, refOf(actor));
    const edit = { actor, change, changes, now: new Date() };
    for (const finding of findings) {
      for (const apply of [editStatus, editSeverity, editAssignee, editTags]) apply(finding, edit);
    }
    const subjects = changes.changedIds;
    await changes.write(session);
    if (subjects.length > 0)
      await audit(context, actor, { action: 'finding.changed', subjects, details: change }, session);
    return { matched: findings.length, changed: subjects.length };
  });
}
