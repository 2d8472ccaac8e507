import { groupBy } from '../rules/identity/pairing.js';
import type { Graph } from './graph.js';
import type { KubernetesFacts, Node, RbacRule } from './model.js';

export interface Listed<Facts> {
  node: Node;
  facts: Facts;
  source: string;
}
type Objects = Listed<KubernetesFacts>[];

const ALL = { verbs: ['*'], resources: ['*'], names: [] };
/** Every cluster has these, so a list often leaves them out. */
const BUILT_IN = new Map<string, RbacRule[]>([
  ['cluster-admin', [ALL]],
  ['admin', [ALL]],
  ['edit', [ALL]],
  ['view', []],
]);
const GRANTS = [
  { type: 'can_read', family: 'secret', what: 'read secrets', verbs: ['get', 'list', 'watch'], resources: ['secrets'] },
  {
    type: 'can_control',
    family: 'workload',
    what: 'run code in workloads',
    verbs: ['create', 'update', 'patch'],
    resources: ['pods', 'pods/exec', 'deployments', 'daemonsets', 'statefulsets', 'jobs', 'cronjobs'],
  },
] as const;
/** Without these in a cluster's lists, its routes and permissions are unknown. */
const NEEDED = { Service: 'what is exposed', RoleBinding: 'what service accounts may do' };

function familyOf({ key }: Node): string | undefined {
  return key.split('/')[2];
}

function linkServices(graph: Graph, objects: Objects): void {
  const label = ({ account = '', namespace = '' }: Node, pair: string): string => `${account}/${namespace}/${pair}`;
  const byLabel = groupBy(objects, ({ node, facts }) => facts.pod_labels?.map((pair) => label(node, pair)) ?? []);
  for (const {
    node,
    facts: { selector = [] },
    source,
  } of objects) {
    const [fewest = []] = selector
      .map((pair) => byLabel.get(label(node, pair)) ?? [])
      .sort((a, b) => a.length - b.length);
    for (const pod of fewest) {
      if (selector.every((pair) => pod.facts.pod_labels?.includes(pair)))
        graph.link(node, 'routes_to', pod.node, `The Service selects ${selector.join(', ')}.`, source);
    }
  }
}

function linkBindings(graph: Graph, objects: Objects): void {
  const rulesOf = new Map(
    objects.flatMap(({ node, facts }) => (facts.rules ? [[node.key, facts.rules] as const] : [])),
  );
  const inCluster = [...graph.nodes.values()].filter(({ provider }) => provider === 'kubernetes');
  const within = groupBy(inCluster, (node) =>
    ['', ...(node.namespace ? [node.namespace] : [])].map(
      (namespace) => `${node.account ?? ''}/${namespace}/${familyOf(node) ?? ''}`,
    ),
  );
  for (const {
    node: binding,
    facts: { role, namespaces_bound = [] },
    source,
  } of objects) {
    if (!role) continue;
    const { account: cluster = '', namespace = '' } = binding;
    for (const bound of namespaces_bound) {
      for (const account of within.get(`${cluster}/${bound}/serviceaccount`) ?? [])
        graph.link(account, 'bound_by', binding, 'The binding names a group that holds this service account.', source);
    }
    if (binding.in.length === 0) continue;
    const rules = rulesOf.get(role.key) ?? (role.namespace ? undefined : BUILT_IN.get(role.name));
    if (!rules)
      graph.lacks('role', role.name, 'Bound to a service account but not listed, so what it allows is unknown');
    for (const { type, family, what, verbs, resources } of GRANTS) {
      const allows = (listed: string[], wanted: readonly string[]): boolean =>
        listed.some((word) => word === '*' || wanted.includes(word));
      const granting = (rules ?? []).filter((rule) => allows(rule.verbs, verbs) && allows(rule.resources, resources));
      const why = `${role.type} ${role.name} may ${what}${namespace ? ` in ${namespace}` : ''}.`;
      const all = within.get(`${cluster}/${namespace}/${family}`) ?? [];
      const names = new Set(granting.flatMap((rule) => rule.names));
      if (granting.some((rule) => rule.names.length === 0))
        graph.linkAll(binding, type, all, `the ${family}s of ${cluster}${namespace && `/${namespace}`}`, why, source);
      else if (names.size > 0)
        for (const target of all) if (names.has(target.name)) graph.link(binding, type, target, why, source);
    }
  }
}

/** Adds the edges that follow from several objects together. Returns the clusters whose Services are unknown. */
export function linkKubernetes(graph: Graph, objects: Objects): Set<string> {
  linkServices(graph, objects);
  linkBindings(graph, objects);
  const unrouted = new Set<string>();
  for (const [cluster, own] of groupBy(objects, ({ node }) => [node.account])) {
    for (const [kind, subject] of Object.entries(NEEDED)) {
      if (own.some(({ facts }) => facts.object.endsWith(kind))) continue;
      graph.lacks('cluster', cluster, `No ${kind} is listed, so ${subject} is unknown`);
      if (kind === 'Service') unrouted.add(cluster);
    }
  }
  return unrouted;
}
