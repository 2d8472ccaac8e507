import fc from 'fast-check';
import mongoose from 'mongoose';
import { emptyBitset, filterBits, setBit, setBitIndexes } from '../../core/inbox/cache/bitset.js';
import { Codes } from '../../core/inbox/cache/codes.js';
import { FieldReader } from '../../core/inbox/cache/field-reader.js';
import { IdPool } from '../../core/inbox/cache/id-pool.js';
import { FindingTable } from '../../core/inbox/cache/table.js';
import { SearchColumn } from '../../core/inbox/cache/search-column.js';
import { needleOf, SearchablePool } from '../../core/inbox/cache/text-pool.js';
import { cacheMegabytes } from '../../infra/memory.js';

const { BSON } = mongoose.mongo;
const oneOf = (...values) => fc.constantFrom(...values);
const raw = (document) => Buffer.from(BSON.serialize(document));

test('the field reader gives what the driver does, whatever the document before held', () => {
  const value = fc.oneof(
    oneOf(null, true, false, 0, 1, 0.5, 2 ** 40, '', 'a', 'b', 'é\0𝒳', '\ufeffa', new Date(0), new Date(1)),
    fc.array(oneOf('a', 'b', { rule: 'a' }), { maxLength: 2 }),
  );
  const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
  const documents = fc.array(some({ a: value, other: value, b: fc.option(some({ a: value, c: some({ d: value }) })) }));
  fc.assert(
    fc.property(documents, (written) => {
      const reader = new FieldReader(['b.c.d', 'a', 'b.a']);
      expect(written.map((document) => reader.read(raw(document)))).toEqual(
        written.map(({ a, b }) => [b?.c?.d ?? null, a ?? null, b?.a ?? null]),
      );
    }),
  );
});

test('the field reader refuses what it would read wrongly', () => {
  const reader = new FieldReader(['a.b']);
  expect(() => reader.read(raw({ a: [{ b: 1 }] }))).toThrow('through a list');
  expect(() => reader.read(raw({ a: { b: /x/ } }))).toThrow('BSON type');
});

test('a table reads the fields within lists, and lowers a title as MongoDB does', () => {
  const table = new FindingTable(false);
  const reader = new FieldReader(table.paths);
  const details = { title: 'Älpha BETA', resource: { name: 'n' } };
  const filled = { tickets: [{ provider: 'jira' }], rule_tags: [{ rule: 'r' }, { rule: 's' }] };
  table.put(reader.read(raw({ _id: 'a'.repeat(24), details: { ...details, impacts: ['rce'] }, ...filled })));
  table.put(reader.read(raw({ _id: 'b'.repeat(24), details: { ...details, impacts: [] }, tickets: [] })));
  const { columns, title } = table;
  const read = [columns['tickets.0'], columns['rule_tags.rule'], columns['details.impacts.0'], title];
  expect([0, 1].map((row) => read.map((column) => column.valueAt(column.codes.at(row))))).toEqual([
    ['jira', ['r', 's'], 'rce', 'Älpha beta'],
    [null, null, null, 'Älpha beta'],
  ]);
});

test('ids keep their numbers, and compare as texts do, also with a text that is no id', () => {
  const part = oneOf('00000000', '00000001', '0000000a', '7fffffff', '80000000', 'ffffffff');
  const id = fc.tuple(part, part, part).map((parts) => parts.join(''));
  const side = (a, b) => Number(a > b) - Number(a < b);
  fc.assert(
    fc.property(fc.uniqueArray(id, { size: 'medium' }), fc.oneof(id, oneOf('', '8', 'z')), (ids, other) => {
      const pool = new IdPool();
      expect([...ids, ...ids].map((one) => pool.add(one))).toEqual([...ids.keys(), ...ids.keys()]);
      const sideOfOther = pool.comparedWith(other);
      expect(ids.map((_, code) => [pool.textOf(code), pool.compare(code, 0), Math.sign(sideOfOther(code))])).toEqual(
        ids.map((one) => [one, side(one, ids[0]), side(one, other)]),
      );
    }),
  );
  for (const odd of ['a', 'A'.repeat(24), 'a'.repeat(25)]) expect(() => new IdPool().add(odd)).toThrow();
});

test('codes are what was last set, and a run of one code takes little room', () => {
  const runs = fc.array(fc.record({ from: fc.nat(150), length: fc.nat(80), code: oneOf(0, 1, 255, 256, 70_000) }));
  fc.assert(
    fc.property(runs, (written) => {
      const [codes, expected] = [new Codes(), new Map()];
      for (const { from, length, code } of written)
        for (let row = from; row < from + length; row += 1) {
          codes.set(row, code);
          expected.set(row, code);
        }
      expect([...expected.keys()].map((row) => codes.at(row))).toEqual([...expected.values()]);
      const rows = filterBits(emptyBitset(230).fill(-1), (row) => expected.has(row));
      expect(new Set(setBitIndexes(codes.occurring(rows, 70_001)))).toEqual(new Set(expected.values()));
    }),
  );
  const codes = new Codes();
  for (let row = 0; row < 100_000; row += 1) codes.set(row, Math.floor(row / 1000));
  expect(codes.bytes).toBeLessThan(25_000);
});

test('a pool misses no text among many that nearly hold the needle', () => {
  const text = fc.oneof({ weight: 15, arbitrary: oneOf('abxba', 'baab', 'ba-ab', 'ab') }, oneOf('aba', 'xabax', 'a§'));
  const texts = fc.array(text, { minLength: 100, maxLength: 200 });
  fc.assert(
    fc.property(texts, oneOf('aba', '§', 'x', '7', 'b1'), fc.nat(100), (given, needle, cut) => {
      const [pool, hits] = [new SearchablePool(), emptyBitset(given.length)];
      const all = given.map((one, index) => (index % 2 ? `${index}${one}` : `${one}${index}`));
      for (const one of all) pool.add(one);
      pool.search(needleOf(needle), 0, cut, hits);
      pool.search(needleOf(needle), cut, pool.size, hits);
      expect([...setBitIndexes(hits)].map((code) => all[code])).toEqual(all.filter((one) => one.includes(needle)));
    }),
  );
});

test('a search finds the right rows, however common its words and whatever changed since the last', async () => {
  const ROWS = 12_000;
  const line = oneOf('ab', 'abc', 'b', 'cd', 'xyz', '`{š', '');
  const step = fc.record({
    changes: fc.array(fc.tuple(fc.nat(ROWS + 40), fc.array(line, { minLength: 1, maxLength: 3 }))),
    words: fc.array(oneOf('a', 'ab', 'b', 'z', '7', '{', 'š', 'cd', '77', 'xyz', 'nowhere'), {
      minLength: 1,
      maxLength: 5,
    }),
    without: oneOf(2, 50),
    isPrepared: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 5 }), async (steps) => {
      const [column, texts] = [new SearchColumn(new SearchablePool()), []];
      const set = (row, text) => column.set(row, (texts[row] = text));
      for (let row = 0; row < ROWS; row += 1) set(row, `${row % 5 ? 'ab' : 'b'}${row}\n${row % 9 ? '' : 'cd'}`);
      for (const { changes, words, without, isPrepared } of steps) {
        for (const [row, lines] of changes) set(row, lines.join('\n'));
        const rows = texts.flatMap((_, row) => (row % without ? row : []));
        const within = emptyBitset(texts.length);
        for (const row of rows) setBit(within, row);
        if (isPrepared) await column.prepare(words, within);
        const wanted = rows.filter((row) => words.every((word) => texts[row].includes(word)));
        expect(setBitIndexes(column.select(words, within)).join()).toBe(wanted.join());
      }
    }),
    { numRuns: 15 },
  );
});

test.each([
  ['a machine', 8, 0, 4, 2048],
  ['a machine whose container has no limit', 8, 2 ** 34, 4, 2048],
  ['a container', 64, 2, 4, 512],
  ['a machine with far more than the heap may take', 64, 0, 4, 4096],
])('the default budget follows the memory of %s', (_name, machine, container, heap, expected) => {
  expect(cacheMegabytes(...[machine, container, heap].map((gibibytes) => gibibytes * 2 ** 30))).toBe(expected);
});
