import { accept } from '../support/acceptance.js';
import { outsideCluster } from '../support/cluster.js';
import { fakeGitLab } from '../support/fake-hosts.js';
import { connected, FILES, semgrepOf } from '../support/fixing.js';
import { agentFinding, agentReport } from '../support/reports.js';
import { temporalClient } from '../support/shared.js';
import { reportedShop } from '../support/shop.js';
import { newTenant } from '../support/tenant.js';
import { daysAgo, inSeconds, until } from '../support/waiting.js';
import { waitingFor, workflowFailure, workflowHandle } from '../support/workflows.js';

// A Schedule visits every organisation, so on the shared database it would disturb other files' tests.
const [cluster, temporal] = await Promise.all([outsideCluster(), temporalClient()]);
const [{ url }, context] = await Promise.all([cluster.run('start'), cluster.connect()]);
const [on, { store }] = [{ context, url }, context];
const scheduleOf = (name) => temporal.schedule.getHandle(`${cluster.settings.TEMPORAL_TASK_QUEUE}/${name}`);
const trigger = (name) => scheduleOf(name).trigger('ALLOW_ALL');
for (const name of ['housekeeping', 'retention', 'sla-digest']) await scheduleOf(name).pause();

async function terminate({ workflow_id }) {
  await (await workflowHandle(workflow_id)).terminate();
  const query = `WorkflowId = '${workflow_id}' AND ExecutionStatus = 'Running'`;
  await until(async () => (await temporal.workflow.count(query)).count === 0);
}

test('housekeeping starts a terminated workflow again, and it does what came due meanwhile', async () => {
  const host = await fakeGitLab(FILES);
  const { api: linked, id, org, connectionId, request, reaches } = await connected(host.connection, undefined, { on });
  await linked.post(`/findings/${id}/tickets`, {});
  const scan = await linked.scan(semgrepOf(), { ref: 'feature', commit: host.repository.advance('feature') });
  const sync = { workflow_id: `ticket-sync/${org.name}/${connectionId}` };
  const { api, org: accepting } = await newTenant({ on });
  const [attempt, due] = [await request(), await accept(api, ['a', 'b'])];
  const { acceptance_id } = await api.decide(due.ids[1], { expires_at: inSeconds(86_400) });
  const waiting = await api.get(`/acceptances/${acceptance_id}`);
  const running = [attempt, due, waiting, sync, scan.pull_request];
  for (const record of running) await waitingFor(record);
  await until(async () => !(await store.outbox.exists({ 'input.org': { $in: [org.id, accepting.id] } })));
  await Promise.all(running.map(terminate));
  host.ticket().decline();
  host.openPull('feature');
  expect((await api.withWorkflow(due.path)).workflow.status).toBe('terminated');

  const past = new Date(Date.now() - 1000);
  await store.fixes.updateOne({ org: org.id, _id: attempt.id }, { expires_at: past });
  await store.acceptances.updateOne({ org: accepting.id, _id: due.id }, { expires_at: past });
  await store.findings.updateOne({ org: accepting.id, _id: due.ids[0] }, { 'lifecycle.expires_at': past });
  await trigger('housekeeping');
  await Promise.all([reaches(attempt.id, 'expired'), due.reaches('expired')]);
  await until(() => host.statuses.length > 0 && host.ticket().comments.length > 0);
  expect(await api.findings()).toMatchObject([
    { status: 'open', tags: ['acceptance-expired'] },
    { status: 'accepted' },
  ]);
  expect((await waitingFor(waiting)).until).toBe((await api.get(`/acceptances/${waiting.id}`)).next_reminder_at);
});

test("a schedule re-tests a target's findings in one workflow, at its pace", async () => {
  const { api, shop, idor, configure } = await reportedShop({ on, settings: { requests_per_minute: 30 } });
  await api.scan(agentReport(...['a', 'b'].map((name) => idor(name, { resource: `${shop.origin}/${name}` }))));
  const start = Date.now();
  await configure({ every_days: 7 });
  await trigger('housekeeping');
  await until(() => shop.requests.length === 3);
  expect(shop.requests[2].at - start).toBeGreaterThanOrEqual(4000);
  const retests = await Promise.all((await api.findings()).map(async ({ id }) => (await api.finding(id)).last_retest));
  expect(retests).toMatchObject(Array(3).fill({ trigger: 'schedule', workflow_id: retests[0].workflow_id }));
});

test('the daily digest goes to organisations that have something overdue', async () => {
  const [{ api }, quiet] = await Promise.all([newTenant({ on }), newTenant({ on })]);
  const findings = ['critical', 'high', 'low'].map((severity) => agentFinding(severity, { severity }));
  await api.scan(agentReport(...findings), { scanned_at: daysAgo(40) });
  await quiet.api.scan(agentReport(agentFinding('a', { severity: 'medium' })));
  const schedule = scheduleOf('sla-digest');
  const [first, second] = (await schedule.describe()).info.nextActionTimes;
  expect(second - first).toBe(86_400_000);
  await trigger('sla-digest');
  expect(await until(async () => (await api.get('/notifications?event=sla.digest')).items[0])).toMatchObject({
    count: 2,
    findings: [{ title: 'critical' }, { title: 'high' }],
    details: { by_severity: { critical: 1, high: 1, low: 0 } },
  });
  const run = await until(async () => (await schedule.describe()).info.recentActions.at(-1));
  await temporal.workflow.getHandle(run.action.workflow.workflowId).result();
  expect((await quiet.api.get('/notifications')).count).toBe(0);
});

test("the nightly sweep follows each organisation's retention, and one that fails stops no other", async () => {
  const tenants = await Promise.all(
    [30, 30, 500].map(async (retention_days) => {
      const tenant = await newTenant({ on });
      await (await tenant.newUser('admin')).patch('/org', { retention_days });
      const report = agentReport(agentFinding('a', { response: { body: 'data' } }));
      return {
        ...tenant,
        id: (await tenant.api.only(report, { scanned_at: daysAgo(retention_days === 30 ? 31 : 400) })).id,
      };
    }),
  );
  await store.findings.updateOne({ org: tenants[0].org.id }, { recorded: Buffer.from('damaged') });
  await trigger('retention');
  const [broken, healthy] = await Promise.all(
    tenants
      .slice(0, 2)
      .map(({ api }) =>
        until(async () => (await api.get('/retention/sweeps')).items.find(({ finished_at }) => finished_at)),
      ),
  );
  expect([broken, healthy]).toMatchObject([
    { status: 'failed' },
    { status: 'completed', removed: 1, by: { kind: 'system' } },
  ]);
  expect(await workflowFailure(broken.workflow_id)).toMatch(/^InternalError/);
  const isSwept = async ({ api, id }) => Boolean((await api.get(`/findings/${id}/evidence`)).items[0].swept_at);
  expect(await Promise.all(tenants.slice(1).map(isSwept))).toEqual([true, false]);
});
