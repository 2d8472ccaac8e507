import { z } from 'zod';
import type { Organisation } from '../../rules/access.js';
import { Refusal } from '../../rules/refusal.js';
import type { Position, SortKey } from '../../store/mirror/ordering.js';
import type { FindingTable } from '../../store/mirror/table.js';
import type { Context } from '../context.js';
import { dueExpression, dueKey } from './deadlines.js';
import { lastSeenExpression, lastSeenKey } from './last-seen.js';

export const SORTS = ['severity', 'first_seen', 'last_seen', 'title', 'cvss', 'epss', 'due_at'] as const;
type Sort = (typeof SORTS)[number];

/** What an order compares, in MongoDB and in a mirror. Dates become numbers so that a cursor can carry them. */
export interface SortValue {
  /** Absent for the rank, which is stored and indexed. */
  expression?: object;
  key: (table: FindingTable) => SortKey;
}

export async function sortValue({ store }: Context, org: Organisation, sort: Sort): Promise<SortValue> {
  switch (sort) {
    case 'severity':
      return { key: ({ columns }) => columns.rank.asNumbers(Number) };
    case 'title':
      return { expression: { $toLower: '$details.title' }, key: ({ title }) => title };
    case 'due_at':
      return { expression: dueExpression(org), key: (table) => dueKey(table, org) };
    case 'first_seen':
      return { expression: { $toLong: '$first_seen' }, key: ({ columns }) => columns.first_seen.asNumbers(Number) };
    case 'last_seen': {
      const scopes = await store.scopes.find({ org: org.id }, 'seen_at').lean();
      return { expression: { $toLong: lastSeenExpression(scopes) }, key: (table) => lastSeenKey(table, scopes) };
    }
    default: {
      const field = sort === 'epss' ? 'epss' : 'details.cvss';
      return {
        expression: { $ifNull: [`$${field}`, -1] },
        key: ({ columns }) => columns[field].asNumbers((value) => Number(value ?? -1)),
      };
    }
  }
}

const Cursor = z.tuple([z.string(), z.union([z.string(), z.number()]), z.string()]);

export function cursorAt({ value, id }: Position, sort: Sort, order: string): string {
  return Buffer.from(JSON.stringify([`${sort} ${order}`, value, id])).toString('base64url');
}

export function readCursor(cursor: string, sort: Sort, order: string): Position {
  try {
    const [madeFor, value, id] = Cursor.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
    if (madeFor === `${sort} ${order}` && (typeof value === 'string') === (sort === 'title')) return { value, id };
  } catch {
    // Refused below.
  }
  throw new Refusal('invalid', 'cursor: must be a next_cursor from a list with the same sort and order');
}
