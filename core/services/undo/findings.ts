import type { ActorRef, Organisation } from '../../rules/access.js';
import { groupBy } from '../../rules/grouping.js';
import { newStanding } from '../../rules/lifecycle.js';
import { retracted } from '../../rules/proof/retrace.js';
import { STATE_FIELDS, type FindingState } from '../../rules/proof/sighting.js';
import { native, setOrUnset, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { textBefore } from '../findings/versions.js';
import { abandonFixes } from '../fixes/record.js';
import type { Batch } from '../scans/parts.js';
import { replaceTexts } from '../scans/rewrite.js';
import { ReturningAcceptances } from './acceptances.js';
import { retraceHistory } from './history.js';
import type { UndoPlan } from './plan.js';
import { retraceBatch, type Retracing } from './retracing.js';

/** Keeps the stored value of each field that has not changed, so that only real changes are written. */
function differing(stored: FindingState, state: FindingState): Partial<FindingState> {
  const isSame = (field: keyof FindingState): boolean => JSON.stringify(stored[field]) === JSON.stringify(state[field]);
  return Object.fromEntries(STATE_FIELDS.map((field) => [field, isSame(field) ? stored[field] : state[field]]));
}

/** Gives back the text of the last scan that still counts. */
async function restoreTexts(
  context: Context,
  owner: Organisation,
  kept: Retracing[],
  changes: ChangeSet,
  session: Session,
): Promise<void> {
  const [{ versions, findings }, org] = [context.store, owner.id];
  const byPosition = groupBy(kept, ({ finding, without }) => [
    finding.revision ? String(without?.textFrom) : undefined,
  ]);
  if (byPosition.size === 0) return;
  const $or = [...byPosition].map(([position, group]) => ({
    finding: { $in: group.map(({ finding }) => finding._id) },
    position: { $gt: Number(position) },
  }));
  const replaced = groupBy(await native(versions).find({ org, $or }, { session }).toArray(), ({ finding }) => [
    finding,
  ]);
  const records = await native(findings)
    .find({ org, _id: { $in: [...replaced.keys()] } }, { session })
    .toArray();
  const replacements = records.map((before) => ({ before, text: textBefore(before, replaced.get(before._id) ?? []) }));
  await replaceTexts(context, owner, replacements, changes, session);
  await native(versions).deleteMany({ org, $or }, { session });
}

/** Lets go of all that refers to findings which are removed. The sweep deletes evidence that no finding holds. */
async function forget(context: Context, owner: Organisation, ids: string[], session: Session): Promise<void> {
  if (ids.length === 0) return;
  const [{ store }, org] = [context, owner.id];
  const own = { org, finding: { $in: ids } };
  await native(store.history).deleteMany(own, { session });
  await native(store.versions).deleteMany(own, { session });
  await native(store.retests).deleteMany(own, { session });
  await native(store.trail).deleteMany({ org, owner: { $in: ids } }, { session });
  await store.evidence.updateMany({ org, findings: { $in: ids } }, { $pull: { findings: { $in: ids } } }, { session });
  const failed = { status: 'failed', next_at: null, error: 'The scan that reported the finding was undone.' };
  await store.tickets.updateMany({ ...own, status: 'queued' }, setOrUnset(failed), { session });
  await abandonFixes(context, owner, ids, session);
}

/** Gives a batch's findings the state that they would have without the scan. */
export async function undoFindings(
  context: Context,
  org: Organisation,
  plan: UndoPlan,
  { batch, by }: { batch: Batch; by: ActorRef },
  session: Session,
): Promise<void> {
  const scan = plan.scan._id;
  const retracings = await retraceBatch(context, plan, batch, session);
  const changes = new ChangeSet(context, org, by);
  const acceptances = new ReturningAcceptances(org);
  const removed = retracings.flatMap(({ finding, without }) => (without || finding.legal_hold ? [] : finding));
  for (const finding of removed) changes.remove(finding);
  for (const { finding, without, acceptance } of retracings) {
    // No scan that counts has reported it, but its legal hold keeps it, and it must not stay fixed without proof.
    if (!without && finding.legal_hold && finding.standing.closure?.id === scan) {
      changes.record(finding._id, { type: 'undo', from: 'fixed', to: 'open' });
      changes.restate(finding, { ...finding, standing: newStanding(finding.last_seen), gone_at: undefined });
    }
    if (!without) continue;
    const { _id, sighting, standing } = finding;
    const { state, first } = without;
    const restored = acceptance ? { ...state, standing: acceptances.admit(state.standing, acceptance) } : state;
    if (standing.status !== state.standing.status)
      changes.record(_id, { type: 'undo', from: standing.status, to: state.standing.status });
    changes.restate(finding, differing(finding, restored));
    if (first && first.scan !== finding.first_scan) changes.set(_id, { first_scan: first.scan, first_seen: first.at });
    const unsaid = retracted(sighting, plan.scopes.get(finding.scope)?.visits ?? []);
    if (unsaid) changes.set(_id, { sighting: unsaid });
  }
  const kept = retracings.filter(({ without }) => without);
  await restoreTexts(context, org, kept, changes, session);
  const eventful = kept.filter(
    ({ hasTrail, finding, without }) => hasTrail || finding.revision || without?.steps.length,
  );
  await retraceHistory(context, org, scan, eventful, changes, session);
  await forget(
    context,
    org,
    removed.map(({ _id }) => _id),
    session,
  );
  await changes.write(session);
  await acceptances.write(context, session);
}
