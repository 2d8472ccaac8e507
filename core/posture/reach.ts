import { rankOf } from '../rules/vocabulary.js';
import type { Graph } from './graph.js';
import { type Edge, EDGE_CLASSES, type Fact, type Node } from './model.js';

const LIKELY_EPSS = 0.5;

export function neighbours(node: Node, type: Edge['type']): Node[] {
  return node.out.filter((edge) => edge.type === type).map(({ to }) => to);
}

const tagsInUse = new WeakMap<Node, Set<string | undefined>>();

/** The findings of an image that hold for this user of it. A report on a tag that only others run is about them; one on any other tag is the best there is. */
export function findingsThrough({ to: image, tag }: Edge, findings = image.findings): Fact[] {
  const inUse = tagsInUse.get(image) ?? new Set(image.in.filter(({ type }) => type === 'runs').map((edge) => edge.tag));
  tagsInUse.set(image, inUse);
  return tag && inUse.size > 1
    ? findings.filter((finding) => finding.tag === tag || !finding.tag || !inUse.has(finding.tag))
    : findings;
}

export function isConduit({ kind }: Node): boolean {
  return kind === 'network' || kind === 'group' || kind === 'internet' || kind === 'web_app';
}

/** A vulnerability that lets someone in who can only send requests. */
export function isDangerous({ type, cve, rank, kev, epss = 0 }: Fact): boolean {
  if (type !== 'sca' && (!cve || type === 'event')) return false;
  return kev === true || rank === rankOf('critical') || (rank === rankOf('high') && epss >= LIKELY_EPSS);
}

function isBreakIn(finding: Fact): boolean {
  return finding.confirmed === true && finding.rank >= rankOf('high');
}

/** A fix to try out: findings taken as gone, or an edge taken as cut. */
export interface Supposed {
  findings?: Set<Fact>;
  edge?: Edge;
}

/** Which edges an attacker can walk. */
export class Rules {
  private readonly footholds = new Map<Node, Fact[]>();

  constructor(private readonly supposed: Supposed = {}) {}

  /** The findings by which a running thing, or a web app, can be taken over. */
  footholdsOf(node: Node): Fact[] {
    let found = this.footholds.get(node);
    if (!found) {
      const isOpen = (finding: Fact): boolean =>
        !this.supposed.findings?.has(finding) && (node.kind === 'web_app' ? isBreakIn : isDangerous)(finding);
      found = node.findings
        .filter(isOpen)
        .concat(
          node.out.flatMap((edge) =>
            edge.type === 'runs' && edge.to.kind === 'image' ? findingsThrough(edge, this.footholdsOf(edge.to)) : [],
          ),
        );
      this.footholds.set(node, found);
    }
    return found;
  }

  /** Whether traffic that has come to the edge's start flows along it. */
  carries(edge: Edge): boolean {
    return EDGE_CLASSES[edge.type] === 'network' && isConduit(edge.from) && this.exists(edge);
  }

  /** Whether someone who controls the edge's start gets to its end. */
  leadsOn(edge: Edge): boolean {
    const { type, from, to } = edge;
    if (!this.exists(edge)) return false;
    if (type === 'runs_on') return from.privileged !== undefined;
    return EDGE_CLASSES[type] !== 'fact' && (!this.needsFoothold(edge) || this.footholdsOf(to).length > 0);
  }

  /** Reaching something over the network is not yet controlling it. A data store counts as reached, since its users hold its password. */
  needsFoothold({ type, to }: Edge): boolean {
    return EDGE_CLASSES[type] === 'network' && !isConduit(to) && to.kind !== 'data_store';
  }

  private exists(edge: Edge): boolean {
    return edge !== this.supposed.edge && !(edge.finding && this.supposed.findings?.has(edge.finding));
  }
}

/** For each node that a search reached, the edge that it came by. */
type Trail = Map<Node, Edge | undefined>;

/** Breadth first, so every route is a shortest one and a cycle is walked once. `isCut` tells that a limit ended it. */
export function search(
  starts: Node[],
  passes: (edge: Edge) => boolean,
  { backwards = false, maxDepth = Infinity, maxEdges = Infinity } = {},
): { trail: Trail; edges: number; isCut: boolean } {
  const trail: Trail = new Map(starts.map((node) => [node, undefined]));
  let edges = 0;
  for (let depth = 0, level = starts; level.length > 0; depth += 1) {
    const next: Node[] = [];
    for (const node of level) {
      for (const edge of backwards ? node.in : node.out) {
        const other = backwards ? edge.from : edge.to;
        edges += 1;
        if (trail.has(other) || !passes(edge)) continue;
        if (depth >= maxDepth || edges > maxEdges) return { trail, edges, isCut: true };
        trail.set(other, edge);
        next.push(other);
      }
    }
    level = next;
  }
  return { trail, edges, isCut: false };
}

const LONGEST_ROUTE = 20;

/** The edges between a search's start and this node, in their own direction. A long route keeps those nearest the node. */
export function routeOf(trail: Trail, node: Node): Edge[] {
  const route: Edge[] = [];
  let isBackwards = false;
  for (let at = node, edge = trail.get(at); edge && route.length < LONGEST_ROUTE; edge = trail.get(at)) {
    route.push(edge);
    isBackwards = edge.from === at;
    at = isBackwards ? edge.to : edge.from;
  }
  return isBackwards ? route : route.reverse();
}

/** What the internet reaches, and what leads to a crown jewel. */
export class Reach {
  readonly rules = new Rules();
  private readonly fromInternet: Trail;
  private readonly toJewel: Trail;

  constructor(graph: Graph) {
    this.fromInternet = search([graph.internet], (edge) => this.rules.carries(edge)).trail;
    const jewels = [...graph.nodes.values()].filter(({ crownJewel }) => crownJewel);
    this.toJewel = search(jewels, (edge) => edge.from.kind !== 'internet' && this.rules.leadsOn(edge), {
      backwards: true,
    }).trail;
  }

  /** An image is exposed by what runs it, and a web app by what serves it. */
  exposure(node: Node): Edge[] | undefined {
    if (this.fromInternet.has(node)) return routeOf(this.fromInternet, node);
    const runner = node.in.find(({ type, from }) => type === 'runs' && this.fromInternet.has(from));
    if (runner) return [...routeOf(this.fromInternet, runner.from), runner];
    const server = node.out.find(({ type, to }) => type === 'served_by' && this.fromInternet.has(to));
    return server && [...routeOf(this.fromInternet, server.to), server];
  }

  /** Empty for a crown jewel itself. */
  jewelRoute(node: Node): Edge[] | undefined {
    return this.toJewel.has(node) ? routeOf(this.toJewel, node) : undefined;
  }

  /** The running things behind a web app, with the way to each. */
  behind(app: Node): { node: Node; route: Edge[] }[] {
    const { trail } = search([app], (edge) => this.rules.carries(edge), { maxEdges: 10_000 });
    return [...trail.keys()].filter((node) => !isConduit(node)).map((node) => ({ node, route: routeOf(trail, node) }));
  }
}
