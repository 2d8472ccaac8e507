import type { ActorRef, Organisation } from '../../rules/access.js';
import type { Decided, LifecycleEvent, Move, PullRequestMoved } from '../../rules/lifecycle.js';
import type { Happening, Run } from '../../rules/proof/retrace.js';
import { moved, STATE_FIELDS, type FindingState, type Outcome, type Sighting } from '../../rules/proof/sighting.js';
import { unique } from '../../rules/text.js';
import { stateOf, type State, type Status } from '../../rules/vocabulary.js';
import type { AcceptanceSignal } from '../../rules/workflow-inputs.js';
import { journal } from '../../store/journal.js';
import type { FindingRecord, HistoryRecord } from '../../store/models/findings.js';
import type { TrailRecord } from '../../store/models/trail.js';
import { newId } from '../../store/schema.js';
import { native, setOrUnset, type Session } from '../../store/store.js';
import { noteDepartures } from '../acceptances/arming.js';
import type { Context } from '../context.js';
import { requestRebuild } from '../posture/freshness.js';
import { retestWherePossible } from '../retests/orders.js';
import { loadOrganisation } from '../tenancy/organisations.js';

type Fields = { [Name in keyof FindingRecord]?: FindingRecord[Name] | null };
export type Entry = Omit<HistoryRecord, '_id' | 'org' | 'finding' | 'at' | 'actor'>;
export type Movable = Pick<FindingRecord, '_id' | 'standing' | 'tags'>;

/** To assets, issues and paths, an accepted finding is like an open one. */
function riskClass(status: Status): State {
  const state = stateOf(status);
  return state === 'ACCEPTED' ? 'NEW' : state;
}

export function statusEntry(from: Status, { to, cause }: Move): Entry {
  const { status, since, expires_at, justification, closure } = to;
  const note = cause === 'gone' ? closure?.reason : justification;
  return { type: 'status', from, to: status, cause, note, since, expires_at, retraceable: true };
}

export function notSeenEntry(reason: string): Entry {
  return { type: 'not_seen', note: `It stays open, because ${reason}.`, retraceable: true };
}

/** Changes to findings with their history, gathered and then written together. People, scans and timers all use it. */
export class ChangeSet {
  private readonly org: string;
  private readonly created: FindingRecord[] = [];
  private readonly updates = new Map<string, Fields>();
  private readonly history: HistoryRecord[] = [];
  private readonly trail: TrailRecord[] = [];
  private readonly removed: string[] = [];
  private readonly takenBack: string[] = [];
  private readonly resolved: string[] = [];
  private readonly leftAcceptances = new Set<string>();
  private changesRisk = false;

  constructor(
    private readonly context: Context,
    private readonly owner: Organisation | string,
    private readonly actor: ActorRef,
  ) {
    this.org = typeof owner === 'string' ? owner : owner.id;
  }

  get changedIds(): string[] {
    return unique([...this.updates.keys(), ...this.history.map(({ finding }) => finding)]);
  }

  get isEmpty(): boolean {
    return this.created.length + this.updates.size === 0;
  }

  /** `move` is what its first report has already done to it. */
  create(finding: FindingRecord, move?: Move): void {
    this.created.push(finding);
    if (move) this.record(finding._id, statusEntry('open', move));
  }

  /** Null removes a field. */
  set(id: string, fields: Fields): void {
    this.changesRisk ||= fields.rank !== undefined;
    this.updates.set(id, { ...this.updates.get(id), ...fields });
  }

  record(id: string, entry: Entry & Partial<Pick<HistoryRecord, 'at' | 'actor'>>): void {
    this.history.push({ _id: newId(), org: this.org, finding: id, at: new Date(), actor: this.actor, ...entry });
  }

  /** Marks an entry of a finding's history as undone. */
  takeBack(entry: string): void {
    this.takenBack.push(entry);
  }

  remove({ _id, standing }: Movable): void {
    this.removed.push(_id);
    if (standing.acceptance) this.leftAcceptances.add(standing.acceptance);
  }

  /** Notes what is not a scan's doing, so that it still counts when a scan is undone. */
  remember(owner: string, what: Happening): void {
    this.trail.push({ _id: newId(), org: this.org, owner, happening: { at: new Date(), by: this.actor, what } });
  }

  /** Starts a new run, and puts the last one in the trail. */
  sight({ _id: owner, sighting }: Pick<FindingRecord, '_id' | 'sighting'>, next: Run<Sighting>): void {
    this.trail.push({ _id: newId(), org: this.org, owner, run: sighting });
    this.set(owner, { sighting: next });
  }

  /** Stores whatever differs in the new state, without any history. */
  restate(finding: Movable & Partial<FindingState>, state: Partial<FindingState>): void {
    const { status: from, acceptance } = finding.standing;
    const changed = STATE_FIELDS.filter((field) => state[field] !== finding[field]);
    if (changed.length === 0) return;
    this.set(finding._id, Object.fromEntries(changed.map((field) => [field, state[field] ?? null])));
    Object.assign(finding, Object.fromEntries(changed.map((field) => [field, state[field]])));
    const { standing } = finding;
    this.changesRisk ||= riskClass(from) !== riskClass(standing.status);
    if (standing.status === 'resolved' && from !== 'resolved') this.resolved.push(finding._id);
    if (acceptance && acceptance !== standing.acceptance) this.leftAcceptances.add(acceptance);
  }

  /** Takes what the rules made of an event, and notes whatever follows from it. */
  advance(finding: Movable & Partial<FindingState>, { state, move, unproven }: Outcome): void {
    if (move) this.record(finding._id, statusEntry(finding.standing.status, move));
    if (unproven !== undefined && state.tags !== finding.tags) this.record(finding._id, notSeenEntry(unproven));
    this.restate(finding, state);
  }

  /** Puts a decision, a pull request's news or the time through the transition rules. */
  move(
    finding: Movable,
    event: Decided | PullRequestMoved | Extract<LifecycleEvent, { type: 'clock' }>,
  ): Move | undefined {
    const outcome = moved(finding as Movable & FindingState, event);
    this.advance(finding, outcome);
    if (event.type === 'pull_request') this.remember(finding._id, event);
    if (event.type === 'decided') {
      const { acceptanceUntil, ...decision } = event;
      const { acceptance, expires_at, status } = finding.standing;
      this.remember(finding._id, {
        ...decision,
        acceptance,
        is_note: status === 'fixed' || undefined,
        expires_at: expires_at?.toISOString(),
      });
    }
    return outcome.move;
  }

  /** The findings must have been read in this same session, or a concurrent change could be overwritten. */
  async write(session: Session, signal?: AcceptanceSignal): Promise<void> {
    const { context, owner } = this;
    const { store } = context;
    const options = { session, ordered: false };
    const updates = [...this.updates].map(([_id, fields]) => ({
      updateOne: { filter: { _id, org: this.org }, update: setOrUnset(fields) },
    }));
    if (this.created.length > 0) await native(store.findings).insertMany(this.created, options);
    if (updates.length > 0) await native(store.findings).bulkWrite(updates, options);
    if (this.history.length > 0) await native(store.history).insertMany(this.history, options);
    if (this.trail.length > 0) await native(store.trail).insertMany(this.trail, options);
    if (this.removed.length > 0)
      await native(store.findings).deleteMany({ org: this.org, _id: { $in: this.removed } }, { session });
    if (this.takenBack.length > 0)
      await native(store.history).updateMany(
        { org: this.org, _id: { $in: this.takenBack } },
        { $set: { undone: true }, $unset: { since: 1, retraceable: 1 } },
        { session },
      );
    const findings = unique([...this.created.map(({ _id }) => _id), ...this.updates.keys(), ...this.removed]);
    const history = [...this.history.flatMap(({ _id, since }) => (since ? _id : [])), ...this.takenBack];
    if (findings.length + history.length > 0) await journal(store, this.org, { findings, history }, session);
    // A scan asks for one rebuild, when it ends.
    if (this.actor.kind !== 'scan' && this.changesRisk)
      await requestRebuild(
        context,
        typeof owner === 'string' ? await loadOrganisation(context, owner) : owner,
        session,
      );
    if (this.resolved.length > 0)
      await retestWherePossible(
        this.context,
        this.org,
        { _id: { $in: this.resolved } },
        { trigger: 'resolved', by: this.actor },
        session,
      );
    if (this.leftAcceptances.size > 0)
      await noteDepartures(this.context, this.org, [...this.leftAcceptances], session, signal);
  }
}
