import { refOf, systemActor, type ActorRef, type Organisation } from '../../rules/access.js';
import { groupBy } from '../../rules/grouping.js';
import type { Step } from '../../rules/proof/retrace.js';
import type { HistoryRecord } from '../../store/models/findings.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { notSeenEntry, statusEntry, type ChangeSet, type Entry } from '../findings/change-set.js';
import type { Retracing } from './retracing.js';

type Dated = Entry & Pick<HistoryRecord, 'at' | 'actor'>;

/** Whoever comes first notices an expiry, a timer or a scan. */
function labelOf({ type, from, to, cause, since, actor }: Dated): string {
  return [type, from, to, cause, since?.getTime(), cause === 'acceptance-expired' ? '' : actor.id].join();
}

function entryOf({ at, by, from, move, unproven = '' }: Step, tool: string, timer: ActorRef): Dated {
  const actor = by && 'scan' in by ? { kind: 'scan' as const, id: by.scan, name: tool } : (by ?? timer);
  return { ...(move ? statusEntry(from, move) : notSeenEntry(unproven)), at, actor };
}

/** Takes back what would not have happened without the scan, and adds what would have. The trend follows from this. */
export async function retraceHistory(
  { store }: Context,
  org: Organisation,
  scan: string,
  retracings: Retracing[],
  changes: ChangeSet,
  session: Session,
): Promise<void> {
  const filter = {
    org: org.id,
    finding: { $in: retracings.map(({ finding }) => finding._id) },
    $or: [{ retraceable: true as const }, { 'actor.id': scan, undone: { $exists: false } }],
  };
  const entries = await native(store.history).find(filter, { session, batchSize: 10_000 }).toArray();
  const stored = groupBy(entries, ({ finding }) => [finding]);
  const timer = refOf(systemActor(org, 'fixpoint'));
  for (const { finding, without } of retracings) {
    const unmatched = groupBy(stored.get(finding._id) ?? [], (entry) => [labelOf(entry)]);
    for (const step of without?.steps ?? []) {
      const entry = entryOf(step, finding.tool, timer);
      if (!unmatched.get(labelOf(entry))?.pop()) changes.record(finding._id, entry);
    }
    for (const { _id } of [...unmatched.values()].flat()) changes.takeBack(_id);
  }
}
