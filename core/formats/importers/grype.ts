import { z } from 'zod';
import { parseInput } from '../../rules/input.js';
import { firstCwe } from '../classification.js';
import {
  anyCaseObject,
  filePath,
  lenient,
  Links,
  optional,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  Score,
  ShortText,
  someOf,
  Words,
} from '../fields.js';
import { itemsOf, readRecord, type Importer, type ReportedFinding } from '../importer.js';
import { hasFields } from '../reading/head.js';
import { walkJson } from '../reading/json-walker.js';
import { readSurroundings } from '../reading/surroundings.js';
import { dependencyFinding, inFile, inImage } from '../shapes/dependency.js';

const TOOL = 'grype';

const Flaw = anyCaseObject({
  id: ShortText,
  dataSource: lenient(PathText),
  severity: optional(ScannerSeverity),
  description: lenient(Prose),
  urls: Links,
  cvss: someOf(
    z.object({ version: lenient(ShortText), vector: lenient(ShortText), metrics: z.object({ baseScore: Score }) }),
  ),
  epss: someOf(z.object({ epss: z.number().min(0).max(1) })),
  knownExploited: someOf(z.object({})),
  cwes: someOf(z.object({ cwe: ShortText })),
  fix: lenient(z.object({ versions: Words })),
  fixedInVersion: Words,
});
const Match = reportRecord({
  vulnerability: Flaw,
  relatedVulnerabilities: someOf(Flaw),
  artifact: anyCaseObject({
    name: ShortText,
    version: lenient(ShortText),
    type: lenient(ShortText),
    purl: lenient(ShortText),
    locations: someOf(z.union([z.object({ path: PathText }), PathText.transform((path) => ({ path }))])),
  }),
  appliedIgnoreRules: someOf(z.object({ reason: Prose })),
});
const Source = anyCaseObject({
  type: ShortText,
  target: lenient(z.union([PathText, z.object({ userInput: lenient(PathText), tags: Words })])),
});

function imageOf({ type, target }: z.infer<typeof Source>): string | undefined {
  if (type.toLowerCase() !== 'image' || typeof target !== 'object') return undefined;
  const asked = target.userInput?.replace(/^(docker|podman|registry|containerd):(?!\d)(?=.*[:/])/, '');
  // An archive's file name or an image's hash says nothing about the repository.
  return /^(sha256:|[\w-]+-(archive|dir):|sbom:)|\.tar(\.gz)?$/.test(asked ?? 'sha256:')
    ? (target.tags?.[0] ?? asked)
    : asked;
}

function toFinding(image: string | undefined, value: unknown): ReportedFinding {
  const {
    vulnerability: flaw,
    relatedVulnerabilities: related = [],
    artifact,
    appliedIgnoreRules,
  } = parseInput(Match, value);
  const all = [flaw, ...related];
  const scores = all.flatMap(({ cvss = [] }) => cvss);
  const score = scores.find(({ version }) => version?.startsWith('3')) ?? scores[0];
  const path = filePath(artifact.locations?.[0]?.path ?? '').replace(/^\//, '');
  const isOfSystem = /^(deb|rpm|apk|alpm|portage)$/i.test(artifact.type ?? '');
  const finding = dependencyFinding(TOOL, image ? inImage(image) : inFile(path || '(unnamed source)'), {
    ids: all.map(({ id }) => id),
    description: all.map(({ description }) => description).find(Boolean),
    package: { name: artifact.name, version: artifact.version, ecosystem: artifact.type, purl: artifact.purl },
    path: image && path && !isOfSystem ? path : undefined,
    fixedVersions: flaw.fix?.versions ?? flaw.fixedInVersion,
    severity: flaw.severity ?? 'info',
    cvss: score?.metrics.baseScore,
    cvss_vector: score?.vector,
    cwe: firstCwe(all.flatMap(({ cwes = [] }) => cwes.map(({ cwe }) => cwe))),
    epss: all.flatMap(({ epss = [] }) => epss)[0]?.epss,
    kev: all.some(({ knownExploited }) => knownExploited?.length) || undefined,
    links: [flaw.dataSource, ...(flaw.urls ?? []).slice(0, 10)],
  });
  return { ...finding, suppression: appliedIgnoreRules && (appliedIgnoreRules[0]?.reason ?? 'Ignored in Grype.') };
}

export const grype: Importer = {
  product: 'container',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head) => hasFields(head, 'matches') || hasFields(head, 'ignoredmatches'),
  async *read(source) {
    const scanned = (await readSurroundings(source, [''], { source: Source }))([], 0).source;
    const image = scanned && imageOf(scanned);
    const seen = new Set<string>();
    yield [{ type: 'tool', tool: TOOL, product: image ? 'container' : 'code' }];
    yield* itemsOf(walkJson(source, ['matches.*', 'ignoredMatches.*']), (event) => {
      seen.add(event.route);
      if (!event.route.endsWith('*')) return [];
      return readRecord(event, (value, at) => {
        const finding = toFinding(image, value);
        return [
          event.route === 'matches.*' ? { type: 'record', at, findings: [finding] } : { type: 'set_aside', finding },
        ];
      });
    });
    if (!seen.has('matches')) yield [{ type: 'gap', reason: 'the report has no list of matches' }];
  },
};
