import { z } from 'zod';
import { demand, type Actor } from '../../rules/access.js';
import { anyCase, commaList } from '../../rules/input.js';
import { found } from '../../rules/refusal.js';
import { STATUSES } from '../../rules/vocabulary.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { findConfig, reachableConfigs } from '../configs.js';
import type { Context } from '../context.js';
import { pageOf, Paging, type Page } from '../paging.js';
import { maskedFor } from '../views.js';
import { visibleTo } from './filter.js';
import { historyPage } from './history.js';
import { type CommentView, type FindingDetail, type HistoryView } from './schemas.js';
import { detail } from './view.js';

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
