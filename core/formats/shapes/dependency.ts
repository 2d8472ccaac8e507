import semver from 'semver';
import type { FindingDetails, Resource } from '../../rules/finding.js';
import { imageRepository } from '../../rules/identity/identity.js';
import { PROJECT, subjectOf, type Subject } from '../../rules/proof/subject.js';
import { cut, unique } from '../../rules/text.js';
import type { Product } from '../../rules/vocabulary.js';
import { advisoriesIn, cveIn } from '../classification.js';
import { linksIn, TEXT_CHARS } from '../fields.js';
import type { ReportedFinding } from '../importer.js';

/** What was scanned. */
export interface Artifact {
  product: Product;
  subject: Subject;
  resource: Resource;
  /** The part of it that stays the same from scan to scan. */
  place: string;
}

export function inFile(file: string, subject = PROJECT): Artifact {
  return { product: 'code', subject, resource: { type: 'file', name: file, file }, place: file };
}

export function inImage(image: string): Artifact {
  const place = imageRepository(image);
  const resource = { type: 'image', name: image, uid: place, repository: place };
  return { product: 'container', subject: subjectOf(resource), resource, place };
}

export interface Advisory extends Pick<
  FindingDetails,
  'severity' | 'description' | 'cvss' | 'cvss_vector' | 'cwe' | 'epss' | 'kev'
> {
  /** Its own id first, then its aliases. */
  ids: string[];
  summary?: string;
  package: NonNullable<FindingDetails['package']>;
  /** Where the package lies within the artifact. */
  path?: string;
  /** One for each release line that has a fix. */
  fixedVersions?: string[];
  vulnerableRange?: string;
  advice?: string;
  links?: (string | undefined)[];
}

/** The nearest fix above the installed version. Versions that are not like SemVer are all listed. */
function fixFor(installed: string | undefined, fixes: string[]): string | undefined {
  const version = (text: string | undefined): semver.SemVer | null => semver.parse(text) ?? semver.coerce(text);
  const current = version(installed);
  const above = fixes.filter((fix) => current && (version(fix)?.compare(current) ?? 0) > 0);
  return (
    above.sort((a, b) => version(a)?.compare(version(b) ?? a) ?? 0)[0] ??
    (cut(fixes.join(', '), TEXT_CHARS.name) || undefined)
  );
}

export function dependencyFinding(
  tool: string,
  { product, subject, resource, place }: Artifact,
  advisory: Advisory,
): ReportedFinding {
  const { ids, summary, path, fixedVersions = [], vulnerableRange, advice, links = [], ...facts } = advisory;
  const advisories = unique(ids.map((id) => advisoriesIn(id).find((known) => known.length === id.length) ?? id)).slice(
    0,
    50,
  );
  const { name, version } = advisory.package;
  const cve_id = cveIn(advisories);
  const fixed_version = fixFor(version, fixedVersions);
  const details: FindingDetails = {
    ...facts,
    product,
    finding_type: 'sca',
    title: cut(`${cve_id ?? advisories[0] ?? ''} in ${name}${summary ? `: ${summary}` : ''}`, TEXT_CHARS.name),
    category: 'vulnerable-dependency',
    rule_id: advisories[0],
    severity_rule: 'scanner',
    resource: path ? { ...resource, file: resource.file ?? path } : resource,
    cve_id,
    aliases: advisories,
    remediation: {
      text: advice ?? (fixed_version && `Update ${name} to ${fixed_version}.`),
      fixed_version,
      fixed_versions: fixedVersions.length > 1 ? unique(fixedVersions).slice(0, 100) : undefined,
      vulnerable_range: vulnerableRange && semver.validRange(vulnerableRange) ? vulnerableRange : undefined,
      links: linksIn(links),
    },
  };
  return { tool, subject, details, identity: { kind: 'dependency', advisories, package: name, place, path } };
}
