import { z } from 'zod';
import { type Actor, demand } from '../rules/access.js';
import type { CheckStatus, Resource } from '../rules/finding.js';
import { familyOf, isOfFamily, splitTag } from '../rules/frameworks.js';
import { groupBy } from '../rules/identity/pairing.js';
import { Name } from '../rules/input.js';
import { Refusal } from '../rules/refusal.js';
import { literalPattern, unique } from '../rules/text.js';
import { rankOf, SEVERITIES, severityAt, stateOf } from '../rules/vocabulary.js';
import { native } from '../store/store.js';
import type { Context } from './context.js';
import { pageSchema, Paging, slicedPage } from './paging.js';
import { anyOf } from './text-filters.js';

const FINDINGS_NAMED = 20;
const NO_RATE =
  'No rate can be given, because no passing result is imported. Import a report that keeps its passing checks, such as that of Prowler or kube-bench.';

export const ComplianceQuery = Paging.extend({
  framework: Name.describe('Such as CIS, PCI, HIPAA or SOC2. A version is ignored'),
  provider: Name.optional().describe('Such as aws, gcp, azure or kubernetes'),
});

const Rate = z.object({
  total: z.int().describe('passed + failed'),
  passed: z.int(),
  failed: z.int(),
  manual: z.int().describe('Left to a person, and not in the total'),
  skipped: z.int().describe('Turned off in the scanner, and not in the total'),
  pass_rate: z.number().nullable().describe('In percent. Null without any passing result'),
});
type Rate = z.infer<typeof Rate>;

const Control = z.object({
  framework: z.string(),
  control: z.string(),
  title: z.string().describe('Of its worst failing check'),
  severity: z.enum(SEVERITIES),
  passed: z.int(),
  failed: z.int(),
  finding_ids: z.array(z.string()),
});

export const ComplianceSummary = Rate.extend({
  framework: z.string(),
  note: z.string().nullable(),
  by_provider: z.array(Rate.extend({ provider: z.string().nullable() })),
  by_version: z.array(Rate.extend({ framework: z.string() })),
  failing_controls: pageSchema(Control).describe('The most severe first'),
});

/** One check on one resource, or a finding that no check stands behind. */
interface Result {
  status: CheckStatus;
  also?: Partial<Record<CheckStatus, number>>;
  title: string;
  rank: number;
  provider?: string;
  tags: string[];
  findings: string[];
}

async function inForce({ store }: Context, { org }: Actor): Promise<{ checks: object; findings: object }> {
  const own = { org: org.id, config: { $in: await store.configs.distinct('_id', { org: org.id, archived: false }) } };
  return {
    checks: { ...own, product: { $in: org.products } },
    findings: { ...own, 'details.product': { $in: org.products } },
  };
}

/** The frameworks as tags name them, versions included. */
async function frameworksWithData(context: Context, actor: Actor): Promise<string[]> {
  const filters = await inForce(context, actor);
  const names = (field: string): [{ $unwind: string }, { $group: { _id: object } }] => [
    { $unwind: field },
    { $group: { _id: { $first: { $split: [field, ':'] } } } },
  ];
  const groups = await Promise.all([
    context.store.checks.aggregate<{ _id: string }>([{ $match: filters.checks }, ...names('$framework_tags')]),
    context.store.findings.aggregate<{ _id: string }>([
      { $match: { ...filters.findings, 'details.framework_tags.0': { $exists: true } } },
      ...names('$details.framework_tags'),
    ]),
  ]);
  return unique(groups.flat().map(({ _id }) => _id)).sort();
}

export async function listFrameworks(
  context: Context,
  actor: Actor,
): Promise<{ framework: string; versions: string[] }[]> {
  demand(actor, 'read');
  const names = await frameworksWithData(context, actor);
  return unique(names.map(familyOf))
    .sort()
    .map((framework) => ({ framework, versions: names.filter((name) => familyOf(name) === framework) }));
}

async function resultsFor(
  context: Context,
  actor: Actor,
  frameworks: string[],
  provider: string | undefined,
): Promise<Result[]> {
  const { checks, findings, scopes } = context.store;
  const filters = await inForce(context, actor);
  const tagged = { $in: frameworks.map((name) => new RegExp(`^${literalPattern(name)}(:|$)`)) };
  const providers = provider ? [/^k8s$/i.test(provider) ? 'kubernetes' : provider] : undefined;
  const own = (tags: string[] = []): string[] => tags.filter((tag) => frameworks.includes(splitTag(tag).framework));
  const label = (scope: string, rule: string | undefined, { uid, name, file, account, region }: Resource): string =>
    [scope, rule, account, region, uid, name, file].join('\0');
  const seenAt = new Map(
    (await scopes.find({ org: actor.org.id }).lean()).map(({ _id, seen_at }) => [_id, seen_at?.getTime() ?? 0]),
  );

  const results = new Map<string, Result & { at: number }>();
  const byLabel = new Map<string, Result>();
  for await (const { _id, key, scope, rule, title, status, also, severity, resource, framework_tags } of native(
    checks,
  ).find({
    ...filters.checks,
    framework_tags: tagged,
    ...anyOf('resource.provider', providers),
  })) {
    const result = {
      status,
      also,
      title,
      rank: rankOf(severity),
      provider: resource.provider,
      tags: own(framework_tags),
      findings: [],
      at: seenAt.get(scope) ?? 0,
    };
    // Two configs may scan one account. Without an account, equal names in two configs are different things.
    const identity = resource.account ? `${key} ${resource.account}` : _id;
    if (result.at >= (results.get(identity)?.at ?? 0)) results.set(identity, result);
    if (byLabel.get(label(scope, rule, resource))?.status !== 'fail') byLabel.set(label(scope, rule, resource), result);
  }
  const projection = {
    scope: 1,
    rank: 1,
    'standing.status': 1,
    'details.title': 1,
    'details.rule_id': 1,
    'details.resource': 1,
    'details.framework_tags': 1,
  };
  for await (const { _id, scope, rank, standing, details } of native(findings).find(
    {
      ...filters.findings,
      'details.framework_tags': tagged,
      'standing.status': { $ne: 'fixed' },
      ...anyOf('details.resource.provider', providers),
    },
    { projection },
  )) {
    const check = byLabel.get(label(scope, details.rule_id, details.resource));
    if (check) check.findings.push(_id);
    else if (['NEW', 'ACCEPTED'].includes(stateOf(standing.status)))
      results.set(_id, {
        status: 'fail',
        title: details.title,
        rank,
        provider: details.resource.provider,
        tags: own(details.framework_tags),
        findings: [_id],
        at: 0,
      });
  }
  return [...results.values()];
}

function rateOf(results: Result[]): Rate {
  const count = (wanted: CheckStatus): number =>
    results.reduce((sum, { status, also }) => sum + Number(status === wanted) + (also?.[wanted] ?? 0), 0);
  const [passed, failed] = [count('pass'), count('fail')];
  // Rounded down, so that 100 means that nothing fails.
  return {
    total: passed + failed,
    passed,
    failed,
    manual: count('manual'),
    skipped: count('skipped'),
    pass_rate: passed > 0 ? Math.floor((1000 * passed) / (passed + failed)) / 10 : null,
  };
}

function failingControls(results: Result[]): z.infer<typeof Control>[] {
  const controls = [...groupBy(results, ({ tags }) => tags)].flatMap(([tag, own]) => {
    const failing = own.filter(({ status }) => status === 'fail').sort((a, b) => b.rank - a.rank);
    const [worst] = failing;
    const finding_ids = failing.flatMap(({ findings }) => findings).slice(0, FINDINGS_NAMED);
    return worst
      ? {
          ...splitTag(tag),
          title: worst.title,
          severity: severityAt(worst.rank),
          passed: rateOf(own).passed,
          failed: rateOf(own).failed,
          finding_ids,
        }
      : [];
  });
  return controls.sort(
    (a, b) =>
      rankOf(b.severity) - rankOf(a.severity) ||
      b.failed - a.failed ||
      `${a.framework} ${a.control}`.localeCompare(`${b.framework} ${b.control}`, 'en', { numeric: true }),
  );
}

/** Each result counts once, however many controls and versions it belongs to. Triage does not make a failed check pass. */
export async function complianceSummary(
  context: Context,
  actor: Actor,
  { framework, provider, limit, offset }: z.infer<typeof ComplianceQuery>,
): Promise<z.infer<typeof ComplianceSummary>> {
  demand(actor, 'read');
  const known = await frameworksWithData(context, actor);
  const frameworks = known.filter((name) => isOfFamily(name, framework));
  if (frameworks.length === 0) {
    throw new Refusal(
      'not_found',
      `framework: has no data. ${known.length > 0 ? `These have: ${unique(known.map(familyOf)).sort().slice(0, 60).join(', ')}.` : 'No report with framework tags is imported.'}`,
    );
  }
  const results = await resultsFor(context, actor, frameworks, provider);
  if (provider && results.length === 0) {
    const providers = unique(
      (await resultsFor(context, actor, frameworks, undefined)).flatMap((result) => result.provider ?? []),
    );
    throw new Refusal(
      'not_found',
      `provider: has no results for this framework. These have: ${providers.sort().slice(0, 20).join(', ') || 'none'}.`,
    );
  }
  const [rate, controls] = [rateOf(results), failingControls(results)];
  const split = (labelsOf: (result: Result) => string[]): [string, Rate][] =>
    [...groupBy(results, labelsOf)].sort(([a], [b]) => a.localeCompare(b)).map(([name, own]) => [name, rateOf(own)]);
  return {
    framework: familyOf(framework),
    ...rate,
    note: rate.pass_rate === null ? NO_RATE : null,
    by_provider: split((result) => [result.provider ?? '']).map(([name, own]) => ({ provider: name || null, ...own })),
    by_version: split(({ tags }) => unique(tags.map((tag) => splitTag(tag).framework))).map(([name, own]) => ({
      framework: name,
      ...own,
    })),
    failing_controls: slicedPage(controls, { limit, offset }),
  };
}
