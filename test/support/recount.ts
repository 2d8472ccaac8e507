import { isDeepStrictEqual } from 'node:util';
import { systemActor } from '../../core/rules/access.js';
import { maskSecrets } from '../../core/rules/secrets.js';
import { mapStrings } from '../../core/rules/text.js';
import { STATES } from '../../core/rules/vocabulary.js';
import { findingTotals, groupFindings, GroupQuery } from '../../core/services/findings/counts.js';
import { FindingFilter } from '../../core/services/findings/filter.js';
import { FindingSearch, searchFindings } from '../../core/services/findings/search.js';
import { findingTrend, TrendQuery } from '../../core/services/findings/trend.js';

const EVERY_FINDING = { state: STATES.join(), include_archived: 'true' };

/**
 * Compares what an API process answers from its mirror with MongoDB's own count, while nothing is being changed.
 * `ask` gets a path under /api/v1 from that process as JSON. Returns the paths whose answers differ.
 */
export async function differencesFromRecount(context, org, ask) {
  const withoutMirrors = { ...context, mirrors: undefined };
  const actor = systemActor(org, 'fixpoint');
  const differing = [];
  const compare = async (route, query, recount) => {
    const path = `/findings${route}?${new URLSearchParams(query).toString()}`;
    const answers = [JSON.parse(JSON.stringify(await recount)), await ask(path)];
    const [expected, actual] = mapStrings(answers, maskSecrets);
    if (!isDeepStrictEqual(expected, actual)) differing.push(path);
  };
  await compare('/summary', EVERY_FINDING, findingTotals(withoutMirrors, actor, FindingFilter.parse(EVERY_FINDING)));
  for (const group_by of ['status', 'config', 'target', 'category', 'assignee']) {
    const query = { ...EVERY_FINDING, group_by, limit: '500' };
    await compare('/groups', query, groupFindings(withoutMirrors, actor, GroupQuery.parse(query)));
  }
  const [page, year] = [{ ...EVERY_FINDING, sort: 'last_seen', limit: '500' }, { days: '365' }];
  await compare('', page, searchFindings(withoutMirrors, actor, FindingSearch.parse(page)));
  await compare('/trend', year, findingTrend(withoutMirrors, actor, TrendQuery.parse(year)));
  return differing;
}
