import { groupBy } from '../../rules/grouping.js';
import type { Visit } from '../../rules/proof/retrace.js';
import type { ScopeRecord } from '../../store/models/findings.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { VisitRecord } from '../../store/models/trail.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { sizeUp } from '../scans/matching.js';
import { visitedScopes } from '../scans/scopes.js';

/** A scan to take back, with the scopes that it had a say in. */
export interface UndoPlan {
  scan: ScanRecord;
  /** Each with its other scans that count, in the order in which they were applied. */
  scopes: Map<string, { scope: ScopeRecord; visits: (VisitRecord & Visit)[] }>;
  inScope: { org: string; scope: { $in: string[] } };
}

export async function loadPlan(context: Context, scan: ScanRecord, session?: Session): Promise<UndoPlan> {
  const scopes = (await visitedScopes(context, scan, session)).flatMap(({ visit, scope }) =>
    visit.applied_at ? scope : [],
  );
  const inScope = { org: scan.org, scope: { $in: scopes.map(({ _id }) => _id) } };
  const others = await native(context.store.visits)
    .find({ ...inScope, scan: { $ne: scan._id }, applied_at: { $exists: true } }, { session, batchSize: 10_000 })
    .project<VisitRecord & Visit>({ subject: 0, examined: 0 })
    .sort({ scope: 1, position: 1 })
    .toArray();
  const visits = groupBy(others, ({ scope }) => [scope]);
  return {
    scan,
    inScope,
    scopes: new Map(scopes.map((scope) => [scope._id, { scope, visits: visits.get(scope._id) ?? [] }])),
  };
}

export async function batchesOf(context: Context, { inScope }: UndoPlan): Promise<number> {
  return (await sizeUp(context, { inScope, report: { entries: 0, bytes: 0 } })).batches;
}
