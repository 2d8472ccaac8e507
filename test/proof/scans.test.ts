import { createConfig, getConfig, listConfigs } from '../../core/services/configs.js';
import { gate, GateQuery } from '../../core/services/gate.js';
import { deleteReplacedCoverage } from '../../core/services/scans/coverage.js';
import { listSubjects } from '../../core/services/scans/read.js';
import { loadOrganisation } from '../../core/services/tenancy/organisations.js';
import { outsideCluster } from '../support/cluster.js';
import { inProcess } from '../support/in-process.js';
import { agentFinding, agentReport, jsonLines, nucleiResult, sarifReport, sarifResult } from '../support/reports.js';
import { checkovResult, grypeMatch, SCANNERS } from '../support/scanner-reports.js';

const PAGE = { limit: 50, offset: 0 };
const PULL = { ref: 'refs/pull/1/merge' };
let context;
beforeAll(async () => {
  context = await (await outsideCluster()).connect();
});

const standings = async (org) => (await org.findings()).map(({ status, tags }) => [status, ...tags].join(' '));
const verdictOf = async ({ actor }, query) =>
  (await gate(context, actor, GateQuery.parse({ fail_on: 'medium', ...query }))).result;

test('what is left out without proof stays open as not-seen, until it is reported, resolved or vouched for', async () => {
  const org = await inProcess(context);
  const all = jsonLines(...['a', 'b', 'c'].map((name) => nucleiResult(name)));
  await org.scan(all);
  const silent = await org.scan('', { format: 'nuclei' });
  expect(silent.counts).toMatchObject({ resolved: 0, unproven: 3 });
  expect(silent.notes.at(-1)).toMatch(/^It left 3 findings open as not-seen, because /);
  const listed = await org.findings({ scan: silent.id, tag: 'not-seen' });
  await org.decide(listed[1], { status: 'resolved' });
  await org.scan(jsonLines(nucleiResult('a')), { partial: true });
  expect(await standings(org)).toEqual(['open', 'resolved', 'open not-seen']);
  const vouched = await org.scan('', { format: 'nuclei', complete: true });
  expect(await standings(org)).toEqual(['fixed', 'fixed', 'fixed']);
  expect((await org.findings({ closed_by: vouched.id })).map(({ closure }) => closure)).toEqual(
    Array(3).fill({ by: 'scan', id: vouched.id, at: vouched.scanned_at, reason: expect.stringContaining('uploader') }),
  );
  await expect(org.scan(all, { complete: true, partial: true })).rejects.toThrow('cannot be combined');
});

test('one config holds several subjects, and a scan and its gate keep to their own', async () => {
  const org = await inProcess(context);
  await org.scan(SCANNERS.trivy([{}], 'shop:1'));
  const blog = await org.scan(SCANNERS.trivy([], 'blog:1'), { filename: 'blog, clean.json' });
  expect(await standings(org)).toEqual(['open']);
  expect((await org.findings())[0].subject).toEqual({ kind: 'image', name: 'shop' });
  expect([blog.filename, (await listSubjects(context, org.actor, blog.id, PAGE)).items]).toMatchObject([
    'blog, clean.json',
    [{ kind: 'image', name: 'blog', tool: 'trivy' }],
  ]);
  const again = await org.scan(SCANNERS.trivy([{}], 'shop:1'));
  const queries = [{ scan: blog.id }, { scan: again.id }, { config: 'main' }];
  expect(await Promise.all(queries.map((query) => verdictOf(org, query)))).toEqual(['pass', 'fail', 'fail']);
});

test("one tool's good run does not cover for another's bad one, until that is mended or undone", async () => {
  const org = await inProcess(context);
  const verdicts = [];
  const ask = async (query = {}) => verdicts.push(await verdictOf(org, { config: 'main', ...query }));
  const idle = await org.scan(SCANNERS.semgrep([], [], []));
  await org.scan(sarifReport([]));
  await ask();
  await org.undo(idle);
  await ask();
  await org.scan(SCANNERS.semgrep([], [{ level: 'warn', path: 'broken.py' }]));
  await ask();
  await ask({ strict: true });
  expect(verdicts).toEqual(['unknown', 'pass', 'pass', 'unknown']);
});

test.each([
  [
    'Checkov',
    (...names) => SCANNERS.checkov([], { skipped_checks: names.map((resource) => checkovResult({ resource })) }),
  ],
  [
    'Grype',
    (...names) => ({
      ...SCANNERS.grype([]),
      ignoredMatches: names.map((id) => ({ ...grypeMatch({ id }), appliedIgnoreRules: [{ vulnerability: id }] })),
    }),
  ],
  [
    'SARIF',
    (...names) => sarifReport(names.map((name) => sarifResult(name, { suppressions: [{ kind: 'inSource' }] }))),
  ],
])("a pull request's own suppression in %s fails its gate, and the branch's does not", async (_, ignoring) => {
  const org = await inProcess(context);
  await org.scan(ignoring('old'));
  const [same, more] = [await org.scan(ignoring('old'), PULL), await org.scan(ignoring('old', 'new'), PULL)];
  expect([await verdictOf(org, { scan: same.id }), await verdictOf(org, { scan: more.id })]).toEqual(['pass', 'fail']);
});

test('the gate does not pass on a feed that has not been loaded for a month', async () => {
  const org = await inProcess(context);
  await org.scan(sarifReport([]));
  const verdicts = [];
  for (const days of [29, 31]) {
    const loaded_at = new Date(Date.now() - days * 86_400_000);
    await context.store.feeds.updateOne({ _id: 'kev' }, { entries: 1, loaded_at }, { upsert: true });
    verdicts.push(await verdictOf(org, { config: 'main', kev: true }));
  }
  expect(verdicts).toEqual(['pass', 'unknown']);
});

test('a late upload adds only what the later scan did not cover', async () => {
  const org = await inProcess(context);
  await org.scan(SCANNERS.semgrep([], [], ['covered.py']));
  await org.scan(SCANNERS.semgrep([], [], ['covered.py']));
  await deleteReplacedCoverage(context, org.actor.org);
  expect(await context.store.coverage.distinct('scan', { org: org.actor.org.id })).toHaveLength(1);
  await org.scan(SCANNERS.semgrep([{ file: 'covered.py' }, { file: 'other.py' }]), { scanned_at: '2020-01-01' });
  expect((await org.findings()).map(({ resource }) => resource.file)).toEqual(['other.py']);
});

test('a finding does not follow a rename out of a file that is still there', async () => {
  const org = await inProcess(context);
  await org.scan(SCANNERS.semgrep([{ file: 'a.py' }]));
  await org.decide((await org.findings())[0], { status: 'muted', justification: 'Only in tests.' });
  await org.scan(SCANNERS.semgrep([{ file: 'b.py' }], [], ['a.py']));
  expect((await standings(org)).sort()).toEqual(['muted', 'open']);
});

test('a failed first upload leaves no config, and its name stays free', async () => {
  const org = await inProcess(context);
  const failed = await org.scan({ findings: [{ title: 'No place' }] }, { format: 'fixpoint' });
  expect(failed).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('none can be used'),
    skipped: [{ at: 'findings[0]' }],
  });
  await expect(getConfig(context, org.actor, 'main')).rejects.toThrow('not found');
  await org.scan('no report', { config: 'other' });
  expect((await listConfigs(context, org.actor, PAGE)).count).toBe(0);
  await org.scan(agentReport('a'));
  await org.scan('no report');
  await createConfig(context, org.actor, { name: 'other', branch: 'trunk' });
  expect((await listConfigs(context, org.actor, PAGE)).items).toMatchObject([
    { name: 'main' },
    { name: 'other', branch: 'trunk' },
  ]);
});

test('under a policy, what was decided while a finding was low ends when a scan raises it, and no comment mutes a raised one', async () => {
  const { actor } = await inProcess(context);
  await context.store.orgs.updateOne({ _id: actor.org.id }, { approver_required_from: 'high' });
  const org = await inProcess(context, await loadOrganisation(context, actor.org.id));
  const rated = (severity) => agentReport(...['a', 'b'].map((name) => agentFinding(name, { severity })));
  await org.scan(rated('low'));
  await org.scan(sarifReport(['c']));
  const [a, b, c] = await org.findings();
  await org.decide(a, { status: 'accepted' });
  await org.decide(b, { severity: 'info', severity_reason: 'Harmless.' });
  await org.decide(c, { severity: 'critical', severity_reason: 'Reachable.' });
  await org.scan(rated('critical'));
  await org.scan(sarifReport([sarifResult('c', { suppressions: [{ kind: 'inSource' }] })]));
  expect((await org.findings()).map(({ status, severity }) => `${status} ${severity}`)).toEqual(
    Array(3).fill('open critical'),
  );
});
