import { accept } from '../support/acceptance.js';
import { agentReport, word } from '../support/reports.js';
import { reportedShop } from '../support/shop.js';
import { newTenant } from '../support/tenant.js';
import { inSeconds, until } from '../support/waiting.js';
import { historyOf, workflowHandle, workflowResult } from '../support/workflows.js';

/** Returns the events of the run that was replaced. */
async function wakeUntilContinued({ workflow_id }) {
  const handle = await workflowHandle(workflow_id);
  const { runId } = await handle.describe();
  await until(async () => {
    await handle.signal('changed');
    return (await handle.describe()).runId !== runId;
  });
  return (await historyOf(workflow_id, runId)).events;
}

test.concurrent('an acceptance that is woken often goes on in a new run, and still expires', async () => {
  const { api } = await newTenant();
  const acceptance = await accept(api, ['a']);
  const events = await wakeUntilContinued(acceptance);
  expect(events.at(-1).workflowExecutionContinuedAsNewEventAttributes).toBeTruthy();
  expect(events.filter((event) => event.activityTaskScheduledEventAttributes).length).toBeLessThan(20);
  const { memo } = await (await workflowHandle(acceptance.workflow_id)).describe();
  expect(memo.summary).toBe('Bring an accepted risk back for review');
  await acceptance.renewFor(2);
  await acceptance.reaches('expired');
  expect(await api.findings()).toMatchObject([{ status: 'open' }]);
});

test.concurrent('so does a rule, which is still taken back', async () => {
  const { api } = await newTenant();
  await api.scan(agentReport('a'));
  const set = { status: 'muted', justification: 'Test code' };
  const rule = await api.post('/rules', { name: 'All', match: { config: 'main' }, set, expires_at: inSeconds(3600) });
  await wakeUntilContinued(rule);
  expect(await api.statuses()).toEqual({ a: 'muted' });
  await api.delete(`/rules/${rule.id}`);
  await until(async () => (await api.statuses()).a === 'open');
});

test.concurrent('many re-tests take several runs, and the last counts them all', async () => {
  const { api, id, shop, idor } = await reportedShop();
  const others = Array.from({ length: 11 }, (_, index) =>
    idor(word(index), { resource: `${shop.origin}/${word(index)}/1` }),
  );
  await api.scan(agentReport(...others), { partial: true });
  await api.post('/findings/bulk', { ids: (await api.findings()).map((finding) => finding.id), status: 'resolved' });
  const { workflow_id } = (await api.finding(id)).last_retest;
  const { outcome, ...verdicts } = await workflowResult(workflow_id);
  expect([outcome, Object.values(verdicts).reduce((sum, count) => sum + count)]).toEqual(['completed', 12]);
  expect((await historyOf(workflow_id)).activities.filter((name) => name === 'applyVerdict')).toHaveLength(2);
});
