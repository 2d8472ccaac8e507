import { groupBy } from '../../rules/grouping.js';
import { retracted, wordsOf, type Visit } from '../../rules/proof/retrace.js';
import type { CheckRecord } from '../../store/models/checks.js';
import type { TrailRecord } from '../../store/models/trail.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { resultOf } from '../scans/check-results.js';
import { keyRangeOf, type Batch } from '../scans/parts.js';
import type { UndoPlan } from './plan.js';

/** Stands for all that format version 1 stored. */
const BEFORE_UPGRADE: Visit = { scan: '', position: 0, at: new Date(0), applied_at: new Date(0) };

export interface CheckChange {
  check: CheckRecord;
  /** Absent if only this scan had it. */
  without?: CheckRecord;
}

function retraceCheck(check: CheckRecord, trail: TrailRecord[], visits: Visit[]): CheckRecord | undefined {
  const { _id, org, config, scope, key, sighting } = check;
  const runs = [...trail.flatMap((entry) => entry.check ?? []), { ...sighting, result: resultOf(check) }];
  let found: CheckRecord | undefined;
  for (const [, run] of wordsOf(
    runs.sort((a, b) => a.from - b.from),
    [BEFORE_UPGRADE, ...visits],
  )) {
    if (run?.word === 'reported' && run.result) found = { ...run.result, _id, org, config, scope, key, sighting };
    else if (run?.word === 'gone' && found) found.gone = true;
  }
  return found && { ...found, sighting: retracted(sighting, visits) ?? sighting };
}

/** The batch's check results that would be stored differently without the scan. */
export async function checkChanges(
  { store }: Context,
  plan: UndoPlan,
  batch: Batch,
  session?: Session,
): Promise<CheckChange[]> {
  const { inScope, scopes } = plan;
  const options = { session, batchSize: 10_000 };
  const checks = await native(store.checks)
    .find({ ...inScope, key: keyRangeOf(batch) }, options)
    .toArray();
  const filter = { org: inScope.org, owner: { $in: checks.map(({ _id }) => _id) } };
  const trails = groupBy(await native(store.trail).find(filter, options).toArray(), ({ owner }) => [owner]);
  const timely = new Map([...scopes].map(([id, { visits }]) => [id, visits.filter(({ late }) => !late)]));
  return checks.flatMap((check) => {
    const without = retraceCheck(check, trails.get(check._id) ?? [], timely.get(check.scope) ?? []);
    const isSame =
      without?.digest === check.digest && !without.gone === !check.gone && without.sighting === check.sighting;
    return isSame ? [] : { check, without };
  });
}

export async function undoChecks(context: Context, plan: UndoPlan, batch: Batch, session: Session): Promise<void> {
  const { checks, trail } = context.store;
  const { org } = plan.inScope;
  const changes = await checkChanges(context, plan, batch, session);
  if (changes.length === 0) return;
  await native(checks).deleteMany({ org, _id: { $in: changes.map(({ check }) => check._id) } }, { session });
  const kept = changes.flatMap(({ without }) => without ?? []);
  if (kept.length > 0) await native(checks).insertMany(kept, { session });
  const removed = changes.flatMap(({ check, without }) => (without ? [] : check._id));
  await native(trail).deleteMany({ org, owner: { $in: removed } }, { session });
}
