import { setImmediate as breathe } from 'node:timers/promises';
import { assetDescriber, type AssetFacts, isAsset, worstFirst } from '../../posture/assets.js';
import { chokePointOf } from '../../posture/choke-point.js';
import { describePath, type IssueFacts, issuesOf } from '../../posture/correlate.js';
import type { Estate } from '../../posture/estate.js';
import type { Graph } from '../../posture/graph.js';
import { findPaths } from '../../posture/paths.js';
import { Reach } from '../../posture/reach.js';
import { Sketcher } from '../../posture/sketch.js';
import { systemActor } from '../../rules/access.js';
import type { Organisation } from '../../rules/access.js';
import { outgrowsDecisions } from '../../rules/reserved.js';
import { rankOf, SEVERITIES, severityAt, STATUSES_OF } from '../../rules/vocabulary.js';
import type { OrgRef } from '../../rules/workflow-inputs.js';
import type { IssueRecord, PostureRecord } from '../../store/models/posture.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { isKevLoaded, NO_KEV_FEED } from '../intel/lookup.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { storeDerived, type Hooks } from './derived.js';
import { loadEstate } from './load.js';
import { dropReplacedInventories } from './stored-inventory.js';

const REQUESTS_AT_ONCE = 100_000;

/** An issue closes with its evidence, and a resolved one opens again when that returns or grows. One that a person dismissed stays so,
 * unless it rises to a severity that is reserved for approvers. */
const issueLife = (org: Organisation): Hooks<IssueFacts, IssueRecord> => ({
  initial: { status: 'open' },
  beforeChange({ findings, rank }: IssueFacts): object[] {
    const isBack = { $or: [{ $gt: ['$gone_at', null] }, { $not: { $setIsSubset: [findings, '$facts.findings'] } }] };
    const outgrown = SEVERITIES.filter((before) => outgrowsDecisions(org, before, severityAt(rank))).map(rankOf);
    const hasOutgrown = {
      $and: [{ $in: ['$facts.rank', outgrown] }, { $not: { $in: ['$status', STATUSES_OF.NEW] } }],
    };
    const reopens = { $or: [{ $and: [{ $eq: ['$status', 'resolved'] }, isBack] }, hasOutgrown] };
    return [
      {
        $set: {
          status: { $cond: [reopens, 'open', '$status'] },
          reopened_at: { $cond: [reopens, '$$NOW', '$reopened_at'] },
        },
      },
    ];
  },
  onGone: [{ $set: { status: { $cond: [{ $in: ['$status', STATUSES_OF.NEW] }, 'resolved', '$status'] } } }],
});

async function gapsOf(context: Context, graph: Graph): Promise<string[]> {
  const nodes = [...graph.nodes.values()];
  for (const { kind, scanned, name, in: edges } of nodes) {
    if (kind === 'image' && !scanned && edges.some(({ type }) => type === 'runs'))
      graph.lacks('image', name, 'Running, but no report names it');
  }
  const lacksFeed = nodes.some(({ findings }) => findings.some(({ cve }) => cve)) && !(await isKevLoaded(context));
  return [
    ...(nodes.some(({ listed }) => listed) ? [] : ['No inventory is imported, so routes between assets are unknown.']),
    ...(nodes.some(({ crownJewel }) => crownJewel)
      ? []
      : ['No asset is a crown jewel, so no attack path can be found.']),
    ...(lacksFeed ? [NO_KEV_FEED] : []),
    ...graph.gaps,
  ];
}

function* assetsOf(estate: Estate, reach: Reach, sketcher: Sketcher): Generator<AssetFacts> {
  const describe = assetDescriber(estate, reach, sketcher);
  for (const node of estate.graph.nodes.values()) if (isAsset(node)) yield describe(node);
}

/** Computes assets, issues and paths anew from all that is stored. Returns how long that took. */
export async function rebuildPosture(context: Context, { org: id }: OrgRef): Promise<number> {
  const { store } = context;
  // Read first, so that whatever they stand for is in the data that is read next.
  const requests = await store.rebuildRequests.find({ org: id }, '_id').limit(REQUESTS_AT_ONCE).lean();
  if (requests.length === 0) return 0;
  const started = new Date();
  const org = await loadOrganisation(context, id);
  const estate = await loadEstate(context, org);
  const { graph } = estate;
  const [reach, sketcher] = [new Reach(graph), new Sketcher(id)];
  await storeDerived(store.assets, id, assetsOf(estate, reach, sketcher));
  const issues = await storeDerived(store.issues, id, issuesOf(graph, reach, sketcher), issueLife(org));

  const found = findPaths(graph, reach);
  // The worker has to send its heartbeat between the long computations.
  await breathe();
  const choke = chokePointOf(graph, reach, found);
  const { gone } = await storeDerived(
    store.paths,
    id,
    found.paths.map((path) => describePath(path, sketcher)),
  );
  // A search that was cut does not show that a path is gone.
  if (found.cut) await store.paths.deleteMany({ org: id, _id: { $in: gone } });

  const record: PostureRecord = {
    _id: id,
    org: id,
    built_at: started,
    duration_ms: Date.now() - started.getTime(),
    edges: graph.edgeCount,
    gaps: await gapsOf(context, graph),
    paths_cut: found.cut,
    choke_point: choke && {
      fix: choke.fix,
      asset: sketcher.ref(choke.asset),
      finding_ids: worstFirst(choke.findings)
        .slice(0, 20)
        .map((finding) => finding.id),
      breaks: choke.breaks,
      of: found.paths.length,
    },
  };
  await store.posture.replaceOne({ org: id, _id: id }, record, { upsert: true });
  const subjects = [...issues.added, ...issues.returned, ...issues.gone];
  const details = { opened: issues.added.length, returned: issues.returned.length, closed: issues.gone.length };
  if (subjects.length > 0)
    await audit(context, systemActor(org, 'fixpoint'), {
      action: 'issue.rebuilt',
      subjects: subjects.slice(0, 5000),
      details,
    });
  await store.rebuildRequests.deleteMany({ org: id, _id: { $in: requests.map(({ _id }) => _id) } });
  await dropReplacedInventories(context, id);
  return record.duration_ms;
}
