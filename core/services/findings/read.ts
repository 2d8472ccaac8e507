import type { PipelineStage } from 'mongoose';
import { z } from 'zod';
import { demand, type Actor, type Organisation } from '../../rules/access.js';
import { anyCase, commaList } from '../../rules/input.js';
import { found, Refusal } from '../../rules/refusal.js';
import { STATUSES } from '../../rules/vocabulary.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { findConfig, reachableConfigs } from '../configs.js';
import type { Context } from '../context.js';
import { pageOf, Paging, type Page } from '../paging.js';
import { maskedFor } from '../views.js';
import { dueExpression } from './deadlines.js';
import { FindingFilter, findingQuery, visibleTo } from './filter.js';
import { historyPage } from './history.js';
import { lastSeenExpression } from './last-seen.js';
import { type CommentView, type FindingDetail, type FindingSummary, type HistoryView } from './schemas.js';
import { detail, NOT_IN_SUMMARY, summaries } from './view.js';

const SORTS = ['severity', 'first_seen', 'last_seen', 'title', 'cvss', 'epss', 'due_at'] as const;

export const FindingSearch = FindingFilter.extend({
  ...Paging.shape,
  sort: anyCase(SORTS).default('severity'),
  order: anyCase(['asc', 'desc']).optional().describe('Descending by default, except for title and due_at'),
  cursor: z.string().max(4000).optional().describe("The previous page's `next_cursor`"),
});
export type FindingSearch = z.infer<typeof FindingSearch>;

/** What each order compares. Dates become numbers so that a cursor can carry them. */
async function sortValue(
  { store }: Context,
  org: Organisation,
  sort: Exclude<(typeof SORTS)[number], 'severity'>,
): Promise<object> {
  if (sort === 'title') return { $toLower: '$details.title' };
  if (sort === 'due_at') return dueExpression(org);
  if (sort === 'first_seen') return { $toLong: '$first_seen' };
  if (sort === 'last_seen') return { $toLong: lastSeenExpression(await store.scopes.find({ org: org.id }).lean()) };
  return { $ifNull: [sort === 'epss' ? '$epss' : '$details.cvss', -1] };
}

const Cursor = z.tuple([z.string(), z.union([z.string(), z.number()]), z.string()]);

function readCursor(cursor: string, ordering: string): { value: string | number; id: string } {
  try {
    const [madeFor, value, id] = Cursor.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
    if (madeFor === ordering) return { value, id };
  } catch {
    // Refused below.
  }
  throw new Refusal('invalid', 'cursor: must be a next_cursor from a list with the same sort and order');
}

export async function searchFindings(
  context: Context,
  actor: Actor,
  search: FindingSearch,
): Promise<Page<FindingSummary> & { next_cursor: string | null }> {
  const { sort, order = sort === 'title' || sort === 'due_at' ? 'asc' : 'desc', cursor, limit, offset } = search;
  if (cursor && offset) throw new Refusal('invalid', 'cursor: cannot be combined with offset');
  const query = await findingQuery(context, actor, search);
  const ordering = `${sort} ${order}`;
  const field = sort === 'severity' ? 'rank' : 'sort_value';
  const [direction, beyond] = order === 'asc' ? ([1, '$gt'] as const) : ([-1, '$lt'] as const);
  const stages: PipelineStage[] = [{ $match: query }];
  if (sort !== 'severity') stages.push({ $set: { sort_value: await sortValue(context, actor.org, sort) } });
  if (cursor) {
    const { value, id } = readCursor(cursor, ordering);
    stages.push({ $match: { $or: [{ [field]: { [beyond]: value } }, { [field]: value, _id: { [beyond]: id } }] } });
  }
  stages.push(
    { $sort: { [field]: direction, _id: direction } },
    { $skip: offset },
    { $limit: limit + 1 },
    { $project: NOT_IN_SUMMARY },
  );
  const [records, count] = await Promise.all([
    context.store.findings.aggregate<FindingRecord & { sort_value?: unknown }>(stages),
    context.store.findings.countDocuments(query),
  ]);
  const last = records.length > limit ? records[limit - 1] : undefined;
  return {
    items: await summaries(context, actor, records.slice(0, limit)),
    count,
    has_more: last !== undefined,
    next_cursor: last ? Buffer.from(JSON.stringify([ordering, last[field], last._id])).toString('base64url') : null,
  };
}

export async function loadFinding(context: Context, actor: Actor, id: string): Promise<FindingRecord> {
  demand(actor, 'read');
  return found(
    await context.store.findings
      .findOne({ ...visibleTo(actor), ...(await reachableConfigs(context, actor)), _id: id })
      .lean(),
    'The finding',
  );
}

export async function getFinding(context: Context, actor: Actor, id: string): Promise<FindingDetail> {
  return detail(context, actor, await loadFinding(context, actor, id));
}

export async function getHistory(
  context: Context,
  actor: Actor,
  id: string,
  paging: Paging,
): Promise<Page<HistoryView>> {
  return maskedFor(actor, await historyPage(context, await loadFinding(context, actor, id), paging));
}

export async function getComments(
  context: Context,
  actor: Actor,
  id: string,
  paging: Paging,
): Promise<Page<CommentView>> {
  const { org, _id: finding } = await loadFinding(context, actor, id);
  const comments = context.store.history.find({ org, finding, type: 'comment' }).sort({ at: 1, _id: 1 }).lean();
  return maskedFor(
    actor,
    await pageOf(comments, paging, ({ _id, at, actor: author, note = '' }) => ({
      id: _id,
      at: at.toISOString(),
      author,
      text: note,
    })),
  );
}

export const RetestQuery = Paging.extend({
  status: commaList(anyCase(STATUSES))
    .default(['resolved'])
    .describe('By default, those that someone says are resolved'),
});

/** What an agent should try again, with all it needs to do so. Only the agent format can answer with a verdict. */
export async function dueRetests(
  context: Context,
  actor: Actor,
  configName: string,
  query: z.infer<typeof RetestQuery>,
): Promise<Page<FindingDetail>> {
  demand(actor, 'read');
  const config = found(await findConfig(context, actor, configName), 'The config');
  const filter = {
    ...visibleTo(actor),
    config: config._id,
    tool: 'fixpoint',
    'standing.status': { $in: query.status },
  };
  const due = context.store.findings.find(filter).sort({ rank: -1, _id: -1 }).lean();
  const page = await pageOf(due, query, (finding) => detail(context, actor, finding));
  return { ...page, items: await Promise.all(page.items) };
}
