import { z } from 'zod';
import type { Actor } from '../../rules/access.js';
import { anyCase } from '../../rules/input.js';
import {
  SEVERITIES,
  severityAt,
  stateOf,
  STATES,
  STATUSES,
  STATUSES_OF,
  type Severity,
  type Status,
} from '../../rules/vocabulary.js';
import type { Context } from '../context.js';
import { Paging, type Page } from '../paging.js';
import { maskedFor } from '../views.js';
import { FindingFilter, findingQuery, RESOURCE_FIELDS } from './filter.js';

const GROUP_VALUES = {
  severity: { $arrayElemAt: [SEVERITIES, '$rank'] },
  status: '$standing.status',
  state: { $arrayElemAt: [STATUSES.map(stateOf), { $indexOfArray: [STATUSES, '$standing.status'] }] },
  category: '$details.category',
  target: '$target',
  config: '$config',
  product: '$details.product',
  finding_type: '$details.finding_type',
  tool: '$tool',
  assignee: '$assignee',
  cwe: '$details.cwe',
  resource: '$details.resource.name',
  ...(Object.fromEntries(Object.entries(RESOURCE_FIELDS).map(([name, field]) => [name, `$${field}`])) as Record<
    keyof typeof RESOURCE_FIELDS,
    string
  >),
};
type Grouping = keyof typeof GROUP_VALUES;
export const GROUPINGS = Object.keys(GROUP_VALUES) as [Grouping, ...Grouping[]];

const BySeverity = z.record(z.enum(SEVERITIES), z.int());
type BySeverity = Record<Severity, number>;

export const GroupQuery = FindingFilter.extend({ ...Paging.shape, group_by: anyCase(GROUPINGS) });
export const GroupView = z.object({ key: z.string().nullable(), count: z.int(), by_severity: BySeverity });
type GroupView = z.infer<typeof GroupView>;

export const TotalsView = z.object({
  total: z.int(),
  affected_resources: z.int(),
  by_severity: BySeverity,
  open_by_severity: BySeverity.describe('Only those in the state NEW'),
  by_state: z.record(z.enum(STATES), z.int()),
});

function sum(rows: { count: number }[]): number {
  return rows.reduce((total, { count }) => total + count, 0);
}

function bySeverity(rows: { rank: number; count: number }[]): BySeverity {
  const counts = SEVERITIES.toReversed().map((severity) => [
    severity,
    sum(rows.filter(({ rank }) => severityAt(rank) === severity)),
  ]);
  return Object.fromEntries(counts) as BySeverity;
}

async function namesOf(
  { store }: Context,
  org: string,
  grouping: Grouping,
  ids: string[],
): Promise<Map<string, string>> {
  const filter = { org, _id: { $in: ids } };
  const named = [
    ...(grouping === 'target' ? await store.targets.find(filter).lean() : []),
    ...(grouping === 'config' ? await store.configs.find(filter).lean() : []),
  ];
  return new Map(named.map(({ _id, name }) => [_id, name]));
}

/** Largest group first, or highest first for severity. Filter the list by a group's key to get its findings. */
export async function groupFindings(
  context: Context,
  actor: Actor,
  query: z.infer<typeof GroupQuery>,
): Promise<Page<GroupView>> {
  const { group_by: grouping, limit, offset } = query;
  const [result] = await context.store.findings.aggregate<{
    groups: { _id: string | null; count: number; ranks: { rank: number; count: number }[] }[];
    total: { count: number }[];
  }>([
    { $match: await findingQuery(context, actor, query) },
    { $group: { _id: { key: GROUP_VALUES[grouping], rank: '$rank' }, count: { $sum: 1 } } },
    {
      $group: { _id: '$_id.key', count: { $sum: '$count' }, ranks: { $push: { rank: '$_id.rank', count: '$count' } } },
    },
    {
      $facet: {
        groups: [
          { $sort: grouping === 'severity' ? { 'ranks.rank': -1 } : { count: -1, _id: 1 } },
          { $skip: offset },
          { $limit: limit },
        ],
        total: [{ $count: 'count' }],
      },
    },
  ]);
  const { groups = [], total = [] } = result ?? {};
  const names = await namesOf(
    context,
    actor.org.id,
    grouping,
    groups.flatMap(({ _id }) => _id ?? []),
  );
  const items = groups.map(({ _id, count, ranks }) => ({
    key: names.get(_id ?? '') ?? _id,
    count,
    by_severity: bySeverity(ranks),
  }));
  return { items: maskedFor(actor, items), count: sum(total), has_more: offset + items.length < sum(total) };
}

export async function findingTotals(
  context: Context,
  actor: Actor,
  filter: FindingFilter,
): Promise<z.infer<typeof TotalsView>> {
  const match = { $match: await findingQuery(context, actor, filter) };
  const [cells, resources] = await Promise.all([
    context.store.findings.aggregate<{ _id: { rank: number; status: Status }; count: number }>([
      match,
      { $group: { _id: { rank: '$rank', status: '$standing.status' }, count: { $sum: 1 } } },
    ]),
    context.store.findings.aggregate<{ count: number }>([
      match,
      {
        $group: {
          _id: [{ $ifNull: ['$details.resource.uid', '$details.resource.name'] }, '$details.resource.repository'],
        },
      },
      { $count: 'count' },
    ]),
  ]);
  const rows = cells.map(({ _id, count }) => ({ ..._id, count }));
  const within = (statuses: readonly Status[]): typeof rows => rows.filter(({ status }) => statuses.includes(status));
  return {
    total: sum(rows),
    affected_resources: sum(resources),
    by_severity: bySeverity(rows),
    open_by_severity: bySeverity(within(STATUSES_OF.NEW)),
    by_state: Object.fromEntries(STATES.map((state) => [state, sum(within(STATUSES_OF[state]))])) as z.infer<
      typeof TotalsView
    >['by_state'],
  };
}
