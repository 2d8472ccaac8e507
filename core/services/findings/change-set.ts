import type { ActorRef, Organisation } from '../../rules/access.js';
import { tagsAfter, transition, type LifecycleEvent, type Move } from '../../rules/lifecycle.js';
import { unique } from '../../rules/text.js';
import { stateOf, type State, type Status } from '../../rules/vocabulary.js';
import type { AcceptanceSignal } from '../../rules/workflow-inputs.js';
import { journal } from '../../store/journal.js';
import type { FindingRecord, HistoryRecord } from '../../store/models/findings.js';
import { newId } from '../../store/schema.js';
import { native, setOrUnset, type Session } from '../../store/store.js';
import { noteDepartures } from '../acceptances/arming.js';
import type { Context } from '../context.js';
import { requestRebuild } from '../posture/freshness.js';
import { retestWherePossible } from '../retests/orders.js';
import { loadOrganisation } from '../tenancy/organisations.js';

type Fields = { [Name in keyof FindingRecord]?: FindingRecord[Name] | null };
type Entry = Omit<HistoryRecord, '_id' | 'org' | 'finding' | 'at' | 'actor'>;
export type Movable = Pick<FindingRecord, '_id' | 'standing' | 'tags'>;

/** To assets, issues and paths, an accepted finding is like an open one. */
function riskClass(status: Status): State {
  const state = stateOf(status);
  return state === 'ACCEPTED' ? 'NEW' : state;
}

/** Changes to findings with their history, gathered and then written together. People, scans and timers all use it. */
export class ChangeSet {
  private readonly org: string;
  private readonly created: FindingRecord[] = [];
  private readonly updates = new Map<string, Fields>();
  private readonly history: HistoryRecord[] = [];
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

  create(finding: FindingRecord): void {
    this.created.push(finding);
  }

  /** Null removes a field. */
  set(id: string, fields: Fields): void {
    this.changesRisk ||= fields.rank !== undefined;
    this.updates.set(id, { ...this.updates.get(id), ...fields });
  }

  record(id: string, entry: Entry): void {
    this.history.push({ _id: newId(), org: this.org, finding: id, at: new Date(), actor: this.actor, ...entry });
  }

  /** Puts the event through the transition rules, and notes whatever follows from it. */
  move(finding: Movable, event: LifecycleEvent): Move | undefined {
    const move = transition(finding.standing, event);
    if (!move) return undefined;
    const { to, cause } = move;
    const { status: from, acceptance } = finding.standing;
    finding.tags = tagsAfter(finding.tags, move);
    this.set(finding._id, { standing: to, tags: finding.tags });
    this.changesRisk ||= riskClass(from) !== riskClass(to.status);
    if (to.status === 'resolved' && from !== 'resolved') this.resolved.push(finding._id);
    if (acceptance && acceptance !== to.acceptance) this.leftAcceptances.add(acceptance);
    this.record(finding._id, {
      type: 'status',
      from,
      to: to.status,
      cause,
      note: to.justification,
      since: to.since,
      expires_at: to.expires_at,
    });
    return move;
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
    const findings = unique([...this.created.map(({ _id }) => _id), ...this.updates.keys()]);
    const history = this.history.flatMap(({ _id, since }) => (since ? _id : []));
    if (findings.length > 0) await journal(store, this.org, { findings, history }, session);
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
