import { unique } from '../rules/text.js';
import { type Product, rankOf } from '../rules/vocabulary.js';
import { worstFirst } from './assets.js';
import type { Graph } from './graph.js';
import { ISSUE_RULES, ISSUE_TYPES, type IssueType } from './issue-rules.js';
import type { Fact, Node } from './model.js';
import type { Path } from './paths.js';
import type { Reach } from './reach.js';
import { type Factor, riskOf } from './scores.js';
import type { NodeRef, Sketch, Sketcher } from './sketch.js';
import { type Technique, techniqueOf } from './techniques.js';

const KEPT = { evidence: 200, assets: 100, edges: 60, stepFindings: 10 };

interface Ranked {
  key: string;
  title: string;
  rank: number;
  risk_score: number;
  factors: Factor[];
}

export interface IssueFacts extends Ranked {
  type: IssueType;
  products: Product[];
  /** The worst, if there are many. */
  findings: string[];
  findings_count: number;
  assets: string[];
  graph: Sketch;
}

export interface PathFacts extends Ranked {
  entry: NodeRef;
  target: NodeRef;
  steps: {
    asset: NodeRef;
    via: Sketch['edges'][number]['type'];
    why: string;
    source: string;
    technique?: Technique;
    findings: string[];
  }[];
  blast_radius: Path['blast'];
}

function ranked(...parts: Parameters<typeof riskOf>): Omit<Ranked, 'key' | 'title'> {
  const { score, severity, factors } = riskOf(...parts);
  return { rank: rankOf(severity), risk_score: score, factors };
}

function idsOf(findings: Fact[], max: number): string[] {
  return worstFirst(findings)
    .slice(0, max)
    .map(({ id }) => id);
}

export function* issuesOf(graph: Graph, reach: Reach, sketcher: Sketcher): Generator<IssueFacts> {
  const nodes = [...graph.nodes.values()];
  for (const type of ISSUE_TYPES) {
    for (const { about, title, edges = [], least, ...match } of ISSUE_RULES[type](nodes, reach)) {
      const [assets, findings] = [unique(match.assets), unique(match.findings)];
      const exposed = assets.find((asset) => reach.exposure(asset));
      const nearJewel = assets.find((asset) => (asset.kind === 'web_app' ? asset.crownJewel : reach.jewelRoute(asset)));
      const [inward = [], onward = []] = [exposed && reach.exposure(exposed), nearJewel && reach.jewelRoute(nearJewel)];
      const jewel: Node | undefined = onward.at(-1)?.to ?? nearJewel;
      const sketch = sketcher.sketch(assets.slice(0, 1), inward.concat(onward, edges), KEPT.edges);
      yield {
        key: `${type} ${about}`,
        type,
        title,
        ...ranked(findings, { exposed: exposed !== undefined, jewel: jewel?.name, least }),
        products: findings.length > 0 ? unique(findings.map(({ product }) => product)) : ['cloud'],
        findings: idsOf(findings, KEPT.evidence),
        findings_count: findings.length,
        assets: unique([
          ...assets.slice(0, KEPT.assets).map((asset) => sketcher.ref(asset).id),
          ...sketch.nodes.map(({ id }) => id),
        ]),
        graph: sketch,
      };
    }
  }
}

export function describePath({ key, entry, foothold, target, steps, blast }: Path, sketcher: Sketcher): PathFacts {
  const first = steps.find(({ findings }) => findings.length > 0);
  return {
    key,
    title: `From ${entry.name}${[entry, target].includes(foothold) ? '' : ` through ${foothold.name}`} to ${target.name}`,
    ...ranked(
      steps.flatMap(({ findings }) => findings),
      { exposed: true, jewel: target.name },
    ),
    entry: sketcher.ref(entry),
    target: sketcher.ref(target),
    steps: steps.map((step) => {
      const { to, type: via, why, source } = step.edge;
      return {
        asset: sketcher.ref(to),
        via,
        why,
        source,
        technique: techniqueOf(step, step === first),
        findings: idsOf(step.findings, KEPT.stepFindings),
      };
    }),
    blast_radius: blast,
  };
}
