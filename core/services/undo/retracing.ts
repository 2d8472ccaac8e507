import { groupBy } from '../../rules/grouping.js';
import { OWN_TAGS } from '../../rules/lifecycle.js';
import { retrace, type Past, type Retraced } from '../../rules/proof/retrace.js';
import { STATE_FIELDS } from '../../rules/proof/sighting.js';
import { unique } from '../../rules/text.js';
import type { AcceptanceRecord } from '../../store/models/acceptances.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { TrailRecord } from '../../store/models/trail.js';
import { native, projectionOf, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { keyRangeOf, type Batch } from '../scans/parts.js';
import type { UndoPlan } from './plan.js';

const FIELDS = [...STATE_FIELDS, 'scope', 'tool', 'sighting', 'origin', 'first_scan', 'legal_hold', 'revision', 'rank'];
const PROJECTION = projectionOf([...FIELDS, 'details.title', 'details.product', 'marks.portable']);

export interface Retracing {
  finding: FindingRecord;
  /** Absent if only this scan reported it. */
  without?: Retraced;
  /** The acceptance that it would be in. */
  acceptance?: AcceptanceRecord;
  /** Scans or people have done more to it than report it. */
  hasTrail: boolean;
}

function pastOf({ origin, sighting }: FindingRecord, trail: TrailRecord[]): Past {
  return {
    origin,
    runs: [...trail.flatMap(({ run }) => run ?? []), sighting].sort((a, b) => a.from - b.from),
    happenings: trail.flatMap(({ happening }) => happening ?? []).sort((a, b) => a.at.getTime() - b.at.getTime()),
  };
}

/** For each finding that an undone scan took for renamed while its old file still has it, the position of that scan. */
async function falseRenames(
  { store }: Context,
  { inScope, scopes }: UndoPlan,
  findings: FindingRecord[],
  trails: Map<string, TrailRecord[]>,
  session?: Session,
): Promise<Map<string, number>> {
  const renames = findings.flatMap((finding) =>
    pastOf(finding, trails.get(finding._id) ?? []).runs.flatMap((run) => {
      const key = 'renamed_from' in run ? run.renamed_from : undefined;
      const counts = (): boolean =>
        scopes.get(finding.scope)?.visits.some(({ position }) => position === run.from) ?? false;
      return key && !counts() ? { finding, key, position: run.from } : [];
    }),
  );
  if (renames.length === 0) return new Map();
  const filter = { ...inScope, key: { $in: renames.map(({ key }) => key) } };
  const stayed = await store.findings.find(filter, 'scope key marks.portable', { session }).lean();
  const labelOf = ({ scope, marks }: FindingRecord, key: string): string => [scope, key, marks.portable].join();
  const byLabel = groupBy(stayed, (other) => [labelOf(other, other.key)]);
  return new Map(
    renames
      .filter(({ finding, key }) => byLabel.get(labelOf(finding, key))?.some(({ _id }) => _id !== finding._id))
      .map(({ finding, position }) => [finding._id, position]),
  );
}

/** What became of each of a batch's findings, and what would have without the scan. */
export async function retraceBatch(
  context: Context,
  plan: UndoPlan,
  batch: Batch,
  session?: Session,
): Promise<Retracing[]> {
  const [{ store }, { inScope, scopes }] = [context, plan];
  const { org } = inScope;
  const options = { session, batchSize: 10_000 };
  const findings = await native(store.findings)
    .find({ ...inScope, key: keyRangeOf(batch) }, { ...options, projection: PROJECTION })
    .toArray();
  const entries = await native(store.trail)
    .find({ org, owner: { $in: findings.map(({ _id }) => _id) } }, options)
    .sort({ _id: 1 })
    .toArray();
  const trails = groupBy(entries, ({ owner }) => [owner]);
  const misled = await falseRenames(
    context,
    plan,
    findings.filter(({ _id }) => trails.has(_id)),
    trails,
    session,
  );
  const now = new Date();
  const follow = (finding: FindingRecord, past: Past): Retraced | undefined => {
    const { scope, visits } = scopes.get(finding.scope) ?? { visits: [] };
    const found = retrace(
      { ...past, misled_at: misled.get(finding._id) },
      visits,
      { seen_at: scope?.origin?.seen_at, complete_at: scope?.complete_at },
      now,
    );
    const own = found?.state.tags.filter((tag) => OWN_TAGS.includes(tag)) ?? [];
    const tags = unique([...finding.tags.filter((tag) => own.includes(tag) || !OWN_TAGS.includes(tag)), ...own]);
    return found && { ...found, state: { ...found.state, tags } };
  };
  // Most findings were only ever reported, and share their whole past with many others.
  const shared = new Map<string, Retraced | undefined>();
  const retracings = findings.map((finding): Retracing => {
    const trail = trails.get(finding._id);
    if (trail) return { finding, without: follow(finding, pastOf(finding, trail)), hasTrail: true };
    const label = JSON.stringify([finding.scope, finding.sighting, finding.origin, finding.tags]);
    if (!shared.has(label)) shared.set(label, follow(finding, pastOf(finding, [])));
    return { finding, without: shared.get(label), hasTrail: false };
  });

  const ids = unique(retracings.flatMap(({ without }) => without?.state.standing.acceptance ?? []));
  const stored = await store.acceptances.find({ org, _id: { $in: ids } }, null, { session }).lean();
  const acceptances = new Map(stored.map((acceptance) => [acceptance._id, acceptance]));
  for (const retracing of retracings) {
    const { finding, without } = retracing;
    const acceptance = acceptances.get(without?.state.standing.acceptance ?? '');
    if (!acceptance?.revoked) {
      retracing.acceptance = acceptance;
      continue;
    }
    const { by, at } = acceptance.revoked;
    const what = { type: 'decided', at, status: 'open', signature: { severity: 'info' } } as const;
    const revocation = { _id: '', org, owner: finding._id, happening: { at, by, what } };
    retracing.without = follow(finding, pastOf(finding, [...(trails.get(finding._id) ?? []), revocation]));
  }
  return retracings;
}
