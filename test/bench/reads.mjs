import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeContext } from '../../dist/core/platform/context.js';
import { nativeCollection } from '../../dist/core/platform/store.js';
import { enableFindingsCache } from '../../dist/core/inbox/cache/index.js';
import { findingTotals, groupFindings, GroupQuery } from '../../dist/core/inbox/counts.js';
import { FindingFilter } from '../../dist/core/inbox/filter.js';
import { SORTS } from '../../dist/core/inbox/sorting.js';
import { FindingSearch, searchFindings } from '../../dist/core/inbox/search.js';
import { findingTrend, TrendQuery } from '../../dist/core/inbox/trend.js';
import { serve } from '../support/instance.mjs';
import { withEstate } from './estate.mjs';
import {
  against,
  latencies,
  megabytesOf,
  percentile,
  rest,
  row,
  searchThroughMcp,
  servicesOf,
  spread,
  thousands,
  timed,
  untilCorrelated,
} from './measuring.mjs';
import { SEARCHES } from './searches.mjs';
import { teamMember } from './teams.mjs';

const SIZES = (process.env.BENCH_SIZES ?? '100000,1000000').split(',').map(Number);
const CALLS = Number(process.env.BENCH_CALLS ?? 40);

/** The same services with no findings cache, so that MongoDB does all the work. */
const IN_DATABASE = {
  '/findings': [searchFindings, FindingSearch],
  '/findings/summary': [findingTotals, FindingFilter],
  '/findings/groups': [groupFindings, GroupQuery],
  '/findings/trend': [findingTrend, TrendQuery],
};

const FILTERS = [
  ...['', 'product=code', 'config=config-3', 'severity=critical,high', 'status=fixed', 'state=muted'],
  ...['category=idor', 'target=app-3.example', 'tag=regression', 'assignee=owner-1', 'assignee=none', 'tool=trivy'],
  ...['overdue=true', 'sla_breached=false', 'has_ticket=true', 'region=eu-west-1', 'repository=config-3'],
];
const PILLS = ['severity', 'state', 'category', 'target'];

const page = (query) => `/findings?limit=100&${query}`;

/** Each kind of request has a target in milliseconds and several paths. A path may differ from call to call. */
const kindsFor = (size) => [
  ['Page with its count', 50, FILTERS.map(page)],
  ['Page, distinct', 50, ['', 'product=container'].map((query) => page(`distinct=true&${query}`))],
  ['Page in each order', undefined, SORTS.map((sort) => page(`product=code&sort=${sort}`))],
  ['Page at a deep offset', undefined, SORTS.map((sort) => page(`product=code&sort=${sort}&offset=${size / 10}`))],
  ['Summary', 50, ['', 'product=pentest', 'overdue=true'].map((query) => `/findings/summary?${query}`)],
  ['Summary, distinct', 50, ['/findings/summary?distinct=true']],
  ['Trend', 100, ['days=30', 'days=365', 'product=code'].map((query) => `/findings/trend?${query}`)],
  [
    'Pill counts',
    100,
    [...PILLS, 'product'].flatMap((by) =>
      ['', 'overdue=true'].map((query) => `/findings/groups?group_by=${by}&${query}`),
    ),
  ],
  ...SEARCHES.map(([name, text]) => [name, 150, [(call) => page(`search=${encodeURIComponent(text(call, size))}`)]]),
  ['Search, distinct', 150, [(call) => page(`distinct=true&search=${SEARCHES.at(-1)[1](call)}`)]],
];
const FOR_TEAMS = /^(Page with|Page, distinct|Summary|Search)/;

const verdictOn = (times, target) =>
  `${spread(times)}  ${target ? against(percentile(times, 0.95), target, ' ms') : 'no target'}`;

const pathAt = (given, call) => (typeof given === 'string' ? given : given(call));

/** The times of all its requests, and the path with the highest p95. */
async function timesOf(reader, paths) {
  const measured = [];
  for (const given of paths) {
    const times = await latencies(CALLS, (call) => rest(reader, pathAt(given, call)));
    measured.push({ path: pathAt(given, 0), times, p95: percentile(times, 0.95) });
    if (process.env.BENCH_VERBOSE) console.log(`      ${spread(times)}  ${pathAt(given, 0)}`);
  }
  return { all: measured.flatMap(({ times }) => times), slowest: measured.toSorted((a, b) => b.p95 - a.p95)[0] };
}

async function measureKind(server, member, { context, actor }, [kind, target, paths]) {
  const { all, slowest } = await timesOf(server, paths);
  const { pathname, searchParams } = new URL(slowest.path, server.url);
  const [service, schema] = IN_DATABASE[pathname];
  const plain = await timed(() => service(context, actor, schema.parse(Object.fromEntries(searchParams))));
  const withoutText = (answer) => ({ ...answer, items: answer.items?.map(({ id, count }) => [id, count]) });
  assert.deepEqual(withoutText(await rest(server, slowest.path)), withoutText(plain.result));
  console.log(`  ${kind.padEnd(24)}${spread(all)}`);
  console.log(
    `    its slowest           ${verdictOn(slowest.times, target)}; MongoDB alone ${(1000 * plain.seconds).toFixed(0)} ms; ${slowest.path}`,
  );
  if (!FOR_TEAMS.test(kind)) return;
  // Or the search that was just compared would be answered from memory.
  await latencies(20, (call) => rest(server, page(`search=elsewhere-${call}`)));
  const ofTeam = (await timesOf(member, paths)).slowest;
  console.log(`    a team's slowest      ${verdictOn(ofTeam.times, target)}; ${ofTeam.path}`);
}

/** Unlike `startIn`, it lets nothing settle. */
async function startCold(folder) {
  const { seconds, result } = await timed(() =>
    serve('start', { FIXPOINT_DATA_DIR: folder, FIXPOINT_RATE_LIMIT: '1000000' }),
  );
  return Object.assign(result, { folder, secondsToStart: seconds });
}

async function measureFirstReads(server, size) {
  assert.equal((await fetch(`${server.url}/readyz`)).status, 200);
  row(
    'from a start until ready',
    server.secondsToStart,
    `the API holds ${megabytesOf(server.child.pid).toFixed(0)} MB`,
  );
  const paths = kindsFor(size).flatMap(([, , given]) => given.map((path) => pathAt(path, 1)));
  const times = await latencies(paths.length, (call) => rest(server, paths[call]));
  const most = Math.max(...times);
  row(
    `slowest of the first ${paths.length}`,
    most / 1000,
    `${against(most, 1000, ' ms')}; ${paths[times.indexOf(most)]}`,
  );
}

async function measureLoad({ context, org }, size) {
  const cursor = nativeCollection(context.store.findings).find({ org: org.id }, { raw: true, batchSize: 1000 });
  const bare = await timed(async () => {
    while (await cursor.hasNext()) cursor.readBufferedDocuments();
  });
  const caches = enableFindingsCache({ ...context }, Infinity);
  const { seconds } = await timed(() => caches.preload({ findings: 1, waitMs: 3_600_000 }));
  row('a cursor, without decoding', bare.seconds);
  const held = `${(caches.bytes / size).toFixed(0)} bytes a finding`;
  row('loading the findings cache', seconds, `${(seconds / bare.seconds).toFixed(1)}× that; ${held}`);
}

async function measure(server, size) {
  console.log(`reads: ${thousands(size)} findings`);
  await measureFirstReads(server, size);
  const services = await servicesOf(server);
  try {
    await Promise.all([untilCorrelated(server), sleep(8000)]);
    const member = await teamMember(server, services);
    assert.ok((await rest(member, page(''))).count < (await rest(server, page(''))).count);
    await untilCorrelated(server);
    // A larger organisation is judged against the figures at a million instead.
    const hasTargets = size <= 1_000_000;
    for (const [kind, target, paths] of kindsFor(size))
      await measureKind(server, member, services, [kind, hasTargets && target, paths]);
    const products = ['code', 'pentest', 'container', 'cloud'];
    const times = await latencies(5 * CALLS, (call) => searchThroughMcp(server, { product: products[call % 4] }));
    console.log(`  svc_findings_search     ${verdictOn(times, hasTargets && 50)}`);

    const [{ id }] = (await rest(server, page('status=open'))).items;
    const afterWrite = [];
    for (let call = 0; call < CALLS; call += 1) {
      await rest(server, `/findings/${id}`, 'PATCH', { assignee: call % 2 ? null : 'bench' });
      const { seconds, result } = await timed(() => rest(server, page('assignee=bench')));
      assert.equal(result.count, 1 - (call % 2));
      afterWrite.push(1000 * seconds);
    }
    console.log(`  Page after a change     ${verdictOn(afterWrite, hasTargets && 50)}`);
    console.log(`  The API holds ${megabytesOf(server.child.pid).toFixed(0)} MB`);
    await measureLoad(services, size);
  } finally {
    await closeContext(services.context);
  }
}

for (const size of SIZES) await withEstate(size, (server) => measure(server, size), startCold);
