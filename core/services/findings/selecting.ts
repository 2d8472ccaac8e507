import { journal } from '../../store/journal.js';
import { matchingRows } from '../../store/mirror/match.js';
import { Mirrors, type Warn } from '../../store/mirror/mirrors.js';
import { Selection } from '../../store/mirror/selection.js';
import { soughtWords } from '../../store/mirror/words.js';
import { transaction } from '../../store/store.js';
import type { Context } from '../context.js';

/** From now on this context lists and counts findings from memory. Worth it only where many requests come. */
export function keepMirrors(context: Context, budgetBytes: number, warn?: Warn): Mirrors {
  return (context.mirrors = new Mirrors(budgetBytes, warn));
}

/** Answers from the mirror's selection for a `findingQuery`. Gives nothing if MongoDB has to be asked instead. */
export async function fromMirror<T>(
  { mirrors, store }: Context,
  query: Record<string, unknown>,
  answer: (selection: Selection) => T,
): Promise<T | undefined> {
  const table = await mirrors?.current(store, query.org as string);
  if (!table) return undefined;
  await table.search?.prepare(soughtWords(query) ?? [], table.allRows);
  const rows = matchingRows(table, query);
  return rows && answer(new Selection(table, rows));
}

/** Makes every process read the organisation's findings anew. Needed only after they were changed by hand in MongoDB. */
export async function resetMirrors({ store }: Context, org: string): Promise<void> {
  await transaction(store, (session) => journal(store, org, { findings: [], history: [], everything: true }, session));
}
