import { agentFinding, agentReport, sarifReport, sarifResult, word } from '../support/reports.js';
import { newTenant } from '../support/tenant.js';

let api;
beforeEach(async () => ({ api } = await newTenant()));

const NO_CHANGE = { new: 0, regressed: 0, resolved: 0 };
const at = (file, line, snippet = 'eval(input)') => sarifResult('Unsafe call', { file, line, snippet });

test('triage survives a moved line, other spacing and a renamed file', async () => {
  const { id } = await api.only(sarifReport([at('a.js', 10)]));
  await api.decide(id, { status: 'accepted', assignee: 'payments' });
  expect((await api.scan(sarifReport([at('a.js', 42, '  eval( input )')]))).counts).toMatchObject(NO_CHANGE);
  expect((await api.scan(sarifReport([at('lib/b.js', 7)]))).counts).toMatchObject({ ...NO_CHANGE, findings: 1 });
  expect((await api.scan(sarifReport([at('lib/b.js', 7)]))).counts).toMatchObject(NO_CHANGE);
  const finding = await api.finding(id);
  expect(finding).toMatchObject({ status: 'accepted', assignee: 'payments', resource: { file: 'lib/b.js', line: 7 } });
  expect(finding.history.filter(({ type }) => type === 'moved')).toMatchObject([{ from: 'a.js', to: 'lib/b.js' }]);
});

test('an ambiguous rename merges nothing', async () => {
  await api.scan(sarifReport([at('a.js', 1)]));
  expect((await api.scan(sarifReport([at('b.js', 1), at('c.js', 1)]))).counts).toMatchObject({
    findings: 2,
    new: 2,
    resolved: 1,
  });
  expect((await api.scan(sarifReport([at('d.js', 1)]))).counts).toMatchObject({ findings: 1, new: 1, resolved: 2 });
});

test('a renamed folder is followed across batches, and a copy in another batch still makes a rename ambiguous', async () => {
  const files = (folder) =>
    Array.from({ length: 4500 }, (_, index) => at(`${folder}/${index}.js`, 1, `eval(${word(index)})`));
  const copies = Array.from({ length: 40 }, (_, index) => at(`copies/${index}.js`, 1, `eval(${word(index % 10)})`));
  await api.scan(sarifReport(files('src')));
  const { counts, progress } = await api.scan(sarifReport([...files('lib'), ...copies]));
  expect(counts).toMatchObject({ findings: 4540, new: 50, resolved: 10 });
  expect(progress.total).toBeGreaterThan(3);
});

test('equal lines in one file stay apart, and pair in file order', async () => {
  await api.scan(sarifReport([at('a.js', 10), at('a.js', 20)]));
  const second = (await api.findings()).find(({ resource }) => resource.line === 20);
  expect((await api.scan(sarifReport([at('a.js', 20), at('a.js', 30)]))).counts).toMatchObject({
    ...NO_CHANGE,
    findings: 2,
  });
  expect((await api.finding(second.id)).resource.line).toBe(30);
});

test('a web finding keeps its identity through ids, wording and severity', async () => {
  const report = (id, title, severity) =>
    agentReport(agentFinding(title, { resource: `https://Shop.example:443/orders/${id}?n=${id}`, severity }));
  const { id } = await api.only(report(17, 'Script runs on the order page', 'low'));
  await api.decide(id, { severity: 'critical', severity_reason: 'Staff open this page.' });
  expect((await api.scan(report('3f2504e0-4f89-11d3-9a0c-0305e82c3301', 'Stored XSS', 'high'))).counts).toMatchObject(
    NO_CHANGE,
  );
  expect(await api.finding(id)).toMatchObject({
    title: 'Stored XSS',
    severity: 'critical',
    reported_severity: 'high',
    severity_rule: 'override',
  });
  expect(await api.decide(id, { severity: null })).toMatchObject({ severity: 'high', severity_rule: 'stated' });
});

test('two weaknesses at one place stay two findings', async () => {
  const graphql = (query) =>
    agentFinding('Open to anyone', {
      resource: 'https://shop.example/graphql',
      request: { method: 'POST', body: { query } },
    });
  const same = (title) => agentFinding(title, { resource: 'https://shop.example/profile' });
  const report = agentReport(
    graphql('{ orders { id } }'),
    graphql('{ users { id } }'),
    same('Script in the name'),
    same('Script in the biography'),
  );
  expect((await api.scan(report)).counts.new).toBe(4);
  expect((await api.scan({ findings: report.findings.toReversed() })).counts).toMatchObject({
    ...NO_CHANGE,
    findings: 4,
  });
});

test("a reporter's fingerprint follows a finding to another place", async () => {
  await api.scan(agentReport(agentFinding('a', { fingerprint: 'checkout-total' })));
  expect((await api.scan(agentReport(agentFinding('b', { fingerprint: 'checkout-total' })))).counts).toMatchObject(
    NO_CHANGE,
  );
});

test('a finding larger than a stored piece comes through whole', async () => {
  const body = 'é😀'.repeat(300_000);
  const { id } = await api.only(agentReport(agentFinding('a', { request: { method: 'POST', body } })));
  expect((await api.finding(id)).request.body === body).toBe(true);
});
