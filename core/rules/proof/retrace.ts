import type { ActorRef } from '../access.js';
import { newStanding, type Decided, type Move, type PullRequestMoved } from '../lifecycle.js';
import { unique } from '../text.js';
import { isAfter, later } from '../time.js';
import type { Status } from '../vocabulary.js';
import {
  afterReplay,
  moved,
  observe,
  unseenState,
  type FindingState,
  type Outcome,
  type Replayed,
  type ScopeTimes,
  type Sighting,
} from './sighting.js';

// A scan is undone by working out each finding's state again from all that else happened to it.

/** One scan of one scope. */
export interface Visit {
  scan: string;
  /** Its place in the config's queue. */
  position: number;
  at: Date;
  applied_at: Date;
  /** It failed on the way, so it may not have reached a finding. */
  interrupted?: boolean;
}

/** What the scans of a scope said from position `from` on, until one said something else. So a repeat stores nothing. */
export type Run<Word> = Word & { from: number };

/** Each visit with what it said. `runs` and `visits` are in the order of their positions. */
export function* wordsOf<Word, V extends Visit>(runs: Run<Word>[], visits: V[]): Generator<[V, Run<Word> | undefined]> {
  let next = 0;
  for (const visit of visits) {
    while ((runs[next]?.from ?? Infinity) <= visit.position) next += 1;
    const run = runs[next - 1];
    yield [visit, visit.interrupted && run?.from !== visit.position ? undefined : run];
  }
}

/** The run to store in place of one that none of these visits has said, so that the next scan is not taken to repeat it. */
export function retracted({ from }: Run<unknown>, visits: Visit[]): Run<{ word: 'unmentioned' }> | undefined {
  return (visits.at(-1)?.position ?? 0) < from ? { word: 'unmentioned', from } : undefined;
}

/** What happened to a finding apart from scans. An expiry needs no record, since it follows from its date. */
export type Happening =
  | (Omit<Decided, 'acceptanceUntil'> & {
      acceptance?: string;
      /** It only gave a fixed finding a justification. */
      is_note?: boolean;
    })
  | PullRequestMoved
  | Replayed
  | { type: 'tagged'; added: string[]; removed: string[] };

export interface Past {
  /** Its state at the upgrade, if format version 1 stored it. */
  origin?: FindingState;
  runs: Run<Sighting>[];
  /** The position of an undone scan that took it for renamed, where its old file has turned out to have it still. */
  misled_at?: number;
  /** In the order of `at`, which is when each was stored. */
  happenings: { at: Date; by: ActorRef; what: Happening }[];
}

/** An entry that its history should have. Without `by`, an acceptance ran out. */
export interface Step {
  at: Date;
  by?: ActorRef | Visit;
  from: Status;
  move?: Move;
  /** Why it was tagged as not seen. */
  unproven?: string;
}

export interface Retraced {
  state: FindingState;
  steps: Step[];
  /** The scan that first reported it, unless it has an origin. */
  first?: Visit;
  /** The position of the scan whose text it should show. */
  textFrom: number;
}

function happen(state: FindingState, what: Happening): Outcome {
  switch (what.type) {
    case 'tagged':
      return {
        state: { ...state, tags: unique([...state.tags, ...what.added]).filter((tag) => !what.removed.includes(tag)) },
      };
    case 'replayed':
      return afterReplay(state, what);
    case 'pull_request':
      return moved(state, what);
    case 'decided':
      if (what.is_note && state.standing.status !== 'fixed') return { state };
      return moved(state, { ...what, acceptanceUntil: () => what.acceptance ?? '' });
  }
}

/** The finding as these visits alone leave it, or nothing if none of them reported it. `scope` is as it was before them. */
export function retrace(
  { origin, runs, happenings, misled_at = Infinity }: Past,
  visits: Visit[],
  scope: ScopeTimes,
  now: Date,
): Retraced | undefined {
  const times = { ...scope };
  const found: Retraced = { state: origin ?? unseenState(happenings[0]?.at ?? now), steps: [], textFrom: 0 };
  const take = ({ state, move, unproven }: Outcome, at: Date, by?: Step['by']): void => {
    const isNewlyUnseen = unproven !== undefined && state.tags !== found.state.tags;
    if (move ?? isNewlyUnseen) found.steps.push({ at, by, from: found.state.standing.status, move, unproven });
    found.state = state;
  };
  const expireBy = (at: Date): void => {
    const { expires_at } = found.state.standing;
    if (expires_at && !isAfter(expires_at, at)) take(moved(found.state, { type: 'clock', at }), expires_at);
  };
  let next = 0;
  const passTo = (moment?: Date): void => {
    for (let due = happenings[next]; due && !(moment && isAfter(due.at, moment)); due = happenings[++next]) {
      expireBy(due.at);
      take(happen(found.state, due.what), due.at, due.by);
    }
    expireBy(moment ?? now);
  };

  let reportedAt = -1;
  for (const [visit, run] of wordsOf(runs, visits)) {
    passTo(visit.applied_at);
    const seen = run && 'signature' in run ? { ...run } : undefined;
    const overtaker = seen?.overtaken_by;
    const isFreed = overtaker !== undefined && !visits.some(({ scan }) => scan === overtaker);
    if (seen) {
      if (isFreed) seen.overtaken_by = undefined;
      // A doubtful pairing counts once: a person who decides after it sees the new text.
      const doubtfulFrom = [seen.may_be_another ? seen.from : Infinity, misled_at];
      seen.may_be_another = doubtfulFrom.some((from) => reportedAt < from && from <= visit.position) || undefined;
      reportedAt = visit.position;
    }
    const sighting = seen ?? run;
    if (!origin && !found.first && sighting?.word === 'reported' && (!overtaker || isFreed)) {
      found.first = visit;
      // What a person decided before then stands.
      const standing = found.steps.length > 0 ? found.state.standing : newStanding(visit.at);
      found.state = { ...found.state, standing, last_seen: visit.at };
    }
    if (sighting && (origin ?? found.first)) {
      const outcome = observe(found.state, sighting, visit, times);
      if (sighting.word === 'reported' && !outcome.superseded) found.textFrom = visit.position;
      take(outcome, visit.applied_at, visit);
    }
    if (!visit.interrupted) times.seen_at = later(visit.at, times.seen_at);
  }
  passTo();
  return (origin ?? found.first) ? found : undefined;
}
