import { crownJewelTag, isAsset } from '../../posture/assets.js';
import { Estate, type Scanned } from '../../posture/estate.js';
import type { Graph } from '../../posture/graph.js';
import type { Fact } from '../../posture/model.js';
import { imageTag, webPlace } from '../../posture/places.js';
import type { Organisation } from '../../rules/access.js';
import { remembering } from '../../rules/text.js';
import { stateOf } from '../../rules/vocabulary.js';
import { IN_FORCE } from '../../store/models/checks.js';
import { BY_CONFIG, type FindingRecord } from '../../store/models/findings.js';
import { native, projectionOf } from '../../store/store.js';
import type { Context } from '../context.js';
import { currentItems } from './stored-inventory.js';

const RESOURCE = ['type', 'name', 'uid', 'provider', 'account', 'region', 'namespace', 'repository'] as const;
const FACT = ['product', 'finding_type', 'category', 'rule_id', 'cwe', 'cve_id', 'confidence', 'impacts'] as const;
const READ = projectionOf([
  ...['config', 'tool', 'rank', 'kev', 'epss', 'standing.status'],
  ...FACT.map((field) => `details.${field}`),
  ...RESOURCE.map((field) => `details.resource.${field}`),
]);
const LARGE = { findings: 5000, checks: 5000, inventoryPieces: 10 };
/** These outlast their findings. A cloud resource whose findings are all gone may itself be gone, and otherwise has checks that pass. */
const LASTING = new Set(['file', 'project', 'image', 'url']);

/** `shared` may give an equal text that is already in memory. */
export function factOf(
  { _id: id, tool, rank, kev, epss, details }: FindingRecord,
  shared = (text: string): string => text,
): Fact {
  const { product, finding_type: type, category, rule_id: rule, cwe, cve_id: cve, confidence, impacts = [] } = details;
  // Strix reports only what it has exploited.
  const confirmed = product === 'pentest' && (confidence === 'high' || impacts.length > 0 || tool === 'strix');
  return {
    id,
    rank,
    product: shared(product) as Fact['product'],
    type: shared(type),
    category: shared(category),
    rule: rule && shared(rule),
    cwe: cwe && shared(cwe),
    cve: cve && shared(cve),
    kev,
    epss,
    confirmed,
    tag: details.resource.type === 'image' ? imageTag(shared(details.resource.name)) : undefined,
  };
}

async function liveConfigs({ store }: Context, org: string): Promise<Map<string, Scanned>> {
  const [configs, connections] = await Promise.all([
    store.configs.find({ org, archived: false }).sort({ _id: 1 }).lean(),
    store.connections.find({ org }, 'url project').lean(),
  ]);
  const connected = new Map(
    connections.map(({ _id, url, project }) => [_id, { repository: `${url}/${project}`, project }]),
  );
  return new Map(
    configs.map(({ _id, name, repository = '', cluster, images }) => [
      _id,
      { name, ...connected.get(repository), cluster, images },
    ]),
  );
}

async function markCrownJewels({ store }: Context, org: Organisation, graph: Graph): Promise<void> {
  const [targets, marked] = await Promise.all([
    store.targets.find({ org: org.id, 'tags.0': { $exists: true } }, 'origin tags').lean(),
    store.assets.find({ org: org.id, 'marked.at': { $exists: true } }, 'facts.key marked').lean(),
  ]);
  for (const { origin, tags } of targets)
    if (origin) graph.nodes.get(webPlace(new URL(origin).host).key)?.tags.push(...tags);
  for (const node of graph.nodes.values()) {
    const tag = isAsset(node) ? crownJewelTag(node.tags, org.crown_jewel_tags) : undefined;
    if (tag) node.crownJewel = `It is tagged ${tag}.`;
  }
  for (const { facts, marked: mark } of marked) {
    const node = graph.nodes.get(facts.key);
    if (node) node.crownJewel = mark?.crown_jewel ? `${mark.by.name} marked it.` : undefined;
  }
}

/** Whether a rebuild would keep a processor busy for more than a moment. */
export async function isLargeEstate({ store }: Context, org: string): Promise<boolean> {
  const sizes = await Promise.all([
    store.findings.countDocuments({ org }, { limit: LARGE.findings }),
    store.checks.countDocuments({ org }, { limit: LARGE.checks }),
    store.inventoryPieces.countDocuments({ org }, { limit: LARGE.inventoryPieces }),
  ]);
  return Object.values(LARGE).some((limit, index) => sizes[index] === limit);
}

/** Everything that the organisation has imported, as one graph. An accepted risk is still a risk, so it counts like an open one. */
export async function loadEstate(context: Context, org: Organisation): Promise<Estate> {
  const { store } = context;
  const [configs, items] = await Promise.all([liveConfigs(context, org.id), currentItems(context, org.id)]);
  const estate = new Estate(items);
  const shared = remembering((text) => text);
  const own = { org: org.id, config: { $in: [...configs.keys()] } };
  for await (const finding of native(store.findings).find(
    { ...own, 'details.product': { $in: org.products } },
    { projection: READ, batchSize: 2000, hint: BY_CONFIG },
  )) {
    const [config, state, { resource }] = [
      configs.get(finding.config),
      stateOf(finding.standing.status),
      finding.details,
    ];
    if (config && (state !== 'RESOLVED' || LASTING.has(resource.type)))
      estate.report(resource, config, state === 'NEW' || state === 'ACCEPTED' ? factOf(finding, shared) : undefined);
  }
  for await (const { config: id, resource } of native(store.checks).find(
    { ...own, ...IN_FORCE, product: { $in: org.products } },
    { projection: { config: 1, resource: 1 }, batchSize: 5000 },
  )) {
    const config = configs.get(id);
    if (config) estate.report(resource, config);
  }
  estate.finish([...configs.values()]);
  await markCrownJewels(context, org, estate.graph);
  return estate;
}
