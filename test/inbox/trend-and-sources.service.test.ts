import { quickTenant } from '../support/in-process.js';
import { assistant } from '../support/mcp.js';
import { sarifReport } from '../support/reports.js';
import { SCANNERS } from '../support/scanner-reports.js';
import { daysAgo } from '../support/waiting.js';

test('svc_findings_trend counts by the day that each scan ran', async () => {
  const { api } = await quickTenant();
  const times = [40, 9, 5, 2].map(daysAgo);
  for (const [index, names] of [['a'], ['a', 'b', 'c'], ['c'], ['a', 'c']].entries())
    await api.scan(sarifReport(names), { scanned_at: times[index] });
  await api.scan(SCANNERS.prowler([{}]), { config: 'cloud' });
  const { call } = await assistant(api);
  const days = [{ new: 2 }, { resolved: 2 }, { regressed: 1 }].map((counts, index) => ({
    date: times[index + 1].slice(0, 10),
    new: 0,
    resolved: 0,
    regressed: 0,
    ...counts,
  }));
  expect(await call('svc_findings_trend', { product: 'code' })).toMatchObject({ days: 30, series: days });
  expect((await call('svc_findings_trend', { product: 'code', days: 4 })).totals).toEqual({
    new: 0,
    resolved: 0,
    regressed: 1,
  });

  await api.decide((await api.findings({ search: 'src/c' }))[0].id, { status: 'resolved' });
  await api.scan(sarifReport(['a']));
  const { series, totals } = await api.get('/findings/trend?days=60');
  expect([series.length, totals]).toEqual([60, { new: 4, resolved: 3, regressed: 1 }]);
});

test('svc_connections lists what scans cover, and all six products fill', async () => {
  const { api } = await quickTenant();
  await api.scan(SCANNERS.prowler([{ status_code: 'PASS' }]), { config: 'aws', scanned_at: daysAgo(31) });
  for (const format of ['burp', 'semgrep', 'trivy', 'kubescape', 'falco'])
    await api.scan(SCANNERS[format]([{}]), { config: format });
  await api.scan('{"results":[', { config: 'semgrep' });
  const { call } = await assistant(api);
  const { items } = await call('svc_connections');
  expect(items.map(({ kind, name, status, open_findings }) => `${kind} ${name} ${status} ${open_findings}`)).toEqual([
    'cloud_account ⟦111122223333⟧ stale 0',
    'cluster ⟦falco⟧ ok 1',
    'cluster ⟦staging⟧ ok 1',
    'registry ⟦registry.example⟧ ok 1',
    'repository ⟦semgrep⟧ failed 1',
    'web_app ⟦burp⟧ ok 1',
  ]);
  expect((await call('svc_scan_status')).items.filter(({ status }) => status === 'never_scanned')).toEqual([]);
});
