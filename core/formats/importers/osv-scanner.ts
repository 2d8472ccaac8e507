import { z } from 'zod';
import { cvssBand, cvssScore } from '../../rules/cvss.js';
import { parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { firstCwe } from '../classification.js';
import {
  anyCaseObject,
  filePath,
  lenient,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  Score,
  ShortText,
  someOf,
  Words,
} from '../fields.js';
import { itemsOf, readRecord, type Importer, type ReportItem } from '../importer.js';
import { hasFields, mentions } from '../reading/head.js';
import { walkJson } from '../reading/json-walker.js';
import { readSurroundings } from '../reading/surroundings.js';
import { dependencyFinding, inFile, type Artifact } from '../shapes/dependency.js';

const TOOL = 'osv-scanner';

const Group = anyCaseObject({ ids: Words, aliases: Words, max_severity: Score });
const Package = anyCaseObject({
  name: lenient(ShortText),
  version: lenient(ShortText),
  ecosystem: lenient(ShortText),
  commit: lenient(ShortText),
});
const Vulnerability = reportRecord({
  id: ShortText,
  aliases: Words,
  summary: lenient(ShortText),
  details: lenient(Prose),
  severity: someOf(z.object({ score: ShortText })),
  affected: someOf(
    z.object({
      package: lenient(z.object({ name: ShortText, purl: lenient(ShortText) })),
      ranges: someOf(z.object({ type: ShortText, events: someOf(z.object({ fixed: ShortText })) })),
    }),
  ),
  references: someOf(z.object({ url: PathText }), 20),
  database_specific: lenient(z.object({ severity: lenient(ScannerSeverity), cwe_ids: Words })),
});

function scoreOf(vector: string | undefined): number | undefined {
  try {
    return vector === undefined ? undefined : cvssScore(vector);
  } catch {
    return undefined;
  }
}

interface Place {
  artifact: Artifact;
  installed?: z.infer<typeof Package>;
  groups?: z.infer<typeof Group>[];
}

function toRecord({ artifact, installed, groups }: Place, value: unknown, at: string): ReportItem[] {
  const flaw = parseInput(Vulnerability, value);
  const name = installed?.name ?? installed?.commit;
  if (!name) throw new Refusal('invalid', 'its package has no name');
  const group = groups?.find(({ ids }) => ids?.includes(flaw.id));
  const vectors = flaw.severity?.map(({ score }) => score) ?? [];
  const vector = vectors.find((text) => text.startsWith('CVSS:3')) ?? vectors[0];
  const cvss = scoreOf(vector) ?? group?.max_severity;
  const own =
    flaw.affected?.filter((affected) => (affected.package?.name ?? name).toLowerCase() === name.toLowerCase()) ?? [];
  const releases = own.flatMap(({ ranges = [] }) => ranges).filter(({ type }) => type !== 'GIT');
  const unrated = flaw.id.startsWith('MAL-') ? 'critical' : 'info';
  const finding = dependencyFinding(TOOL, artifact, {
    // Records of one group get the same ids, and so become one finding.
    ids:
      group?.ids && group.ids.length > 1
        ? [...group.ids, ...(group.aliases ?? flaw.aliases ?? [])]
        : [flaw.id, ...(flaw.aliases ?? [])],
    summary: flaw.summary,
    description: flaw.details,
    package: { name, version: installed?.version, ecosystem: installed?.ecosystem, purl: own[0]?.package?.purl },
    fixedVersions: releases.flatMap(({ events = [] }) => events.map(({ fixed }) => fixed)),
    severity: flaw.database_specific?.severity ?? (cvss === undefined ? unrated : cvssBand(cvss)),
    cvss,
    cvss_vector: vector,
    cwe: firstCwe(flaw.database_specific?.cwe_ids),
    links: [`https://osv.dev/vulnerability/${flaw.id}`, ...(flaw.references ?? []).map(({ url }) => url)],
  });
  return [{ type: 'record', at, findings: [finding] }];
}

/** OSV-Scanner's JSON, of versions 1 and 2. */
export const osvScanner: Importer = {
  product: 'code',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head) =>
    hasFields(head, 'results') &&
    !hasFields(head, 'errors') &&
    !mentions(head, 'check_id') &&
    (head.fields.size === 1 || hasFields(head, 'experimental_config') || mentions(head, 'packages')),
  async *read(source) {
    const around = await readSurroundings(source, ['', 'results.*', 'results.*.packages.*'], {
      image_metadata: z.object({ os: z.string() }),
      source: anyCaseObject({ path: PathText }),
      package: Package,
      groups: someOf(Group, 10_000),
    });
    yield [{ type: 'tool', tool: TOOL }];
    yield* itemsOf(walkJson(source, ['results.*.packages.*.vulnerabilities.*']), (event) => {
      if (!event.route.endsWith('vulnerabilities.*')) return [];
      const { package: installed, groups } = around(event.path, 2);
      const artifact = inFile(filePath(around(event.path, 4).source?.path ?? '(unnamed source)'));
      if (around([], 0).image_metadata) artifact.product = 'container';
      return readRecord(
        event,
        (value, at) => toRecord({ artifact, installed, groups }, value, at),
        ({ id }) => id,
      );
    });
  },
};
