import { execFileSync } from 'node:child_process';
import { grypeImage, trivyImage } from '../support/dependencies.js';
import { fakeJira } from '../support/fake-hosts.js';
import { connected } from '../support/fixing.js';
import { quickTenant } from '../support/in-process.js';
import { agentFinding, agentReport, sarifReport, sarifResult, word } from '../support/reports.js';
import { company } from '../support/teams.js';
import { daysAgo, until } from '../support/waiting.js';

test('findings group by cause and owner, and each group is a filter', async () => {
  const { api, scan } = await company(['shop', 'billing']);
  await scan('shop', trivyImage([{}, { id: 'CVE-2001-7002' }]));
  await scan('billing', grypeImage([{ alias: 'GHSA-aaaa-bbbb-cccc' }]));
  await api.scan(agentReport('a'));
  for (const [by, expected] of Object.entries({
    advisory: { 'CVE-2001-7001': 2, 'CVE-2001-7002': 1, none: 1 },
    package: { 'left-pad': 3, none: 1 },
    application: { shop: 2, billing: 1, none: 1 },
    team: { shop: 2, billing: 1, none: 1 },
  })) {
    const { items } = await api.get(`/findings/groups?group_by=${by}`);
    expect(Object.fromEntries(items.map(({ key, count }) => [key ?? 'none', count]))).toEqual(expected);
    for (const [key, count] of Object.entries(expected))
      expect([by, key, (await api.findings({ [by]: key })).length]).toEqual([by, key, count]);
  }
  expect(await api.findings({ advisory: 'ghsa-AAAA-bbbb-cccc' })).toHaveLength(1);
  expect(await api.post('/findings/bulk', { filter: { advisory: 'CVE-2001-7001' }, assignee: 'ana' })).toMatchObject({
    status: 'completed',
    changed: 2,
  });
});

test('a group beyond one transaction is refused whole or changed whole, with one acceptance that can be reviewed', async () => {
  const { api, newUser } = await quickTenant();
  const admin = await newUser('admin');
  await admin.patch('/org', { approver_required_from: 'high' });
  await api.scan(
    sarifReport(
      Array.from({ length: 5002 }, (_, index) => sarifResult(word(index), { level: index === 77 ? 'error' : 'note' })),
    ),
  );
  const ended = async (caller) => {
    const { id } = await caller.post('/findings/bulk', { filter: { rule: 'no-eval' }, status: 'accepted' });
    return until(async () =>
      (await caller.get(`/bulk-changes/${id}`)).status === 'running' ? undefined : caller.get(`/bulk-changes/${id}`),
    );
  };
  const accepted = async () => (await api.get('/findings?state=accepted&limit=1')).count;
  expect([await ended(api), await accepted()]).toMatchObject([
    { status: 'failed', changed: 0, error: expect.stringMatching(/approver/) },
    0,
  ]);
  const { acceptance_ids, ...done } = await ended(admin);
  expect([done, acceptance_ids.length, await accepted()]).toMatchObject([
    { status: 'completed', changed: 5002 },
    1,
    5002,
  ]);
  expect((await admin.post(`/acceptances/${acceptance_ids[0]}/revoke`, {})).status).toBe('closed');
  expect(await accepted()).toBe(0);
});

test('the upgrades that remove the most risk come first, each to the lowest version with all its fixes', async () => {
  const { api, scan } = await company(['shop', 'billing']);
  const old = [{ fix: '1.9.0' }, { id: 'CVE-2001-7002', fix: '1.10.0' }, { id: 'CVE-2001-7003' }];
  await scan('shop', trivyImage(old));
  await scan('shop', grypeImage([...old, { name: 'hot', fix: '1.0.1', severity: 'Critical', kev: true }]));
  await scan(
    'billing',
    trivyImage([
      { version: '1.2.0', fix: '1.10.0' },
      { name: 'left-pad', id: 'CVE-2001-7004', version: '2.0.0', fix: '2.0.1', severity: 'Low' },
    ]),
  );
  const { items } = await api.get('/findings/upgrades');
  expect(items).toMatchObject([
    { package: 'hot', to: '1.0.1', known_exploited: 1, risk: 90 },
    { package: 'left-pad', from: ['1.0.0', '1.2.0'], to: '1.10.0', applications: ['billing', 'shop'], findings: 3 },
    { package: 'left-pad', from: ['2.0.0'], to: '2.0.1', findings: 1 },
  ]);
  expect(await api.findings({ ...items[1].filter, distinct: true })).toHaveLength(3);
});

test("an application's VEX covers all its findings whatever the inbox is filtered by, and is not for keys", async () => {
  const { admin, api, scan } = await company(['shop']);
  await scan('shop', trivyImage([{ name: 'a' }, { name: 'b' }]));
  await api.post('/findings/bulk', { filter: {}, status: 'false_positive', justification: 'Unused' });
  await scan('shop', grypeImage([{ name: 'b' }], 'other:1'));
  const path = '/exports/download?format=openvex&application=shop&tool=trivy';
  const { statements } = JSON.parse((await admin.download(path)).bytes);
  expect(Object.fromEntries(statements.map(({ products, status }) => [products[0]['@id'], status]))).toEqual({
    'pkg:npm/a@1.0.0': 'not_affected',
    'pkg:npm/b@1.0.0': 'under_investigation',
  });
  expect([
    (await api.download(path)).status,
    (await admin.download('/exports/download?format=openvex&application=none')).status,
  ]).toEqual([403, 409]);
});

test('one ticket covers a group, and no finding gets a second', async () => {
  const jira = await fakeJira();
  const { api, ids } = await connected(jira.connection, trivyImage([{ name: 'a' }, { name: 'b' }, { name: 'c' }]));
  const { id } = await api.post('/tickets', { filter: { advisory: 'CVE-2001-7001' } });
  await until(async () => (await api.findings()).every(({ ticket }) => ticket));
  for (const finding of ids) expect((await api.post(`/findings/${finding}/tickets`, {})).id).toBe(id);
  expect([(await api.post('/tickets', { ids })).id, jira.issues.length]).toEqual([id, 1]);
  expect(JSON.stringify(jira.issues[0])).toMatch(
    /and 2 other findings.*It also covers 2 other findings|It also covers 2 other findings.*and 2 other findings/,
  );
});

test('the figures count proved fixes apart from claimed ones, within the period', async () => {
  const { api, newUser } = await quickTenant();
  const admin = await newUser('admin');
  await admin.patch('/org', { sla_days: { medium: 30 } });
  const names = ['claimed', 'open', 'quick', 'slow'];
  await api.scan(sarifReport(names), { scanned_at: daysAgo(100) });
  await api.scan(sarifReport(['claimed', 'open', 'slow']), { scanned_at: daysAgo(80) });
  await api.scan(sarifReport(['claimed', 'open']), { scanned_at: daysAgo(40) });
  await api.decide((await api.findings())[0].id, { status: 'resolved' });
  await api.scan(agentReport(agentFinding('new', { severity: 'low' })), { config: 'web' });
  const { total, groups } = await api.get('/findings/metrics');
  expect(total).toEqual({
    proved: { count: 2, median_days: 40, mean_days: 40, within_sla: 0.5 },
    claimed: { count: 1, median_days: 100, mean_days: 100, within_sla: 0 },
    open: { count: 2, past_sla: 1, ages: { under_30_days: 1, under_90_days: 0, under_180_days: 1, older: 0 } },
  });
  expect(groups.map(({ key }) => key)).toEqual(['medium', 'low']);
  const period = new URLSearchParams({ from: daysAgo(50), to: daysAgo(10) });
  expect((await api.get(`/findings/metrics?${period}`)).total).toMatchObject({
    proved: { count: 1, median_days: 60 },
    claimed: { count: 0, median_days: null },
  });
  const { bytes } = await admin.download(`/exports/download?format=metrics&${period}`);
  expect(execFileSync('pdftotext', ['-layout', '-', '-'], { input: bytes }).toString()).toMatch(
    /Medium +1 +60 +0% +0 +1 +1 +0 +1/,
  );
});
