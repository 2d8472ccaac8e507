import { newPage } from '../support/browser.js';
import { agentFinding, agentReport } from '../support/reports.js';
import { shared } from '../support/shared.js';
import { newTenant } from '../support/tenant.js';

test('a person signs in, reads an attack payload as text, and finds the scan in the Temporal UI', async () => {
  const { api, newUser } = await newTenant();
  const title = '<img src=x onerror="document.title=1">';
  const scan = await api.scan(agentReport(agentFinding('a', { title })));
  const { email, password } = await newUser('viewer');

  const page = await newPage();
  await page.goto(shared.url);
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password', { exact: true }).fill(password);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.getByRole('cell', { name: title }).waitFor();
  expect([await page.title(), await page.locator('main img').count()]).toEqual(['Fixpoint', 0]);

  const query = encodeURIComponent(`WorkflowId="${scan.workflow_id}"`);
  await page.goto(`http://127.0.0.1:${shared.ports.temporalUi}/namespaces/default/workflows?query=${query}`);
  expect(await page.getByRole('row').filter({ hasText: 'scanWorkflow' }).innerText()).toContain(scan.id);
});
