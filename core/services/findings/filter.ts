import type { QueryFilter } from 'mongoose';
import { z } from 'zod';
import { demand, demandProduct, type Actor } from '../../rules/access.js';
import { anyCase, commaList, Flag, numeric } from '../../rules/input.js';
import { exactly, slug } from '../../rules/text.js';
import { PRODUCTS, rankOf, SEVERITIES, stateOf, STATES, STATUSES, type Status } from '../../rules/vocabulary.js';
import { holdingAllWords } from '../../store/mirror/words.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { configIds } from '../configs.js';
import type { Context } from '../context.js';
import { scopesOfScans } from '../scans/scopes.js';
import { matchingTargets } from '../targets.js';
import { breachedFilter, overdueFilter } from './deadlines.js';

const Words = commaList(z.string().max(500));
const LowerWords = commaList(z.string().max(500).toLowerCase());

export const FindingFilter = z.strictObject({
  config: Words.optional(),
  product: commaList(anyCase(PRODUCTS)).optional(),
  finding_type: LowerWords.optional(),
  severity: commaList(anyCase(SEVERITIES)).optional(),
  status: commaList(anyCase(STATUSES)).optional(),
  state: commaList(anyCase(STATES)).optional(),
  category: Words.optional(),
  target: Words.optional().describe("A target's name, tag, origin, host or id. `none` finds those without one"),
  tag: LowerWords.optional(),
  assignee: Words.optional().describe('`none` finds the unassigned, and `me` those of whoever is signed in'),
  tool: LowerWords.optional(),
  first_scan: Words.optional().describe('The id of the scan that first reported them'),
  regressed_in: Words.optional().describe('The id of the scan that last reopened them as regressions'),
  reopened_in: Words.optional().describe('The id of the scan that last ended their mute or acceptance'),
  closed_by: Words.optional().describe('The id of the scan or re-test that proved them fixed'),
  scan: Words.optional().describe('The id of a scan, for the findings of its subjects'),
  acceptance: Words.optional().describe('The id of the acceptance that holds them, or held them until it ended'),
  overdue: Flag.optional(),
  sla_breached: Flag.optional(),
  has_ticket: Flag.optional(),
  suspected_injection: Flag.optional(),
  search: z.string().max(500).optional().describe('Words of the title, URL or payload, in any order and letter case'),
  provider: Words.optional(),
  account: Words.optional(),
  region: Words.optional(),
  resource_type: Words.optional(),
  repository: Words.optional(),
  namespace: Words.optional(),
  kev_only: Flag.optional(),
  min_epss: numeric(z.number().min(0).max(1)).optional(),
  include_archived: Flag.optional().describe('Also findings of archived configs. Naming a config has the same effect'),
});
export type FindingFilter = z.infer<typeof FindingFilter>;

export const RESOURCE_FIELDS = {
  provider: 'details.resource.provider',
  account: 'details.resource.account',
  region: 'details.resource.region',
  resource_type: 'details.resource.type',
  repository: 'details.resource.repository',
  namespace: 'details.resource.namespace',
} as const;

export function wantedStatuses({ status, state }: FindingFilter): Status[] {
  if (!status && !state) return STATUSES.filter((candidate) => stateOf(candidate) !== 'MUTED');
  return (status ?? STATUSES).filter((candidate) => !state || state.includes(stateOf(candidate)));
}

async function targets(context: Context, org: string, words: string[]): Promise<(string | null)[]> {
  const ids = await matchingTargets(context, org, words);
  return words.some((word) => /^none$/i.test(word)) ? [...ids, null] : ids;
}

function assignees(actor: Actor, words: string[]): (RegExp | null)[] {
  return words.map((word) => (/^none$/i.test(word) ? null : exactly(/^me$/i.test(word) ? actor.name : word)));
}

/** By a connection's project or name. A config without one stands for its repository. */
async function configsOfRepositories({ store }: Context, org: string, names: string[]): Promise<string[]> {
  const $in = names.map(exactly);
  const connections = await store.connections.distinct('_id', { org, $or: [{ project: { $in } }, { name: { $in } }] });
  return store.configs.distinct('_id', { org, $or: [{ repository: { $in: connections } }, { name: { $in } }] });
}

function where(wanted: boolean | undefined, condition: object): object[] {
  if (wanted === undefined) return [];
  return [wanted ? condition : { $nor: [condition] }];
}

/** Findings of a product that the organisation no longer has stay stored, and out of sight. */
export function visibleTo(actor: Pick<Actor, 'org'>): QueryFilter<FindingRecord> {
  return { org: actor.org.id, 'details.product': { $in: actor.org.products } };
}

export async function findingQuery(
  context: Context,
  actor: Actor,
  filter: FindingFilter,
): Promise<QueryFilter<FindingRecord>> {
  demand(actor, 'read');
  for (const product of filter.product ?? []) demandProduct(actor, product);
  const org = actor.org.id;
  const anyOf: Record<string, unknown[] | undefined> = {
    'details.product': filter.product,
    'standing.status': wantedStatuses(filter),
    rank: filter.severity?.map(rankOf),
    config: filter.config && (await configIds(context, org, filter.config)),
    target: filter.target && (await targets(context, org, filter.target)),
    'details.finding_type': filter.finding_type,
    'details.category': filter.category?.map(slug),
    tags: filter.tag,
    tool: filter.tool,
    first_scan: filter.first_scan,
    regressed_in: filter.regressed_in,
    reopened_in: filter.reopened_in,
    'standing.closure.id': filter.closed_by,
    scope: filter.scan && (await scopesOfScans(context, org, filter.scan)),
    'standing.acceptance': filter.acceptance,
    assignee: filter.assignee && assignees(actor, filter.assignee),
  };
  for (const [name, field] of Object.entries(RESOURCE_FIELDS)) {
    anyOf[field] = filter[name as keyof typeof RESOURCE_FIELDS]?.map(exactly);
  }
  // Few reports name their repository, so a config's own counts too.
  const inRepository = filter.repository && {
    $or: [
      { [RESOURCE_FIELDS.repository]: { $in: anyOf[RESOURCE_FIELDS.repository] } },
      { config: { $in: await configsOfRepositories(context, org, filter.repository) } },
    ],
  };
  anyOf[RESOURCE_FIELDS.repository] = undefined;
  const query: Record<string, unknown> = visibleTo(actor);
  for (const [field, values] of Object.entries(anyOf)) if (values) query[field] = { $in: values };
  if (!filter.config && !filter.acceptance && !filter.include_archived) {
    const archived = await context.store.configs.distinct('_id', { org, archived: true });
    if (archived.length > 0) query.config = { $nin: archived };
  }
  if (filter.search?.trim()) query.search = holdingAllWords(filter.search);
  if (filter.kev_only) query.kev = true;
  if (filter.min_epss) query.epss = { $gte: filter.min_epss };
  if (filter.has_ticket !== undefined) query['tickets.0'] = { $exists: filter.has_ticket };
  const now = new Date();
  const conditions = [
    ...(inRepository ? [inRepository] : []),
    ...where(filter.suspected_injection, { suspected_injection: true }),
    ...where(filter.overdue, overdueFilter(actor.org, now)),
    ...where(filter.sla_breached, breachedFilter(actor.org, now)),
  ];
  if (conditions.length > 0) query.$and = conditions;
  return query;
}
