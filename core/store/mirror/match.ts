import { without, type Bits } from './bits.js';
import type { Value, ValueColumn } from './columns.js';
import type { FindingTable } from './table.js';
import { soughtWords } from './words.js';

// Runs the part of MongoDB's query language that finding filters use, so that a filter is written only once.

type Query = Record<string, unknown>;
type Test = (value: Value) => boolean;

class Unsupported extends Error {}

function plain(operand: unknown): unknown {
  return operand instanceof Date ? operand.getTime() : operand;
}

function anyOf(operands: unknown[]): Test {
  const exact = new Set(operands.map(plain));
  // MongoDB folds case by Unicode, and lets `$` match before a last line break.
  const patterns = operands.flatMap((operand) =>
    operand instanceof RegExp ? new RegExp(operand.source.replace(/\$$/, '\\n?$'), `${operand.flags}u`) : [],
  );
  const isAmong: Test = (value) =>
    exact.has(value) || (typeof value === 'string' && patterns.some((pattern) => pattern.test(value)));
  return (value) => (Array.isArray(value) ? value.some(isAmong) : isAmong(value));
}

function operatorTest(operator: string, operand: unknown): Test {
  const bound = plain(operand) as number;
  switch (operator) {
    case '$in':
      return anyOf(operand as unknown[]);
    case '$nin': {
      const isAmong = anyOf(operand as unknown[]);
      return (value) => !isAmong(value);
    }
    case '$exists':
      return (value) => (value !== null) === operand;
    case '$lt':
      return (value) => typeof value === 'number' && value < bound;
    case '$gte':
      return (value) => typeof value === 'number' && value >= bound;
    default:
      throw new Unsupported();
  }
}

function testFor(condition: unknown): Test {
  if (typeof plain(condition) !== 'object' || condition === null || condition instanceof RegExp)
    return anyOf([condition]);
  const tests = Object.entries(condition as Query).map(([operator, operand]) => operatorTest(operator, operand));
  return (value) => tests.every((test) => test(value));
}

function narrow(table: FindingTable, query: Query, within: Bits): Bits {
  const neither = (branches: unknown, rows: Bits): Bits =>
    (branches as Query[]).reduce((rest, branch) => without(rest, narrow(table, branch, rest)), rows);
  return Object.entries(query).reduce((rows, [field, condition]) => {
    if (field === '$and') return (condition as Query[]).reduce((rest, part) => narrow(table, part, rest), rows);
    if (field === '$nor') return neither(condition, rows);
    if (field === '$or') return without(rows, neither(condition, rows));
    const column = (table.columns as Partial<Record<string, ValueColumn>>)[field];
    if (!column) throw new Unsupported();
    return column.select(testFor(condition), rows);
  }, within);
}

/** The rows that match a query on this table's organisation, or nothing if only MongoDB can tell. */
export function matchingRows(table: FindingTable, query: Query): Bits | undefined {
  const { org, search, ...conditions } = query;
  const words = soughtWords(query);
  try {
    const rows = narrow(table, conditions, table.allRows);
    if (search === undefined) return rows;
    return words && table.search?.select(words, rows);
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}
