import { z } from 'zod';
import type { CheckStatus, Resource } from '../../rules/finding.js';
import { anyCase, parseInput } from '../../rules/input.js';
import { kubernetesResource } from '../../rules/kubernetes.js';
import { Refusal } from '../../rules/refusal.js';
import { frameworkTag } from '../classification.js';
import {
  anyCaseObject,
  lenient,
  optional,
  paragraphs,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  ShortText,
  someOf,
  textList,
  Words,
} from '../fields.js';
import { isObject, listReader, type Importer, type ReportItem } from '../importer.js';
import { hasFields, isEmptyList } from '../reading/head.js';
import { checkFinding, checkItems } from '../shapes/check.js';

const TOOL = 'prowler';
const STATUS_OF: Record<string, CheckStatus> = {
  pass: 'pass',
  success: 'pass',
  fail: 'fail',
  failure: 'fail',
  manual: 'manual',
  info: 'manual',
  warning: 'skipped',
  muted: 'skipped',
  other: 'manual',
};

const Remediation = lenient(
  anyCaseObject({
    desc: lenient(Prose),
    references: lenient(textList(/\n/, 2000)),
    kb_articles: lenient(textList(/\n/, 2000)),
  }),
);
const Info = lenient(
  anyCaseObject({ uid: lenient(PathText), title: lenient(ShortText), desc: lenient(Prose), remediation: Remediation }),
);
const Row = reportRecord({
  metadata: lenient(anyCaseObject({ event_code: lenient(ShortText) })),
  finding_info: Info,
  /** Version 3's name for it. */
  finding: Info,
  severity: optional(ScannerSeverity),
  status: lenient(ShortText),
  status_code: lenient(ShortText),
  status_detail: lenient(Prose),
  risk_details: lenient(Prose),
  remediation: Remediation,
  resources: someOf(
    anyCaseObject({
      uid: lenient(PathText),
      name: lenient(PathText),
      type: lenient(ShortText),
      region: lenient(ShortText),
      namespace: lenient(ShortText),
    }),
  ),
  cloud: lenient(
    anyCaseObject({
      provider: lenient(ShortText),
      region: lenient(ShortText),
      account: lenient(anyCaseObject({ uid: lenient(ShortText) })),
      project_uid: lenient(ShortText),
    }),
  ),
  unmapped: lenient(
    anyCaseObject({
      related_url: lenient(PathText),
      categories: Words,
      compliance: lenient(z.record(z.string(), Words)),
    }),
  ),
});
type Row = z.infer<typeof Row>;

function resourceOf({ resources: [first] = [], cloud }: Row): Resource {
  const { uid, name = uid ?? 'account', type = 'resource', region = cloud?.region, namespace } = first ?? {};
  const provider = cloud?.provider?.toLowerCase();
  if (provider !== 'kubernetes' && !namespace)
    return { type, name, uid, provider, region, account: cloud?.account?.uid ?? cloud?.project_uid };
  // Its uid is the object's own, which is new for every Pod.
  const kind = type.replace(/^Kubernetes(?=.)/, '');
  return kubernetesResource({
    kind,
    name,
    namespace: namespace?.replace(/^(namespace: |cluster-wide$)/, '') || undefined,
    cluster: cloud?.account?.uid,
  });
}

function toItems(value: unknown, at: string): ReportItem[] {
  const row = parseInput(Row, value);
  const info = row.finding_info ?? row.finding;
  const rule = row.metadata?.event_code ?? /^prowler-[a-z0-9]+-(\w+)-/.exec(info?.uid ?? '')?.[1];
  if (!rule) throw new Refusal('invalid', 'metadata.event_code: is required');
  const { status_code } = parseInput(z.object({ status_code: anyCase(['pass', ...Object.keys(STATUS_OF).slice(1)]) }), {
    status_code: row.status_code ?? row.status,
  });
  const resource = resourceOf(row);
  const remediation = row.remediation ?? info?.remediation;
  const finding = checkFinding(TOOL, {
    product: resource.provider === 'kubernetes' ? 'kspm' : 'cloud',
    rule,
    title: info?.title ?? rule,
    description: paragraphs(row.status_detail, info?.desc, row.risk_details),
    severity: row.severity ?? 'info',
    resource,
    // Some checks give all their resources one uid.
    part: resource.provider === 'kubernetes' ? undefined : resource.name,
    framework_tags: Object.entries(row.unmapped?.compliance ?? {}).flatMap(([framework, controls = []]) =>
      controls.map((control) => frameworkTag(framework, control)),
    ),
    scanner_tags: row.unmapped?.categories,
    advice: remediation?.desc,
    links: [...(remediation?.references ?? remediation?.kb_articles ?? []), row.unmapped?.related_url],
    suppression:
      /^suppressed$/i.test(row.status ?? '') || STATUS_OF[status_code] === 'skipped'
        ? "On Prowler's mute list."
        : undefined,
  });
  return checkItems(at, STATUS_OF[status_code] ?? 'manual', finding);
}

/** Prowler's OCSF JSON. */
export const prowler: Importer = {
  product: 'cloud',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    (stated && isEmptyList(head)) || hasFields(head, 'finding_info') || hasFields(head, 'finding', 'resources'),
  read: listReader(TOOL, toItems, ({ metadata }) => isObject(metadata) && metadata.event_code),
};
