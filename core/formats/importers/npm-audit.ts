import { z } from 'zod';

import semver from 'semver';
import { Flag, parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { advisoriesIn, firstCwe } from '../classification.js';
import {
  anyCaseObject,
  lenient,
  paragraphs,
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
import { hasFields } from '../reading/head.js';
import { walkJson } from '../reading/json-walker.js';
import { dependencyFinding, inFile, type Advisory } from '../shapes/dependency.js';

const TOOL = 'npm-audit';
/** The report names no file, and npm audits only this one. */
const LOCKFILE = inFile('package-lock.json');

const SHARED = {
  title: lenient(ShortText),
  url: lenient(PathText),
  severity: ScannerSeverity,
  cwe: Words,
  cvss: lenient(z.object({ score: Score, vectorString: lenient(ShortText) })),
};
const Cause = anyCaseObject({
  ...SHARED,
  source: lenient(ShortText),
  name: lenient(ShortText),
  range: lenient(ShortText),
});
/** npm 7 and later. */
const VulnerablePackage = reportRecord({
  name: ShortText,
  via: z.array(z.union([z.string(), Cause])).min(1),
  nodes: Words,
  fixAvailable: lenient(z.object({ name: ShortText, version: ShortText, isSemVerMajor: lenient(Flag) })),
});
/** npm 6 and pnpm. */
const OldAdvisory = reportRecord({
  ...SHARED,
  id: lenient(ShortText),
  module_name: ShortText,
  github_advisory_id: lenient(ShortText),
  cves: Words,
  vulnerable_versions: lenient(ShortText),
  patched_versions: lenient(ShortText),
  overview: lenient(Prose),
  recommendation: lenient(Prose),
  findings: someOf(z.object({ version: ShortText })),
});

function factsOf({
  title,
  url,
  severity,
  cwe,
  cvss,
}: z.infer<z.ZodObject<typeof SHARED>>): Pick<
  Advisory,
  'summary' | 'severity' | 'cwe' | 'cvss' | 'cvss_vector' | 'links'
> {
  // A score of 0 stands for none.
  return {
    summary: title,
    severity,
    cwe: firstCwe(cwe),
    cvss: cvss?.score || undefined,
    cvss_vector: cvss?.vectorString,
    links: [url],
  };
}

/** A package that is vulnerable only through another adds no finding of its own. */
function packageRecord(value: unknown, at: string): ReportItem[] {
  const { name, via, nodes = [], fixAvailable: fix } = parseInput(VulnerablePackage, value);
  const findings = via.flatMap((cause) => {
    if (typeof cause === 'string') return [];
    const [id = `NPM-${cause.source ?? cause.title ?? name}`] = advisoriesIn(cause.url ?? '');
    const fixedVersions = [...(cause.range ?? '').matchAll(/<\s?(\d[\w.-]*)/g)].map(([, version = '']) => version);
    const advice =
      fix && fix.name !== name
        ? `Update ${fix.name} to ${fix.version}${fix.isSemVerMajor ? ', a new major version' : ''}.`
        : undefined;
    const description = paragraphs(
      cause.range && `Vulnerable versions: ${cause.range}`,
      nodes.length > 0 ? `Installed at: ${nodes.join(', ')}` : undefined,
    );
    return dependencyFinding(TOOL, LOCKFILE, {
      ...factsOf(cause),
      ids: [id],
      package: { name: cause.name ?? name, ecosystem: 'npm' },
      fixedVersions,
      vulnerableRange: cause.range,
      advice,
      description,
    });
  });
  return [{ type: 'record', at, findings }];
}

function advisoryRecord(value: unknown, at: string): ReportItem[] {
  const advisory = parseInput(OldAdvisory, value);
  const named = advisoriesIn([advisory.github_advisory_id, advisory.url, ...(advisory.cves ?? [])].join(' '));
  const ranges = (advisory.patched_versions ?? '')
    .split('||')
    .filter((range) => range.includes('>') && semver.validRange(range));
  const finding = dependencyFinding(TOOL, LOCKFILE, {
    ...factsOf(advisory),
    ids: [...named, `NPM-${advisory.id ?? advisory.title ?? ''}`],
    package: { name: advisory.module_name, version: advisory.findings?.[0]?.version, ecosystem: 'npm' },
    fixedVersions: ranges.flatMap((range) => semver.minVersion(range)?.version ?? []),
    vulnerableRange: advisory.vulnerable_versions,
    description: advisory.overview,
    advice: advisory.recommendation,
  });
  return [{ type: 'record', at, findings: [finding] }];
}

/** The output of `npm audit --json` and `pnpm audit --json`. */
export const npmAudit: Importer = {
  product: 'code',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head) => hasFields(head, 'auditreportversion') || hasFields(head, 'advisories'),
  async *read(source) {
    yield [{ type: 'tool', tool: TOOL }];
    const seen = new Set<string>();
    yield* itemsOf(walkJson(source, ['vulnerabilities.?', 'advisories.?', 'metadata', 'error']), (event) => {
      seen.add(event.route);
      if (event.route === 'error') throw new Refusal('invalid', "The report is npm's error message, not an audit.");
      return event.route === 'metadata'
        ? []
        : readRecord(event, event.route === 'advisories.?' ? advisoryRecord : packageRecord);
    });
    if (seen.size === 0)
      throw new Refusal(
        'invalid',
        'An npm audit report needs `vulnerabilities` or `advisories`, or `metadata` that counts none.',
      );
  },
};
