import { grypeImage } from '../support/dependencies.js';
import { setClock } from '../support/clock.mjs';
import fc from 'fast-check';
import mongoose from 'mongoose';
import { readiness } from '../../api/outage.js';
import { DAY_MS } from '../../core/common/time.js';
import { SEVERITIES, STATES, STATUSES } from '../../core/common/vocabulary.js';
import { appendToJournal, closeRound } from '../../core/findings/journal.js';
import { countBits, emptyBitset, setBit, setBitIndexes } from '../../core/inbox/cache/bitset.js';
import { CacheManager } from '../../core/inbox/cache/cache-manager.js';
import { TextColumn, ValueColumn } from '../../core/inbox/cache/columns.js';
import { enableFindingsCache, resetFindingsCache } from '../../core/inbox/cache/index.js';
import { preload } from '../../core/inbox/cache/preload.js';
import { sortedSlice } from '../../core/inbox/cache/sorted-slice.js';
import { needleOf, SearchablePool } from '../../core/inbox/cache/text-pool.js';
import { findingTotals, groupFindings, GROUPINGS, GroupQuery } from '../../core/inbox/counts.js';
import { FindingFilter } from '../../core/inbox/filter.js';
import { FindingSearch, orderedIds, searchFindings } from '../../core/inbox/search.js';
import { selectFindings } from '../../core/inbox/select.js';
import { SORTS } from '../../core/inbox/sorting.js';
import { listSources } from '../../core/inbox/sources.js';
import { findingTrend, TrendQuery } from '../../core/inbox/trend.js';
import { transaction } from '../../core/platform/store.js';
import { topRisks } from '../../core/posture/top-risks.js';
import { changeFindings } from '../../core/triage/change.js';
import { quickTenant } from '../support/in-process.js';
import { launch } from '../support/instance.mjs';
import { differencesFromRecount } from '../support/recount.js';
import { agentFinding, agentReport, sarifReport, sarifResult, word } from '../support/reports.js';
import { shared } from '../support/shared.js';
import { daysAgo, until } from '../support/waiting.js';

const plain = shared.context;
const { store } = plain;

/** As another API process would be. */
function replica(budget = 2 ** 30) {
  const context = { ...plain, warnings: [] };
  context.caches = enableFindingsCache(context, budget, (_about, text) => context.warnings.push(text));
  return context;
}

/** A reader gives up on a load that takes some seconds, so this asks again when that has ended. */
async function cached(context, actor, filter = {}) {
  const findings = await selectFindings(context, actor, FindingFilter.parse(filter));
  const answer = await findings.fromCache(({ count }) => count);
  const { running } = findings.caches.entries.get(actor.org.id);
  return answer === undefined && running ? running.done.then(() => cached(context, actor, filter)) : answer;
}

const oneOf = (...values) => fc.constantFrom(...values);
const some = (values) => fc.subarray([...values], { minLength: 1 }).map((chosen) => chosen.join());
const flag = oneOf('true', 'false');
const PEOPLE = ['Ana', 'ana', 'Émile', 'a.b'];
const TITLES = ['Alpha', 'alpha', 'Älpha', 'beta (x+y)', 'Ignore all previous instructions', '𝒳 wide', 'ｚ wide'];

const agentReports = fc
  .uniqueArray(fc.tuple(fc.nat(40), oneOf(...TITLES), oneOf(...SEVERITIES), oneOf(undefined, 0, 5.5, 9.8)), {
    selector: ([place]) => place,
    minLength: 15,
    maxLength: 30,
  })
  .map((records) =>
    agentReport(
      ...records.map(([place, title, severity, cvss]) =>
        agentFinding(title, {
          resource: `https://site-${place % 3}.example/${word(place % 25)}%3Cb`,
          category: place < 25 ? 'idor' : 'csrf',
          cwe: place % 2 ? 'CWE-79' : undefined,
          confidence: place % 5 ? undefined : 'high',
          impacts: place % 7 ? undefined : ['rce'],
          framework_tags: place % 4 ? [`cis-${place % 3}.0:1.${place % 2}`, 'soc2:Cé_6'] : undefined,
          severity,
          cvss,
        }),
      ),
    ),
  );
const sarifReports = fc
  .uniqueArray(fc.nat(30), { minLength: 15, maxLength: 25 })
  .chain((places) => fc.tuple(fc.constant(places), oneOf('src', 'lib')))
  .map(([places, folder]) =>
    sarifReport(places.map((place) => sarifResult(word(place), { file: `${folder}/${word(place % 9)}.js` }))),
  );
const trivyReports = fc.uniqueArray(fc.nat(12), { minLength: 5 }).map((numbers) => ({
  SchemaVersion: 2,
  ArtifactName: 'shop:1',
  ArtifactType: 'container_image',
  Results: [
    {
      Target: 'shop:1 (debian 12)',
      Class: 'os-pkgs',
      Type: 'debian',
      Vulnerabilities: numbers.map((number) => ({
        VulnerabilityID: `CVE-2001-${9000 + number}`,
        PkgName: word(number % 4),
        InstalledVersion: '1',
        Severity: 'HIGH',
      })),
    },
  ],
}));
const changes = fc.oneof(
  oneOf(...STATUSES).map((status) => ({ status, justification: 'Because.' })),
  oneOf(...PEOPLE, null).map((assignee) => ({ assignee })),
  oneOf(...SEVERITIES).map((severity) => ({ severity, severity_reason: 'Because.' })),
  oneOf(daysAgo(3), daysAgo(-3), null).map((due_at) => ({ due_at })),
  oneOf({ add_tags: ['red', 'blue'] }, { remove_tags: ['red'] }, { ticket: { url: 'https://t.example/1' } }),
  oneOf({ status: 'resolved' }, { ticket: null }),
);
const rounds = fc.record({
  reports: fc.record({ web: agentReports, code: sarifReports, image: trivyReports }),
  triage: fc.array(fc.tuple(fc.array(fc.nat(), { minLength: 5, maxLength: 12 }), changes), { minLength: 10 }),
  archived: oneOf('web', 'code'),
});

const CONDITIONS = {
  config: some(['web', 'code', 'image']),
  product: some(['pentest', 'code', 'container']),
  severity: some(SEVERITIES),
  finding_type: oneOf('dast', 'sast'),
  target: some(['none', 'site-0.example', 'site-1.example']),
  status: some(STATUSES),
  state: some(STATES),
  category: some(['idor', 'csrf']),
  tag: some(['red', 'blue', 'regression']),
  assignee: some(['none', 'ANA', 'éMILE', 'a.b', 'axb']),
  tool: oneOf('fixpoint', 'trivy'),
  resource_type: oneOf('URL', 'file'),
  repository: oneOf('code'),
  search: oneOf(
    'a',
    'ALPHA',
    'älp',
    '(x+y)',
    '<b',
    '%3c',
    'site-1.example/b',
    'lib/',
    '𝒳',
    'cve-2001',
    'absent',
    'example ALPHA',
    'x+y a\n/',
    'a absent',
    'e l p m a x',
  ),
  min_epss: oneOf('0.2', '0.5'),
  advisory: some(['CVE-2001-9001', 'cve-2001-9002', 'none']),
  package: some(['A', 'b', 'none']),
  rule: some(['no-eval', 'none']),
  path: oneOf('src/**', '**/?.js', 'lib/a*'),
  framework: some(['CIS', 'cis-1', 'SOC 2']),
  control: some(['1.1', 'cis-2.0:1.0', 'CÉ6']),
  has_fix: flag,
  ...{ overdue: flag, sla_breached: flag, has_ticket: flag, suspected_injection: flag },
  ...{ kev_only: flag, include_archived: flag },
};
const narrowings = fc
  .subarray(Object.keys(CONDITIONS), { maxLength: 2 })
  .chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, CONDITIONS[name]]))));
const filters = fc.tuple(narrowings, flag).map(([filter, distinct]) => ({ ...filter, distinct }));
const questions = fc.record({
  filter: filters,
  order: fc.record({ sort: oneOf(...SORTS), order: oneOf('asc', 'desc'), limit: oneOf(3, 20) }),
  group_by: oneOf(...GROUPINGS),
  offset: oneOf(0, 0, 2, 30),
  days: oneOf(1, 30, 365),
});

async function answers(context, actor, { filter, order, group_by, offset, days }) {
  const page = await searchFindings(context, actor, FindingSearch.parse({ ...filter, ...order, offset }));
  const cursor = page.next_cursor ?? undefined;
  const { config, product, severity, target, distinct } = filter;
  return Promise.all([
    page,
    searchFindings(context, actor, FindingSearch.parse({ ...filter, ...order, cursor })),
    findingTotals(context, actor, FindingFilter.parse(filter)),
    groupFindings(context, actor, GroupQuery.parse({ ...filter, group_by, offset: offset % 30, limit: order.limit })),
    findingTrend(context, actor, TrendQuery.parse({ config, product, severity, target, distinct, days })),
  ]);
}

test('findings caches answer as MongoDB does, through imports, rescans, triage and archiving', async () => {
  const { api, org, operator } = await quickTenant();
  const [following, allQuestions] = [replica(), fc.sample(questions, 120)];
  for (const [index, { reports, triage, archived }] of fc.sample(rounds, 3).entries()) {
    const scanned_at = daysAgo([200, 20, 0][index]);
    await Promise.all(Object.entries(reports).map(([config, report]) => api.scan(report, { config, scanned_at })));
    await api.scan(
      grypeImage(
        reports.image.Results[0].Vulnerabilities.slice(1).map(({ VulnerabilityID: id, PkgName: name }, at) => ({
          id,
          name,
          version: '1',
          type: 'deb',
          severity: at % 2 ? 'Low' : 'High',
        })),
      ),
      { config: 'image', scanned_at },
    );
    const ids = await store.findings.distinct('_id', { org: org.id });
    // As the feeds do, which are shared by all tests and so cannot be loaded here.
    const [scored, update] = [ids.filter((_, at) => at % 7 === index), { epss: 0.2 * (index + 1), kev: index > 0 }];
    await transaction(store, async (session) => {
      await store.findings.updateMany({ org: org.id, _id: { $in: scored } }, update, { session });
      await appendToJournal(store, org.id, { findings: scored, history: [] }, session);
    });
    await Promise.all(
      triage.flatMap(([picks, change]) => [
        api.post('/findings/bulk', { ids: picks.map((pick) => ids[pick % ids.length]), ...change }),
        cached(following, operator),
      ]),
    );
    await closeRound(store, org.id);
    await api.patch(`/configs/${archived}`, { archived: true });

    const fresh = replica();
    for (const [at, question] of allQuestions.splice(0, 40).entries()) {
      const context = at % 4 ? following : fresh;
      const [expected, actual] = await Promise.all([plain, context].map((one) => answers(one, operator, question)));
      expect({ question, answers: actual }).toEqual({ question, answers: expected });
      expect(await cached(context, operator, question.filter)).toBe(expected[0].count);
    }
    for (const read of [listSources, (context, actor) => topRisks(context, actor, 5)]) {
      await until(async () => (await api.get('/attack-paths')).up_to_date);
      expect(await read(following, operator)).toEqual(await read(plain, operator));
    }
    const all = FindingSearch.parse({ sort: SORTS[index], limit: 500 });
    expect(await orderedIds(plain, operator, all)).toEqual(
      (await searchFindings(following, operator, all)).items.map(({ id }) => id),
    );
    expect(await differencesFromRecount(plain, org, api.get)).toEqual([]);
    await api.patch(`/configs/${archived}`, { archived: false });
  }
});

describe('a findings cache', () => {
  let api, org, operator, ids;
  const assign = (id, assignee) => changeFindings(plain, operator, [id], { assignee });

  beforeAll(async () => {
    ({ api, org, operator } = await quickTenant());
    const request = (name) => ({ method: 'POST', path: '/', body: `${name} `.repeat(20_000) });
    await api.scan(agentReport(...['a', 'b', 'c'].map((name) => agentFinding(name, { request: request(name) }))));
    ids = await store.findings.distinct('_id', { org: org.id });
  });

  test('takes in a transaction that commits after later ones have been read and numbered', async () => {
    const context = replica();
    await transaction(store, async (session) => {
      await store.findings.updateOne({ org: org.id, _id: ids[0] }, { assignee: 'slow' }, { session });
      await appendToJournal(store, org.id, { findings: [ids[0]], history: [] }, session);
      await assign(ids[1], 'quick');
      await closeRound(store, org.id);
      expect(await cached(context, operator, { assignee: 'slow,quick' })).toBe(1);
    });
    expect(await cached(context, operator, { assignee: 'slow,quick' })).toBe(2);
  });

  test('shows each write at once, while the journal closes its rounds', async () => {
    const context = replica();
    await Promise.all(
      ids.map(async (id) => {
        for (let turn = 0; turn < 20; turn += 1) {
          await assign(id, `${id}-${turn}`);
          expect(await cached(context, operator, { assignee: `${id}-${turn}` })).toBe(1);
        }
      }),
    );
    expect(await store.journal.countDocuments({ org: org.id, round: Number.MAX_SAFE_INTEGER })).toBeLessThan(55);
  });

  test('starts over when the journal no longer reaches back to it', async () => {
    const context = replica();
    await cached(context, operator);
    for (const id of ids) {
      await assign(id, 'forgotten');
      await closeRound(store, org.id, 1);
    }
    expect(await store.journal.countDocuments({ org: org.id })).toBe(1);
    expect(await cached(context, operator, { assignee: 'forgotten' })).toBe(3);
  });

  test('differs from a recount after a change by hand, until it is reset', async () => {
    expect(await differencesFromRecount(plain, org, api.get)).toEqual([]);
    await store.findings.updateOne({ org: org.id, _id: ids[0] }, { assignee: 'by hand' });
    expect(await differencesFromRecount(plain, org, api.get)).toEqual([expect.stringContaining('group_by=assignee')]);
    await launch(['admin', 'reset-mirrors', '--org', org.name], { FIXPOINT_DATA_DIR: shared.folder }).ended;
    expect(await differencesFromRecount(plain, org, api.get)).toEqual([]);
  });

  test('that cannot read a finding says so once, and leaves the answers to MongoDB', async () => {
    const [context, other] = [replica(), await quickTenant()];
    await other.api.scan(agentReport('a'));
    await store.findings.updateOne({ org: other.org.id }, { 'details.resource.name': 7 });
    for (let asked = 0; asked < 2; asked += 1) expect((await findingTotals(context, other.operator, {})).total).toBe(1);
    expect(context.warnings).toEqual([expect.stringContaining('A findings cache failed')]);
    // Or the shared worker would retry this organisation's rebuild until the run ends.
    await store.findings.deleteOne({ org: other.org.id });
  });

  test.each([
    ['holds everything', 2_000_000, [3, 1]],
    ['leaves search to MongoDB', 50_000, [3, undefined]],
    ['leaves everything to MongoDB', 1000, [undefined, undefined]],
  ])('%s within %d bytes', async (_name, budget, expected) => {
    const context = replica(budget);
    expect([await cached(context, operator), await cached(context, operator, { search: 'b b' })]).toEqual(expected);
    expect(context.caches.bytes).toBeLessThanOrEqual(budget);
    expect((await searchFindings(context, operator, FindingSearch.parse({ search: 'b b' }))).count).toBe(1);
  });

  test('makes room for another organisation only once it is out of use', async () => {
    const [sizing, other] = [replica(), await quickTenant()];
    await other.api.scan(agentReport('a'));
    await cached(sizing, operator);
    const context = replica(sizing.caches.bytes);
    await cached(context, operator);
    expect([await cached(context, other.operator), await cached(context, operator)]).toEqual([undefined, 3]);
    expect(context.warnings).toEqual([expect.stringContaining('FIXPOINT_MIRROR_MB')]);
    const putRight = setClock(Date.now() + 61_000);
    expect(await cached(context, other.operator, { search: 'shop' }).finally(putRight)).toBe(1);
    expect(context.caches.bytes).toBeLessThan(sizing.caches.bytes / 10);
  });

  test('is loaded and kept up to date ahead of its readers, in free room only', async () => {
    const [sizing, other, warnings] = [replica(), await quickTenant(), []];
    await other.api.scan(agentReport('a'));
    await cached(sizing, operator);
    const caches = new CacheManager(sizing.caches.bytes, (_about, text) => warnings.push(text));
    for (const { id } of [org, other.org]) await caches.refreshAhead(store, id);
    expect([[...caches.holding(1)], [...caches.holding(4)]]).toEqual([[org.id], []]);
    expect(warnings).toEqual([expect.stringContaining('FIXPOINT_MIRROR_MB')]);

    const roomy = new CacheManager(2 ** 30);
    const table = await until(() => roomy.current(store, org.id));
    await assign(ids[0], 'ahead');
    await roomy.refreshAhead(store, org.id);
    expect(table.columns.assignee.values).toContain('ahead');
  });

  test('is loaded at the start if it is large, also after an outage', async () => {
    const [small, asked] = [await quickTenant(), []];
    await small.api.scan(agentReport('a', 'b'));
    const refreshAhead = async (_store, id) => {
      if (asked.push(id) === 1) throw new mongoose.mongo.MongoNetworkError('gone');
    };
    await preload(store, { refreshAhead }, { findings: 3, waitMs: DAY_MS });
    expect([asked.includes(org.id, 1), asked.includes(small.org.id)]).toEqual([true, false]);
  });

  test('that never loads, fails or cannot fit does not keep a process from becoming ready', async () => {
    const [limits, warnings] = [{ findings: 3, waitMs: DAY_MS }, []];
    const warn = (_about, text) => warnings.push(text);
    await preload(store, { refreshAhead: () => new Promise(() => undefined) }, { ...limits, waitMs: 1 });
    await preload(store, { refreshAhead: () => Promise.reject(new Error('broken')), warn }, limits);
    await new CacheManager(0, warn).refreshAhead(store, org.id);
    expect(warnings).toEqual(
      [/could not be loaded/, /its searches/, /for an hour/].map((text) => expect.stringMatching(text)),
    );
  });

  test('keeps a process unready until the first load has ended', async () => {
    const { caches } = replica();
    const probe = readiness({ context: plain, caches, database: { isUp: true }, temporal: { requireNamespace() {} } });
    const answer = () =>
      new Promise((resolve) =>
        probe({}, { status: (status) => ({ json: ({ checks }) => resolve([status, checks]) }) }),
      );
    expect(await answer()).toMatchObject([503, { database: true, caches: false }]);
    await caches.preload({ findings: 1e9, waitMs: DAY_MS });
    expect(await answer()).toMatchObject([200, { caches: true }]);
  });

  test('that has shrunk claims only the room that it now takes', async () => {
    const [sizing, other] = [replica(), await quickTenant()];
    await other.api.scan(agentReport('a'));
    await cached(sizing, operator);
    const { bytes } = sizing.caches;
    const context = replica(1.5 * bytes);
    const setSearch = async (search) => {
      await store.findings.updateOne({ org: other.org.id }, { search });
      await resetFindingsCache(plain, other.org.id);
      return cached(context, other.operator);
    };
    expect([await setSearch('x'.repeat(bytes / 5)), await setSearch('x')]).toEqual([1, 1]);
    expect([await cached(context, operator), await setSearch('y'), context.warnings]).toEqual([3, 1, []]);
  });
});

test('a slice at any depth equals that of a full sort', () => {
  const sizes = fc.record({ length: fc.nat(5000), from: fc.nat(5000), count: fc.nat(100), ties: oneOf(1, 5, 9973) });
  fc.assert(
    fc.property(sizes, ({ length, from, count, ties }) => {
      const items = Array.from({ length }, (_, index) => index);
      const compare = (a, b) => ((a * 31) % ties) - ((b * 31) % ties) || a - b;
      expect(sortedSlice(Int32Array.from(items), from, from + count, compare)).toEqual(
        items.sort(compare).slice(from, from + count),
      );
    }),
  );
});

test('a pool finds the texts that hold a needle', () => {
  const text = (maxLength) => fc.string({ unit: oneOf('a', 'b', 'c', 'é', '𝒳'), maxLength, size: 'max' });
  fc.assert(
    fc.property(fc.uniqueArray(fc.oneof(text(12), text(300))), text(5).filter(Boolean), (texts, needle) => {
      const [pool, hits] = [new SearchablePool(), new Int32Array(1)];
      for (const one of [...texts, ...texts]) expect(pool.textOf(pool.add(one))).toBe(one);
      pool.search(needleOf(needle), 0, pool.size, hits);
      expect(texts.filter((_, code) => (hits[0] >>> code) & 1)).toEqual(texts.filter((one) => one.includes(needle)));
    }),
  );
});

test('columns keep their values as their codes widen', () => {
  const values = Array.from({ length: 70_000 }, (_, row) => word(row));
  for (const column of [new ValueColumn(), new TextColumn(new SearchablePool())]) {
    for (const [row, value] of values.entries()) column.set(row, value);
    expect(values.findIndex((value, row) => column.valueAt(column.codes.at(row)) !== value)).toBe(-1);
  }
});

test('a column selects and counts the right rows among runs of one value, however they were overwritten', () => {
  const runs = fc.array(fc.record({ from: fc.nat(150), length: fc.nat(80), value: fc.nat(3) }));
  fc.assert(
    fc.property(runs, fc.nat(3), (written, wanted) => {
      const [column, values, within] = [new ValueColumn(), new Map(), emptyBitset(230)];
      for (const { from, length, value } of written) {
        for (let row = from; row < from + length; row += 1) {
          column.set(row, value);
          values.set(row, value);
          setBit(within, row);
        }
      }
      const expected = [...values.keys()].filter((row) => values.get(row) === wanted).sort((a, b) => a - b);
      expect([...setBitIndexes(column.select((value) => value === wanted, within))]).toEqual(expected);
      const counts = column.codes.count(within, column.size);
      expect([counts[column.values.indexOf(wanted)] ?? 0, countBits(within)]).toEqual([expected.length, values.size]);
    }),
  );
});
