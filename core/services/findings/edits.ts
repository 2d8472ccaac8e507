import { z } from 'zod';
import { refOf, type Actor } from '../../rules/access.js';
import { endOf } from '../../rules/expiry.js';
import { anyCase, HttpUrl, MomentText, Name, Note, Tag } from '../../rules/input.js';
import { OWN_TAGS, type Decided } from '../../rules/lifecycle.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { ruleOnTriage, type Rated } from '../../rules/reserved.js';
import { signatureOf } from '../../rules/signature.js';
import { unique } from '../../rules/text.js';
import { rankOf, SEVERITIES, severityAt, stateOf, STATUSES } from '../../rules/vocabulary.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { NewAcceptances } from '../acceptances/decision.js';
import type { ChangeSet } from './change-set.js';

/** The other states share their name with their first status. */
export const StatusOrState = anyCase([...STATUSES, 'new']).transform((name) => (name === 'new' ? 'open' : name));
const Tags = z.array(Tag).max(LIMITS.tagsPerFinding);

export const FindingChange = z.strictObject({
  status: StatusOrState.optional().describe("A status, or a state's name for its first status"),
  justification: Note.nullish().describe('Required to mute'),
  expires_at: MomentText.nullish().describe('When an acceptance ends: one year ahead by default and at most'),
  reviewer: Name.optional().describe(
    "Who reviews an acceptance: a user's email address or id. By default, the approvers",
  ),
  assignee: Name.nullish(),
  due_at: MomentText.nullish().describe("Replaces the SLA's date as the due date. Null goes back to that"),
  ticket: z
    .strictObject({ url: HttpUrl, key: Name.optional() })
    .nullish()
    .describe('Links a ticket. Null removes the link'),
  comment: Note.min(1).optional(),
  severity: anyCase(SEVERITIES).nullish().describe('Overrides the reported severity. Null removes the override'),
  severity_reason: Note.optional().describe('Required with an override'),
  add_tags: Tags.optional(),
  remove_tags: Tags.optional(),
});
export type FindingChange = z.infer<typeof FindingChange>;

/** All that the edits read. */
export const TRIAGE_FIELDS =
  'standing tags rank assignee due_at tickets severity_override details.severity details.impacts details.cwe';

export interface Edit {
  actor: Actor;
  change: FindingChange;
  changes: ChangeSet;
  acceptances: NewAcceptances;
  /** The reviewer of each acceptance that the findings are in. */
  reviewers: Map<string, string | undefined>;
  now: Date;
}

function ratedOf({ details, rank, standing }: FindingRecord): Rated {
  return { reported: details.severity, severity: severityAt(rank), status: standing.status };
}

/** A person's decision on a status, checked against the organisation's policy. */
export function decideStatus(
  finding: FindingRecord,
  decision: Omit<Decided, 'type' | 'at' | 'signature'>,
  { actor, changes, now, change }: Pick<Edit, 'actor' | 'changes' | 'now'> & Partial<Edit>,
): void {
  ruleOnTriage(actor, ratedOf(finding), { status: decision.status, severity: change?.severity });
  changes.move(finding, { ...decision, type: 'decided', at: now, signature: signatureOf(finding.details) });
}

function decidesStatus({ status, justification, expires_at, reviewer }: FindingChange): boolean {
  return [status, justification, expires_at, reviewer].some((field) => field != null);
}

function editStatus(finding: FindingRecord, edit: Edit): void {
  const { change, acceptances, reviewers, now } = edit;
  if (!decidesStatus(change)) return;
  const { standing } = finding;
  const status = change.status ?? standing.status;
  const state = stateOf(status);
  if (change.reviewer && state !== 'ACCEPTED')
    throw new Refusal('invalid', 'reviewer: only an accepted finding has one');
  // Within one state, what the change leaves out stays. So rewording an acceptance does not extend it.
  const kept = state === stateOf(standing.status) && state !== 'NEW' ? standing : undefined;
  const justification = change.justification ?? kept?.justification;
  const keptExpiry = kept?.expires_at && kept.expires_at > now ? kept.expires_at : undefined;
  const acceptanceUntil = (expiresAt: Date): string => {
    const sameReviewer = !acceptances.reviewer || acceptances.reviewer.id === reviewers.get(kept?.acceptance ?? '');
    const stays = sameReviewer && expiresAt.getTime() === keptExpiry?.getTime();
    return (stays && kept?.acceptance) || acceptances.idFor(expiresAt, status, justification);
  };
  decideStatus(
    finding,
    { status, justification, expires_at: change.expires_at ?? keptExpiry?.toISOString(), acceptanceUntil },
    edit,
  );
}

function editSeverity(finding: FindingRecord, edit: Edit): void {
  const { actor, change, changes, now } = edit;
  const { severity, severity_reason: reason = '' } = change;
  const old = finding.severity_override;
  if (severity === undefined || (severity === null ? !old : severity === old?.severity && reason === old.reason))
    return;
  const effective = severity ?? finding.details.severity;
  const status = decidesStatus(change) ? (change.status ?? finding.standing.status) : undefined;
  const { reopens } = ruleOnTriage(actor, ratedOf(finding), { status, severity });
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
  if (reopens)
    decideStatus(finding, { status: 'open', justification: `It is now ${effective}, so an approver decides.` }, edit);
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
  const [added = [], removed = []] = [add_tags, remove_tags].map((list) =>
    list.filter((tag) => OWN_TAGS.includes(tag)),
  );
  if (added.length + removed.length > 0) changes.remember(finding._id, { type: 'tagged', added, removed });
  changes.record(finding._id, { type: 'tags', from: finding.tags.join(), to: tags.join() });
}

function editDueDate(finding: FindingRecord, { change, changes }: Edit): void {
  if (change.due_at === undefined) return;
  const due_at = change.due_at === null ? null : endOf(change.due_at);
  if (due_at?.getTime() === finding.due_at?.getTime()) return;
  changes.set(finding._id, { due_at });
  changes.record(finding._id, { type: 'due', from: finding.due_at?.toISOString(), to: due_at?.toISOString() });
}

function editTicket({ _id, tickets = [] }: FindingRecord, { change: { ticket }, changes }: Edit): void {
  const old = tickets.find(({ provider }) => provider === 'link');
  if (ticket === undefined || (ticket?.url === old?.url && ticket?.key === old?.key)) return;
  const others = tickets.filter((other) => other !== old);
  changes.set(_id, { tickets: ticket ? [...others, { provider: 'link', ...ticket }] : others });
  changes.record(_id, { type: 'ticket', from: old?.url, to: ticket?.url });
}

function addComment({ _id }: FindingRecord, { change: { comment }, changes }: Edit): void {
  if (comment) changes.record(_id, { type: 'comment', note: comment });
}

export const EDITS = [editStatus, editSeverity, editAssignee, editTags, editDueDate, editTicket, addComment];
