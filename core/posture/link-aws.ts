import { groupBy } from '../rules/identity/pairing.js';
import type { Graph } from './graph.js';
import { linkRoles } from './iam.js';
import type { Listed } from './link-kubernetes.js';
import type { AwsFacts } from './model.js';

type Resources = Listed<AwsFacts>[];

/** A public address is reached through its open groups. With a group unknown, it has to be taken as open. */
function linkPublicAddress(
  graph: Graph,
  { node, facts: { public_address, groups = [], stopped }, source }: Listed<AwsFacts>,
  rules: Map<string, AwsFacts>,
): void {
  if (!public_address || stopped) return;
  const unknown = groups.filter((key) => !rules.has(key));
  for (const key of groups) {
    const [group, ports] = [graph.nodes.get(key), rules.get(key)?.open_ports];
    if (group && ports?.length)
      graph.link(
        group,
        'routes_to',
        node,
        `It is in this group, and has the public address ${public_address}.`,
        source,
      );
  }
  for (const key of unknown)
    graph.lacks(
      'security group',
      key.replace('aws:', ''),
      'In use at a public address but not listed, so taken as open',
    );
  if (unknown.length > 0 || groups.length === 0)
    graph.link(
      graph.internet,
      'exposes',
      node,
      `It has the public address ${public_address}, and no listed security group closes it.`,
      source,
    );
}

function linkSecurityGroups(graph: Graph, resources: Resources): void {
  const rules = new Map(resources.filter(({ facts }) => facts.open_ports).map(({ node, facts }) => [node.key, facts]));
  const members = groupBy(resources, ({ facts }) => (facts.stopped ? [] : (facts.groups ?? [])));
  for (const resource of resources) {
    const {
      node,
      facts: { open_ports = [], admits_groups = [] },
      source,
    } = resource;
    linkPublicAddress(graph, resource, rules);
    if (open_ports.length > 0)
      graph.link(
        graph.internet,
        'exposes',
        node,
        `The security group admits any address on ${open_ports.join(', ')}.`,
        source,
      );
    const own = (members.get(node.key) ?? []).map((member) => member.node);
    for (const admitted of admits_groups) {
      const why = `The security group ${node.name} admits the members of ${admitted.replace('aws:', '')}.`;
      for (const peer of members.get(admitted) ?? []) {
        if (peer.node.kind !== 'data_store')
          graph.linkAll(peer.node, 'can_connect', own, `the members of ${node.key.replace('aws:', '')}`, why, source);
      }
    }
  }
}

function linkBuckets(graph: Graph, resources: Resources): void {
  const accountBlocks = new Map(
    resources
      .filter(({ node }) => /AccountPublicAccessBlock$/i.test(node.type))
      .map(({ node, facts }) => [node.account, facts.blocks ?? []]),
  );
  for (const {
    node,
    facts: { public_by = [], blocks = [] },
    source,
  } of resources) {
    const way = public_by.find((one) => !blocks.includes(one) && !accountBlocks.get(node.account)?.includes(one));
    if (way)
      graph.link(
        graph.internet,
        'exposes',
        node,
        `The bucket's ${way === 'acl' ? 'ACL' : 'policy'} lets anyone in, and no public access block stops that.`,
        source,
      );
  }
}

function linkInstanceProfiles(graph: Graph, resources: Resources): void {
  const roles = groupBy(resources, ({ facts }) => facts.profiles ?? []);
  for (const {
    node,
    facts: { instance_profile: profile },
    source,
  } of resources) {
    if (!profile) continue;
    if (!roles.has(profile)) graph.lacks('instance profile', profile, 'In use, but its role is not listed');
    for (const role of roles.get(profile) ?? [])
      graph.link(node, 'runs_as', role.node, `Its instance profile is ${profile}.`, source);
  }
}

/** Adds the edges that follow from several resources together. Lying in one VPC or subnet gives none that can be walked. */
export function linkAws(graph: Graph, resources: Resources): void {
  linkSecurityGroups(graph, resources);
  linkBuckets(graph, resources);
  linkInstanceProfiles(graph, resources);
  linkRoles(graph, resources);
}
