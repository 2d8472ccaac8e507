import assert from 'node:assert/strict';
import { join } from 'node:path';
import { importFile, rest, row, timed, untilCorrelated, withInstance } from './measuring.mjs';
import { writeReport } from './reports.mjs';

// Hosts that run images and hold roles, and roles that read stores. Hosts also reach each other, and roles assume each other.
const COUNTS = { host: 20_000, image: 2000, role: 8000, store: 20_000 };
const KINDS = { host: 'compute', image: 'image', role: 'identity', store: 'data_store' };
const LINKS = [
  ['host', 'runs', 'image', 1],
  ['host', 'runs_as', 'role', 1],
  ['host', 'can_connect', 'host', 3],
  ['role', 'assumes', 'role', 1],
  ['role', 'can_read', 'store', 12],
];
const VULNERABLE_IMAGES = 400;

let seed = 1;
const below = (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
const idOf = (sort, index) => (sort === 'image' ? `image:app-${index}` : `${sort}-${index}`);
const each = (sort, make) => Array.from({ length: COUNTS[sort] }, (_, index) => make(index));

const assets = Object.keys(COUNTS).flatMap((sort) =>
  each(sort, (index) => ({
    id: idOf(sort, index),
    kind: KINDS[sort],
    public: sort === 'host' && index % 10 === 0,
    crown_jewel: sort === 'store' && index % 2000 === 0,
  })),
);
const edges = LINKS.flatMap(([from, type, to, count]) =>
  each(from, (index) =>
    Array.from({ length: count }, () => ({ from: idOf(from, index), type, to: idOf(to, below(COUNTS[to])) })),
  ).flat(),
);

const image = (index) => ({
  Kind: 'Deployment',
  Name: `app-${index}`,
  Results: [
    {
      Target: `app-${index}:1 (debian 12)`,
      Vulnerabilities: Array.from({ length: 10 }, (_, flaw) => ({
        VulnerabilityID: `CVE-2031-${1000 + flaw}`,
        PkgName: `library-${flaw}`,
        Severity: flaw === 0 && index < VULNERABLE_IMAGES ? 'CRITICAL' : 'MEDIUM',
      })),
    },
  ],
});

await withInstance(async (server) => {
  const call = (...request) => rest(server, ...request);
  const rebuilt = () => untilCorrelated(server);
  const report = join(server.folder, 'trivy.json');
  await writeReport(report, { start: '{"ClusterName":"bench","Resources":[', record: image, end: ']}' }, COUNTS.image);
  const { findings } = await importFile(server, report);
  await rebuilt();

  const upload = await timed(() => call('/inventory', 'POST', { assets, edges }));
  const first = await timed(rebuilt);
  const [{ count: stored }, { count: issues }] = [await call('/assets?limit=1'), await call('/issues?limit=1')];
  assert.deepEqual([upload.result.counts.skipped, stored], [0, assets.length]);
  assert.ok(first.result.count > 0 && issues > 0);
  const [{ id }] = (await call('/findings?severity=critical&limit=1')).items;
  const again = await timed(() => call(`/findings/${id}`, 'PATCH', { status: 'resolved' }).then(rebuilt));

  console.log(
    `posture: ${[stored, 'assets,', edges.length, 'edges,', findings, 'findings'].map((part) => part.toLocaleString('en-US')).join(' ')}`,
  );
  row('inventory upload', upload.seconds);
  row(
    'first correlation',
    first.seconds,
    `${issues} issues, ${first.result.count} paths. ${first.result.search_cut ?? ''}`,
  );
  row('after one triage change', again.seconds);
});
