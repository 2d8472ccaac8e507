import { planRun } from '../../core/scans/apply.js';
import { checkScan } from '../../core/scans/check.js';
import { launch } from '../support/instance.mjs';
import { agentReport, sarifReport, sarifResult, word } from '../support/reports.js';
import { SCANNERS } from '../support/scanner-reports.js';
import { shared, temporalClient } from '../support/shared.js';
import { newTenant } from '../support/tenant.js';
import { until } from '../support/waiting.js';

async function undo(api, { id }) {
  expect((await api.send('POST', `/scans/${id}/undo`)).status).toBe(202);
  return until(async () => (await api.get(`/scans/${id}`)).status === 'undone');
}

test.concurrent(
  'a wrong upload is previewed and undone after the right one, in lists, history, trend and reviews',
  async () => {
    const { api } = await newTenant();
    await api.scan(sarifReport(['a', 'b']));
    const [a] = await api.findings();
    const accepted = await api.decide(a.id, { status: 'accepted', justification: 'Until the rewrite.' });
    const wrong = await api.scan(sarifReport(['stray']));
    await api.scan(sarifReport(['a', 'b']));
    expect((await api.get('/findings/trend')).totals).toEqual({ new: 3, resolved: 3, regressed: 2 });

    expect(await api.get(`/scans/${wrong.id}/undo`)).toMatchObject({
      obstacle: null,
      removed: 1,
      restored: 1,
      regressions_cleared: 2,
    });
    expect(await api.statuses()).toEqual({ a: 'open', b: 'open', stray: 'fixed' });
    await undo(api, wrong);

    expect(await api.statuses()).toEqual({ a: 'accepted', b: 'open' });
    const { expires_at, acceptance_id, tags, history } = await api.finding(a.id);
    expect([expires_at, acceptance_id, tags]).toEqual([accepted.expires_at, accepted.acceptance_id, []]);
    expect(history.map(({ type, to, undone }) => `${type} ${to}${undone ? ' (undone)' : ''}`)).toEqual([
      'created open',
      'status accepted',
      'status fixed (undone)',
      'status open (undone)',
      'undo accepted',
    ]);
    expect((await api.get('/findings/trend')).totals).toEqual({ new: 2, resolved: 0, regressed: 0 });
    const acceptance = await api.get(`/acceptances/${acceptance_id}`);
    expect(acceptance.status).toBe('active');
    const timer = (await temporalClient()).workflow.getHandle(acceptance.workflow_id);
    await until(async () => (await timer.describe()).status.name === 'RUNNING');
    expect(await api.get(`/gate?scan=${wrong.id}&fail_on=info`)).toMatchObject({
      result: 'unknown',
      reason: 'The scan was undone.',
    });
    expect((await api.post(`/scans/${wrong.id}/undo`)).status).toBe('undone');
  },
);

test.concurrent(
  'an acceptance that was renewed or revoked while a finding was out of it does not stretch to that finding',
  async () => {
    const { api } = await newTenant();
    await api.scan(sarifReport(['a', 'b', 'c', 'd']));
    const ids = (await api.findings()).map(({ id }) => id);
    const expires_at = new Date(Date.now() + 30 * 86_400_000).toISOString();
    const accept = async (some) =>
      (await api.post('/findings/bulk', { ids: some, status: 'accepted', expires_at })).acceptance_ids[0];
    const [renewed, revoked] = [await accept(ids.slice(0, 2)), await accept(ids.slice(2))];
    const wrong = await api.scan(sarifReport(['b', 'd']));
    await api.post(`/acceptances/${renewed}/renew`, {});
    await api.post(`/acceptances/${revoked}/revoke`, {});
    await undo(api, wrong);
    expect(await api.statuses()).toEqual({ a: 'accepted', b: 'accepted', c: 'open', d: 'open' });
    const { acceptance_id } = await api.finding(ids[0]);
    expect(acceptance_id).not.toBe(renewed);
    expect(await api.get(`/acceptances/${acceptance_id}`)).toMatchObject({ status: 'active', expires_at });
  },
);

test.concurrent(
  'a moved and reworded finding gets its place and text back, and a held one is not deleted',
  async () => {
    const { api, newUser } = await newTenant();
    const before = await api.only(sarifReport(['a']));
    const moved = sarifResult('a', { file: 'lib/b.js', level: 'error', message: { text: 'reworded' } });
    const wrong = await api.scan(sarifReport([moved, 'held']));
    const [held] = await api.findings({ search: 'held' });
    await (await newUser('admin')).post(`/findings/${held.id}/legal-hold`, { reason: 'Under investigation.' });
    expect(await api.finding(before.id)).toMatchObject({ title: 'reworded', severity: 'high' });
    await undo(api, wrong);
    expect({ ...(await api.finding(before.id)), history: [] }).toEqual({ ...before, history: [] });
    expect(await api.statuses()).toEqual({ a: 'open', held: 'open' });
    expect((await api.scan(sarifReport(['a']))).counts).toMatchObject({ new: 0, findings: 1 });
  },
);

test.concurrent('a scan of several batches is undone whole', async () => {
  const { api } = await newTenant();
  const names = Array.from({ length: 4100 }, (_, index) => word(index));
  await api.scan(agentReport(...names.slice(0, 100)));
  await undo(api, await api.scan(agentReport(...names.slice(50)), { complete: 'true' }));
  expect((await api.get('/findings/summary?state=new,resolved')).total).toBe(100);
  expect((await api.get('/findings?status=open')).count).toBe(100);
});

test.concurrent('undoing takes the rest surface, an ended scan, and an approver under a policy', async () => {
  const { api, newKey, newUser } = await newTenant();
  const scan = await api.scan(SCANNERS.prowler([{}]));
  const failure = (who, { id } = scan) => who.failure('POST', `/scans/${id}/undo`);
  expect(await failure(await newKey({ surfaces: ['ingest'] }))).toMatch(/^403 This needs a key with the rest surface/);
  expect(await failure(await newKey({ type: 'api-readonly' }))).toMatch(/^403/);
  expect(await failure(api, await api.post('/scans/open?config=agent'))).toMatch(/^409 The scan has not ended/);
  const admin = await newUser('admin');
  await admin.patch('/org', { approver_required_from: 'high' });
  expect(await failure(api)).toMatch(/^403 Only a signed-in approver/);
  await undo(admin, scan);
  expect([(await api.get('/checks')).count, await api.findings()]).toEqual([0, []]);
  expect((await api.get('/audit?action=scan.undone')).items[0].actor.name).toBe(admin.email);
});

test.concurrent('a step of the import that was held up leaves the scan alone once it is being undone', async () => {
  const { api, org } = await newTenant();
  const { id } = await api.post('/scans/open?config=main');
  const [{ context }, filter] = [shared, { org: org.id, _id: id }];
  const stored = () => context.store.scans.findOne(filter).lean();
  const stale = await stored();
  // Without its workflow, so that it stays unfinished.
  await context.store.scans.updateOne(filter, { undo: { at: new Date(), workflow_id: 'none', from: 'failed' } });
  const undoing = await stored();
  expect(await checkScan(context, stale, [])).toBeNull();
  expect(await planRun(context, { ...stale, checked: {}, compare_only: true })).toBeUndefined();
  expect(await stored()).toEqual(undoing);
});

test.concurrent('the command previews and undoes', async () => {
  const { api } = await newTenant();
  const { id } = await api.scan(sarifReport(['a']));
  const run = (...flags) =>
    launch(['undo', id, ...flags], { FIXPOINT_URL: shared.url, FIXPOINT_API_KEY: api.key }).ended;
  const preview = 'It removes 1 finding that only this scan reported.\n  medium   a (removed)\n';
  expect([await run('--dry-run'), await api.statuses()]).toMatchObject([{ code: 0, stdout: preview }, { a: 'open' }]);
  expect([await run(), await api.statuses()]).toEqual([
    { code: 0, stdout: `${preview}Scan ${id} is undone.\n`, stderr: expect.any(String) },
    {},
  ]);
});
