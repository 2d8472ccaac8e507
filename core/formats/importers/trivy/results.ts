import { z } from 'zod';
import type { FindingDetails, Resource } from '../../../rules/finding.js';
import { anyCase, parseInput } from '../../../rules/input.js';
import { cut } from '../../../rules/text.js';
import { firstCwe } from '../../classification.js';
import {
  anyCaseObject,
  lenient,
  Line,
  Links,
  linksIn,
  optional,
  paragraphs,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  Score,
  ShortText,
  TEXT_CHARS,
  Words,
} from '../../fields.js';
import type { ReportItem, ReportedFinding } from '../../importer.js';
import { checkFinding, checkItems } from '../../shapes/check.js';
import { dependencyFinding, type Artifact } from '../../shapes/dependency.js';
import { fileIn, secretFinding } from '../../shapes/secret.js';

export const TOOL = 'trivy';

/** Where a list of Trivy's results was found. */
export interface Scope {
  artifact: Artifact;
  /** The file within the artifact. */
  target: string;
  /** The file, if the packages are a program's and not the operating system's. */
  manifest?: string;
  ecosystem?: string;
  /** In a cluster scan, the object that was checked. */
  object?: Resource;
}

const Scores = z.object({
  V3Score: Score,
  V3Vector: lenient(ShortText),
  V40Score: Score,
  V40Vector: lenient(ShortText),
  V2Score: Score,
});
const Vulnerability = reportRecord({
  VulnerabilityID: ShortText,
  VendorIDs: Words,
  PkgName: ShortText,
  PkgPath: lenient(PathText),
  PkgIdentifier: lenient(z.object({ PURL: lenient(ShortText) })),
  InstalledVersion: lenient(ShortText),
  FixedVersion: Words,
  Title: lenient(ShortText),
  Description: lenient(Prose),
  Severity: optional(ScannerSeverity),
  SeveritySource: lenient(ShortText),
  CweIDs: Words,
  CVSS: lenient(z.record(z.string(), Scores)),
  PrimaryURL: lenient(PathText),
  References: Links,
});

function vulnerability(value: unknown, { artifact, manifest, ecosystem }: Scope): ReportedFinding {
  const flaw = parseInput(Vulnerability, value);
  const scores = new Map(Object.entries(flaw.CVSS ?? {}));
  const rating = scores.get(flaw.SeveritySource ?? '') ?? scores.get('nvd') ?? [...scores.values()][0];
  return dependencyFinding(TOOL, artifact, {
    // A distribution's own ids each cover many CVEs, so they are no aliases.
    ids: [flaw.VulnerabilityID, ...(flaw.VendorIDs ?? []).filter((id) => /^GHSA-/i.test(id))],
    summary: flaw.Title,
    description: flaw.Description,
    package: { name: flaw.PkgName, version: flaw.InstalledVersion, ecosystem, purl: flaw.PkgIdentifier?.PURL },
    path: flaw.PkgPath ?? (artifact.resource.type === 'file' ? undefined : manifest),
    fixedVersions: flaw.FixedVersion,
    severity: flaw.Severity ?? 'info',
    cvss: rating?.V3Score ?? rating?.V40Score ?? rating?.V2Score,
    cvss_vector: rating?.V3Vector ?? rating?.V40Vector,
    cwe: firstCwe(flaw.CweIDs),
    links: [flaw.PrimaryURL, ...(flaw.References ?? []).slice(0, 10)],
  });
}

const Misconfiguration = reportRecord({
  ID: ShortText,
  Title: lenient(ShortText),
  Description: lenient(Prose),
  Message: lenient(Prose),
  Resolution: lenient(Prose),
  Severity: optional(ScannerSeverity),
  PrimaryURL: lenient(PathText),
  References: Links,
  Status: lenient(ShortText),
  CauseMetadata: lenient(z.object({ Resource: lenient(ShortText), StartLine: Line })),
});

function misconfiguration(value: unknown, { artifact, target, object }: Scope): ReportedFinding {
  const found = parseInput(Misconfiguration, value);
  // Versions write one check as "KSV001", "AVD-KSV-0001" or "KSV-0001".
  const [, prefix, number = ''] = /^(?:AVD-)?([A-Z]{2,6})-?(\d{1,4})$/.exec(found.ID) ?? [];
  const rule = prefix ? `${prefix}-${number.padStart(4, '0')}` : found.ID;
  const check = {
    rule,
    title: found.Title ?? rule,
    description: paragraphs(found.Message, found.Description),
    severity: found.Severity ?? 'info',
    advice: found.Resolution,
    links: [found.PrimaryURL, ...(found.References ?? [])],
    suppression: /^exception$/i.test(found.Status ?? '') ? 'An exception in Trivy.' : undefined,
  };
  if (object)
    return checkFinding(TOOL, {
      ...check,
      product: 'kspm',
      resource: object,
      part: /container ['"]([^'"]+)/i.exec(found.Message ?? '')?.[1],
    });
  const { Resource: name, StartLine: line } = found.CauseMetadata ?? {};
  const resource = { ...artifact.resource, ...(name && { uid: `${artifact.place}:${name}` }), file: target, line };
  return checkFinding(
    TOOL,
    { ...check, product: artifact.product, resource },
    { kind: 'code', rule, file: fileIn(artifact, target), snippet: name },
  );
}

const Secret = reportRecord({
  RuleID: ShortText,
  Title: lenient(ShortText),
  Severity: optional(ScannerSeverity),
  StartLine: Line,
  Match: lenient(z.string()),
});

function secret(value: unknown, { artifact, target }: Scope): ReportedFinding {
  const {
    RuleID: rule,
    Title: title = rule,
    Severity: severity,
    StartLine: line,
    Match: match,
  } = parseInput(Secret, value);
  return secretFinding(TOOL, artifact, { rule, title, severity, file: target, line, match });
}

const Licence = reportRecord({
  Name: ShortText,
  Category: lenient(ShortText),
  PkgName: lenient(ShortText),
  FilePath: lenient(PathText),
  Severity: optional(ScannerSeverity),
  Link: lenient(PathText),
});

function licence(value: unknown, { artifact }: Scope): ReportedFinding {
  const {
    Name: name,
    Category: category = 'unknown',
    PkgName: packageName,
    FilePath: file,
    Severity: severity = 'info',
    Link: link,
  } = parseInput(Licence, value);
  const rule = `license:${name}`;
  const details: FindingDetails = {
    product: artifact.product,
    finding_type: 'sca',
    title: cut(`${packageName ?? file ?? 'A file'} has the licence ${name} (${category})`, TEXT_CHARS.name),
    category: 'license',
    rule_id: rule,
    severity,
    severity_rule: 'scanner',
    resource: { ...artifact.resource, file: file ?? artifact.resource.file },
    package: packageName === undefined ? undefined : { name: packageName },
    remediation: { links: linksIn([link]) },
  };
  return {
    tool: TOOL,
    details,
    identity: { kind: 'resource', rule, resource: `${artifact.place}/${packageName ?? file ?? ''}` },
  };
}

const CONVERTERS = { vulnerability, misconfiguration, secret, license: licence };
const Modified = anyCaseObject({
  Type: anyCase(['vulnerability', 'misconfiguration', 'secret', 'license']),
  Statement: lenient(Prose),
  Finding: z.unknown(),
});

function asRecord(
  convert: (value: unknown, scope: Scope) => ReportedFinding,
): (value: unknown, at: string, scope: Scope) => ReportItem[] {
  return (value, at, scope) => [{ type: 'record', at, findings: [convert(value, scope)] }];
}

export const LISTS: Record<string, (value: unknown, at: string, scope: Scope) => ReportItem[]> = {
  Vulnerabilities: asRecord(vulnerability),
  Secrets: asRecord(secret),
  Licenses: asRecord(licence),
  Misconfigurations: (value, at, scope) =>
    checkItems(
      at,
      /^pass$/i.test(parseInput(Misconfiguration, value).Status ?? '') ? 'pass' : 'fail',
      misconfiguration(value, scope),
    ),
  // What --show-suppressed adds.
  ExperimentalModifiedFindings(value, _at, scope) {
    const { Type: type, Statement: suppression = 'Ignored in Trivy.', Finding: finding } = parseInput(Modified, value);
    return [{ type: 'set_aside', finding: { ...CONVERTERS[type](finding, scope), suppression } }];
  },
};
