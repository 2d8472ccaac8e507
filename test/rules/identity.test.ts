import fc from 'fast-check';
import { pairUp } from '../../core/rules/identity/pairing.js';
import { generalisePath, graphqlOperation } from '../../core/rules/identity/web-place.js';

test.each([
  ['/orders/17/?page=2', '', '/orders/{id}'],
  ['/files/3F2504E0-4F89-11D3-9A0C-0305E82C3301.pdf', '', '/files/{id}.pdf'],
  ['/users/507f1f77bcf86cd799439011', '', '/users/{id}'],
  ['/api/v2/oauth2', '', '/api/v2/oauth2'],
  ['/cart;jsessionid=AB12', '#top', '/cart'],
  ['/', '#/orders/5?tab=1', '/#/orders/{id}'],
])('%s%s is the place %s', (path, fragment, place) => {
  expect(generalisePath({ path, fragment })).toBe(place);
});

test.each([
  ['{"query":"query Anything { mine: orders(id: 1) { id } }"}', 'query orders'],
  ['{"query":"query A { a } mutation B { pay }","operationName":"B"}', 'mutation pay'],
  ['[{"query":"{ b }"},{"query":"{ a }"}]', 'query a,query b'],
  ['{"query":"red shoes"}', undefined],
])('the operation of %s is %s', (body, operation) => {
  expect(graphqlOperation({ method: 'POST', path: '/graphql', headers: [], body })).toBe(operation);
});

const codeMarks = fc.record({
  kind: fc.constant('code'),
  snippet: fc.constantFrom(undefined, 'a', 'b', 'c'),
  fingerprint: fc.constantFrom(undefined, 'x', 'y'),
  line: fc.integer({ min: 1, max: 60 }),
});

test('pairing uses each finding exactly once', () => {
  fc.assert(
    fc.property(
      fc.array(fc.record({ marks: codeMarks })),
      fc.array(fc.record({ marks: codeMarks, live: fc.boolean() })),
      (reported, known) => {
        const { pairs, added, missing } = pairUp(reported, known);
        const used = [...pairs.flat(), ...added, ...missing];
        expect([used.length, new Set(used).size]).toEqual(Array(2).fill(reported.length + known.length));
      },
    ),
  );
});

test('when lines are added above, each finding pairs with itself, in whatever order they are reported', () => {
  fc.assert(
    fc.property(fc.uniqueArray(codeMarks, { selector: ({ line }) => line }), fc.nat(100), (all, shift) => {
      const known = all.map((marks, id) => ({ id, marks, live: true }));
      const reported = all.map((marks, id) => ({ id, marks: { ...marks, line: marks.line + shift } })).reverse();
      expect(pairUp(reported, known).pairs.filter(([a, b]) => a.id === b.id)).toHaveLength(all.length);
    }),
  );
});

test('an advisory that gains an alias is the same finding, and another advisory is not', () => {
  const advisory = (...advisories) => ({ marks: { kind: 'dependency', advisories }, live: true });
  const [old, renamed, other] = [advisory('GHSA-1'), advisory('CVE-1', 'GHSA-1'), advisory('CVE-2')];
  expect(pairUp([other, renamed], [old])).toEqual({ pairs: [[renamed, old]], added: [other], missing: [] });
});
