import { z } from 'zod';
import { cvssBand } from '../../rules/cvss.js';
import type { Resource } from '../../rules/finding.js';
import { generaliseWording } from '../../rules/identity/web-place.js';
import { numeric, parseInput } from '../../rules/input.js';
import type { Severity } from '../../rules/vocabulary.js';
import { cveIn, frameworkTag } from '../classification.js';
import {
  anyCaseObject,
  lenient,
  Links,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  Score,
  ShortText,
  someOf,
  textList,
  Words,
} from '../fields.js';
import { itemsOf, listReader, readRecord, type Importer, type ReportItem, type ReportedFinding } from '../importer.js';
import { hasFields, isEmptyList, mentions, readHead } from '../reading/head.js';
import { walkJson } from '../reading/json-walker.js';
import { checkFinding, checkItems } from '../shapes/check.js';
import { dependencyFinding, type Artifact } from '../shapes/dependency.js';

const TOOL = 'asff';

const Vulnerability = anyCaseObject({
  Id: ShortText,
  RelatedVulnerabilities: Words,
  VulnerablePackages: someOf(
    anyCaseObject({
      Name: ShortText,
      Version: lenient(ShortText),
      PackageManager: lenient(ShortText),
      FilePath: lenient(PathText),
      FixedInVersion: lenient(ShortText),
    }),
  ),
  Cvss: someOf(anyCaseObject({ Version: lenient(ShortText), BaseScore: Score, BaseVector: lenient(ShortText) })),
  EpssScore: lenient(z.number().min(0).max(1)),
  ReferenceUrls: Links,
});
const Finding = reportRecord({
  GeneratorId: PathText,
  AwsAccountId: lenient(ShortText),
  Region: lenient(ShortText),
  Title: ShortText,
  Description: lenient(Prose),
  Types: lenient(textList(/\n/)),
  Severity: lenient(anyCaseObject({ Label: lenient(ScannerSeverity), Normalized: lenient(numeric(z.number())) })),
  Remediation: lenient(
    anyCaseObject({ Recommendation: anyCaseObject({ Text: lenient(Prose), Url: lenient(PathText) }) }),
  ),
  Resources: z
    .array(
      anyCaseObject({
        Type: ShortText,
        Id: PathText,
        Region: lenient(ShortText),
        Details: lenient(z.object({ AwsEcrContainerImage: lenient(z.object({ RepositoryName: ShortText })) })),
      }),
    )
    .min(1),
  Compliance: lenient(
    anyCaseObject({
      Status: lenient(ShortText),
      SecurityControlId: lenient(ShortText),
      RelatedRequirements: lenient(textList(/\n/)),
      AssociatedStandards: someOf(z.object({ StandardsId: ShortText })),
    }),
  ),
  Workflow: lenient(anyCaseObject({ Status: lenient(ShortText) })),
  RecordState: lenient(ShortText),
  Note: lenient(anyCaseObject({ Text: Prose })),
  Vulnerabilities: someOf(Vulnerability),
});
type Finding = z.infer<typeof Finding>;

function severityOf({ Severity: given }: Finding): Severity {
  const normalized = given?.Normalized ?? 0;
  return given?.Label ?? cvssBand(normalized / 10);
}

function resourceOf({ Resources: [first], AwsAccountId: account, Region }: Finding): Resource {
  const { Type: type = '', Id = '', Region: region = Region, Details } = first ?? {};
  // An image's id ends in its digest, which is new for every build.
  const uid = type === 'AwsEcrContainerImage' ? Id.replace(/[/@]sha256:[0-9a-f]+$/, '') : Id;
  return {
    type,
    name: Details?.AwsEcrContainerImage?.RepositoryName ?? (uid.split(/[:/]/).at(-1) || uid),
    uid,
    provider: 'aws',
    account,
    region,
  };
}

function frameworkTags({ GeneratorId, Compliance }: Finding): string[] {
  const [, standard, version = '', control = ''] =
    /(?:^|ruleset\/)([a-z0-9-]+)\/v\/([\d.]+)\/(?:rule\/)?(.+)$/.exec(GeneratorId) ?? [];
  const standards = (Compliance?.AssociatedStandards ?? []).map(({ StandardsId }) =>
    StandardsId.replace(/^\w+\//, '').replace('/v/', '-'),
  );
  return [
    ...(standard ? [frameworkTag(`${standard}-${version}`, control)] : []),
    ...(Compliance?.SecurityControlId
      ? standards.map((name) => frameworkTag(name, Compliance.SecurityControlId ?? ''))
      : []),
    ...(Compliance?.RelatedRequirements ?? []).flatMap((requirement) => {
      const [, framework, item = ''] = /^(.+)[/ ](\S+)$/.exec(requirement) ?? [];
      return framework ? frameworkTag(framework, item) : [];
    }),
  ];
}

function packageFindings(found: Finding, resource: Resource): ReportedFinding[] {
  const artifact: Artifact = { product: 'cloud', resource, place: resource.uid ?? resource.name };
  return (found.Vulnerabilities ?? []).flatMap((flaw) => {
    const score = flaw.Cvss?.find(({ Version }) => Version?.startsWith('3')) ?? flaw.Cvss?.[0];
    const facts = {
      severity: severityOf(found),
      description: found.Description,
      cvss: score?.BaseScore,
      cvss_vector: score?.BaseVector,
      epss: flaw.EpssScore,
      links: flaw.ReferenceUrls?.slice(0, 10),
    };
    return (flaw.VulnerablePackages ?? []).map(
      ({ Name: name, Version: version, PackageManager: ecosystem, FilePath: path, FixedInVersion: fixed = '' }) =>
        dependencyFinding(TOOL, artifact, {
          ...facts,
          ids: [flaw.Id],
          package: { name, version, ecosystem },
          path,
          fixedVersions: /\d/.test(fixed) ? [fixed] : [],
        }),
    );
  });
}

function toItems(value: unknown, at: string): ReportItem[] {
  const found = parseInput(Finding, value);
  const { Compliance: compliance, GeneratorId: generator, Title: title } = found;
  const resource = resourceOf(found);
  const isSuppressed =
    /^suppressed$/i.test(found.Workflow?.Status ?? '') || /^archived$/i.test(found.RecordState ?? '');
  const suppression = isSuppressed ? (found.Note?.Text ?? 'Suppressed or archived in Security Hub.') : undefined;
  const packages = packageFindings(found, resource);
  if (packages.length > 0 && !compliance?.Status)
    return [{ type: 'record', at, findings: packages.map((finding) => ({ ...finding, suppression })) }];
  const { Text: advice, Url: url } = found.Remediation?.Recommendation ?? {};
  const finding = checkFinding(TOOL, {
    product: 'cloud',
    // Outside controls, the generator is a whole product or detector, and the type says what it found.
    rule: compliance?.Status ? generator : (found.Vulnerabilities?.[0]?.Id ?? found.Types?.[0] ?? generator),
    part: compliance?.Status ? undefined : generaliseWording(title),
    title,
    description: found.Description,
    severity: severityOf(found),
    resource,
    framework_tags: frameworkTags(found),
    advice,
    links: [url],
    suppression,
  });
  finding.details.cve_id = cveIn([found.Vulnerabilities?.[0]?.Id ?? '', title]);
  if (compliance?.Status) return checkItems(at, /^passed$/i.test(compliance.Status) ? 'pass' : 'fail', finding);
  return [{ type: 'record', at, findings: [finding] }];
}

/** The AWS Security Finding Format: `{"Findings": […]}` as the AWS CLI writes it, a bare list, or JSON lines. */
export const asff: Importer = {
  product: 'cloud',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    hasFields(head, 'generatorid') ||
    (hasFields(head, 'findings') && mentions(head, 'GeneratorId') && mentions(head, 'Resources')) ||
    (stated && (isEmptyList(head) || /^\{\s*"findings"\s*:\s*\[\s*\]/i.test(head.text))),
  async *read(source) {
    if (!hasFields(await readHead(source), 'findings')) {
      yield* listReader(TOOL, toItems)(source);
      return;
    }
    yield [{ type: 'tool', tool: TOOL }];
    yield* itemsOf(walkJson(source, ['Findings.*', 'NextToken']), (event): ReportItem[] => {
      if (event.route === 'NextToken' && event.value)
        return [{ type: 'gap', reason: 'the report is one page of several' }];
      return event.route === 'Findings.*' ? readRecord(event, toItems) : [];
    });
  },
};
