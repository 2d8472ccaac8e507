import type { Coverage } from '../../rules/proof/coverage.js';
import { isAfter } from '../../rules/time.js';
import { scopeId, type ScopeRecord } from '../../store/models/findings.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { VisitRecord } from '../../store/models/trail.js';
import { native, type Session } from '../../store/store.js';
import { UNKNOWN_SUBJECT } from '../../rules/proof/subject.js';
import type { Context } from '../context.js';

/** Settles which scopes the scan has a say in: its own subjects, and those that it may speak for. */
export async function planVisits({ store }: Context, scan: ScanRecord, coverage: Coverage): Promise<void> {
  const { org, config, target = null, scanned_at: at, commit } = scan;
  const partial = scan.partial || undefined;
  const own = coverage.summaries();
  const unknown = coverage.tools.map((tool) => scopeId(scan, tool, UNKNOWN_SUBJECT));
  const filter = scan.complete ? { config, target, tool: { $in: coverage.tools } } : { _id: { $in: unknown } };
  const others = await store.scopes.find({ org, ...filter }, 'tool subject').lean();
  const visits = new Map<string, VisitRecord>();
  for (const { tool, subject, ...summary } of [...others, ...own]) {
    const scope = scopeId(scan, tool, subject);
    const named = 'examined' in summary ? { examined: summary.examined, commit } : {};
    const position = scan.sequence ?? 0;
    visits.set(scope, {
      _id: `${scan._id}/${scope}`,
      org,
      scan: scan._id,
      scope,
      tool,
      subject,
      position,
      at,
      partial,
      ...named,
    });
  }
  // An attempt that overlaps with its retry writes the same.
  const writes = [...visits.values()].map(({ _id, ...visit }) => ({
    updateOne: { filter: { _id }, update: { $setOnInsert: visit }, upsert: true },
  }));
  if (writes.length > 0) await native(store.visits).bulkWrite(writes, { ordered: false });
}

/** What a scope knows once this visit is counted too. */
export function afterVisit<Times extends Pick<ScopeRecord, 'seen_at' | 'commit' | 'covered_by'>>(
  scope: Times,
  { scan, at, commit, partial, interrupted }: VisitRecord,
): Times {
  if (interrupted) return scope;
  return {
    ...scope,
    ...(!isAfter(scope.seen_at, at) && { seen_at: at, commit }),
    ...(!partial && !isAfter(scope.covered_by?.at, at) && { covered_by: { scan, at } }),
  };
}

export async function saveScopes({ store }: Context, scopes: ScopeRecord[], session: Session): Promise<void> {
  const writes = scopes.map(({ _id, ...scope }) => ({
    replaceOne: { filter: { _id, org: scope.org }, replacement: scope, upsert: true },
  }));
  if (writes.length > 0) await native(store.scopes).bulkWrite(writes, { session, ordered: false });
}

/** The scan's visits, each with its scope as it is stored or would be made. */
export async function visitedScopes(
  { store }: Context,
  { org, _id: scan, config, target }: ScanRecord,
  session?: Session,
): Promise<{ visit: VisitRecord; scope: ScopeRecord }[]> {
  const visits = await native(store.visits).find({ org, scan }, { session }).toArray();
  const filter = { org, _id: { $in: visits.map(({ scope }) => scope) } };
  const stored = new Map((await native(store.scopes).find(filter, { session }).toArray()).map((one) => [one._id, one]));
  return visits.map((visit) => {
    const { scope: _id, tool, subject } = visit;
    return { visit, scope: stored.get(_id) ?? { _id, org, config, target, tool, subject } };
  });
}

/** Makes an ended scan count in its scopes. */
export async function recordVisits(
  context: Context,
  scan: ScanRecord,
  interrupted: true | undefined,
  session: Session,
): Promise<void> {
  const visited = await visitedScopes(context, scan, session);
  const scopes = visited.map(({ visit, scope }) => afterVisit(scope, { ...visit, interrupted }));
  await saveScopes(context, scopes, session);
  const [visits, own] = [native(context.store.visits), { org: scan.org, scan: scan._id }];
  await visits.updateMany(own, { $set: { applied_at: new Date(), interrupted } }, { session });
  const late = visited.flatMap(({ visit, scope }) => (isAfter(scope.seen_at, visit.at) ? visit._id : []));
  if (late.length > 0) await visits.updateMany({ ...own, _id: { $in: late } }, { $set: { late: true } }, { session });
}

export async function scopesOfScans(
  { store }: Context,
  org: string,
  scans: string[],
  session?: Session,
): Promise<string[]> {
  return store.visits.distinct('scope', { org, scan: { $in: scans } }, { session });
}
