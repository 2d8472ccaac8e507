import type { PipelineStage } from 'mongoose';
import { z } from 'zod';
import type { Actor } from '../../rules/access.js';
import { anyCase } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import type { Position } from '../../store/mirror/ordering.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { native } from '../../store/store.js';
import type { Context } from '../context.js';
import { Paging, type Page } from '../paging.js';
import { FindingFilter, findingQuery } from './filter.js';
import { cursorAt, readCursor, SORTS, sortValue, type SortValue } from './ordering.js';
import type { FindingSummary } from './schemas.js';
import { fromMirror } from './selecting.js';
import { NOT_IN_SUMMARY, summaries } from './view.js';

export const FindingSearch = FindingFilter.extend({
  ...Paging.shape,
  sort: anyCase(SORTS).default('severity'),
  order: anyCase(['asc', 'desc']).optional().describe('Descending by default, except for title and due_at'),
  cursor: z.string().max(4000).optional().describe("The previous page's `next_cursor`"),
});
export type FindingSearch = z.infer<typeof FindingSearch>;

type Query = Record<string, unknown>;

interface Ordering extends Pick<SortValue, 'expression'> {
  direction: 1 | -1;
  after?: Position;
}

interface Located {
  count: number;
  /** One more than the page holds, if there are more. */
  positions: Position[];
}

function orderStages(query: Query, { expression, direction, after }: Ordering): PipelineStage[] {
  const [field, beyond] = [expression ? 'value' : 'rank', direction > 0 ? '$gt' : '$lt'];
  const stages: PipelineStage[] = [{ $match: query }];
  if (expression) stages.push({ $project: { value: expression } });
  if (after) {
    const { value, id } = after;
    stages.push({ $match: { $or: [{ [field]: { [beyond]: value } }, { [field]: value, _id: { [beyond]: id } }] } });
  }
  return [...stages, { $sort: { [field]: direction, _id: direction } }];
}

async function locateInDatabase(
  { store }: Context,
  query: Query,
  ordering: Ordering,
  { offset, limit }: Paging,
): Promise<Located> {
  const stages = [
    ...orderStages(query, ordering),
    { $skip: offset },
    { $limit: limit + 1 },
    { $project: { _id: 0, id: '$_id', value: ordering.expression ? 1 : '$rank' } },
  ];
  const [positions, count] = await Promise.all([
    store.findings.aggregate<Position>(stages),
    store.findings.countDocuments(query),
  ]);
  return { positions, count };
}

export async function countMatching(context: Context, query: Query): Promise<number> {
  return (await fromMirror(context, query, ({ count }) => count)) ?? context.store.findings.countDocuments(query);
}

/** In the order of `ids`, without any that has just stopped matching the query. */
export async function fetchListed({ store }: Context, query: Query, ids: string[]): Promise<FindingRecord[]> {
  if (ids.length === 0) return [];
  const records = await native(store.findings)
    .find({ ...query, _id: { $in: ids } }, { projection: NOT_IN_SUMMARY, hint: '_id_', batchSize: ids.length + 1 })
    .toArray();
  const byId = new Map(records.map((record) => [record._id, record]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

/** The order that a search asks for, with its default direction. */
function orderOf({ sort, order }: Pick<FindingSearch, 'sort' | 'order'>): 'asc' | 'desc' {
  return order ?? (sort === 'title' || sort === 'due_at' ? 'asc' : 'desc');
}

/** The ids of all matching findings, in the list's order. */
export async function orderedIds(
  context: Context,
  actor: Actor,
  search: FindingFilter & Pick<FindingSearch, 'sort' | 'order'>,
): Promise<string[]> {
  const query = await findingQuery(context, actor, search);
  const { expression } = await sortValue(context, actor.org, search.sort);
  const stages = [
    ...orderStages(query, { expression, direction: orderOf(search) === 'asc' ? 1 : -1 }),
    { $project: { _id: 1 } },
  ];
  const ids: string[] = [];
  for await (const { _id } of native(context.store.findings).aggregate<{ _id: string }>(stages, { batchSize: 5000 }))
    ids.push(_id);
  return ids;
}

export async function searchFindings(
  context: Context,
  actor: Actor,
  search: FindingSearch,
): Promise<Page<FindingSummary> & { next_cursor: string | null }> {
  const { sort, cursor, limit, offset } = search;
  if (cursor && offset) throw new Refusal('invalid', 'cursor: cannot be combined with offset');
  const query = await findingQuery(context, actor, search);
  const { expression, key } = await sortValue(context, actor.org, sort);
  const order = orderOf(search);
  const [direction, after] = [order === 'asc' ? 1 : -1, cursor ? readCursor(cursor, sort, order) : undefined] as const;
  const { count, positions } =
    (await fromMirror(context, query, (selection) => ({
      count: selection.count,
      positions: selection.slice({ key: key(selection.table), direction, after, from: offset, to: offset + limit + 1 }),
    }))) ?? (await locateInDatabase(context, query, { expression, direction, after }, search));
  const last = positions.length > limit ? positions[limit - 1] : undefined;
  const ids = positions.slice(0, limit).map(({ id }) => id);
  return {
    items: await summaries(context, actor, await fetchListed(context, query, ids)),
    count,
    has_more: last !== undefined,
    next_cursor: last ? cursorAt(last, sort, order) : null,
  };
}
