import { button, completeDialog, eventually, fillDialog, newPage, picture } from '../support/browser.js';
import { grypeImage, trivyImage } from '../support/dependencies.js';
import { quickTenant } from '../support/in-process.js';
import { assistant } from '../support/mcp.js';
import { agentFinding, agentReport } from '../support/reports.js';

const statuses = async (api) => (await api.findings()).map(({ status }) => status);

/** As in a large organisation, the next rule takes effect only after its request is answered. */
async function delayRule(page) {
  let saving;
  await page.route('**/api/v1/rules', (route) => {
    saving = route.request();
    return route.fulfill({ json: { id: 'slow', applying: true } });
  });
  await page.route('**/api/v1/rules/slow', async (route) =>
    route.fulfill({ response: await page.request.fetch(saving) }),
  );
}

test('one row stands for two tools, a group is decided whole, and a rule is made from a finding', async () => {
  const { api, newUser } = await quickTenant();
  const packages = [{ fix: '1.3.0' }, { id: 'CVE-2001-7002', name: 'minimist', fix: '1.2.6' }];
  for (const report of [trivyImage(packages), grypeImage(packages)]) await api.scan(report);
  const page = await newPage(await newUser('member'));
  await page.goto('/findings?group_by=package');
  await eventually(() => page.getByText('grype + trivy').count(), 2);
  await picture(page, 'inbox-groups');
  await button(page, 'Act on all of minimist').click();
  await button(page.getByRole('dialog'), 'Mute…').click();
  await completeDialog(page, { Justification: 'Unused' }, 'Mute');
  expect(await statuses(api)).toEqual(['open', 'open', 'muted', 'muted']);

  await page.getByRole('link', { name: 'Fix first' }).click();
  await page.getByText('left-pad to 1.3.0').waitFor();
  await picture(page, 'fix-first');
  await page.getByRole('link', { name: '1 finding' }).click();
  await page.getByRole('link', { name: /CVE-2001-7001/ }).click();
  await button(page.locator('aside'), 'Make a rule').click();
  await fillDialog(page, { Name: 'Base image', Action: 'accepted', Justification: 'Until March' }, 'Preview');
  await page.getByText('It would change 2 open findings now.').waitFor();
  await picture(page, 'rule-preview');
  await delayRule(page);
  await completeDialog(page, {}, 'Save rule');
  await page.getByRole('link', { name: 'Base image' }).waitFor();
  await picture(page, 'finding-linked');
  await page.getByRole('link', { name: 'Base image' }).click();
  await button(page, 'Delete Base image').first().click();
  await completeDialog(page, {}, 'Delete');
  await eventually(() => statuses(api), ['open', 'open', 'muted', 'muted']);
  expect(page.troubles).toEqual([]);
  await page.close();
});

test("a person confirms an assistant's proposal, and takes back what it did by itself", async () => {
  const { api, newKey, newUser } = await quickTenant();
  await api.scan(agentReport('Reflected XSS', agentFinding('SQL injection', { severity: 'critical' })));
  const [findings, { call }] = [await api.findings(), await assistant(await newKey({ name: 'Helper' }))];
  for (const { id } of findings)
    await call('svc_findings_change', { ids: [id], status: 'muted', justification: 'Only on staging.' });
  const page = await newPage(await newUser('admin'));
  await page.goto(`/findings/${findings[1].id}`);
  await page.getByRole('link', { name: 'a proposal' }).click();
  await page.getByRole('link', { name: 'SQL injection' }).waitFor();
  await picture(page, 'proposal-pending');
  await button(page, 'Confirm').click();
  await page.getByText('That changed 1 finding.').waitFor();
  expect(await statuses(api)).toEqual(['muted', 'muted']);

  await page.getByRole('link', { name: 'Organization' }).click();
  await button(page, 'Changes by Helper').click();
  await page.getByText('This takes back its changes to 1 finding.').waitFor();
  await picture(page, 'key-undo');
  await button(page, 'Take back').click();
  await page.getByText('This took back').waitFor();
  expect([await statuses(api), page.troubles]).toEqual([['open', 'muted'], []]);
  await page.close();
});

test('the inbox keeps what was typed and chosen', async () => {
  const { api, newUser } = await quickTenant();
  const { id } = await api.only(agentReport('a'));
  await api.decide(id, { assignee: 'ana' });
  const page = await newPage(await newUser('member'));
  await page.goto(`/findings?utm_source=mail&open=${id}`);
  await button(page, 'Category').click();
  await page.locator('.popover-panel').getByText('xss-stored').click();
  await page.waitForURL(/category=xss-stored/);
  await page.keyboard.press('Escape');

  const panel = page.locator('aside');
  await button(panel, 'More').click();
  await button(panel, 'Assign…').click();
  await button(page.getByRole('dialog'), 'Assign').click();
  expect(await page.locator('dialog input:invalid').count()).toBe(1);
  await button(page, 'Cancel').click();

  await button(panel, 'Mute').click();
  await page.getByLabel('Justification').fill('A long reason');
  await Promise.all([
    page.waitForEvent('dialog').then((question) => question.dismiss()),
    page.keyboard.press('Escape'),
  ]);
  expect(await page.getByLabel('Justification').inputValue()).toBe('A long reason');
  await button(page, 'Cancel').click();

  await page.getByRole('tab', { name: 'History' }).click();
  await panel.getByRole('textbox').fill('Once');
  await button(panel, 'Add comment').evaluate((submit) => [submit.click(), submit.click()]);
  await eventually(() => panel.getByRole('textbox').inputValue(), '');
  expect([(await api.get(`/findings/${id}/comments`)).count, (await api.finding(id)).assignee]).toEqual([1, 'ana']);

  await button(page, 'Add finding').click();
  const entered = {
    Title: 'No leavers process',
    About: 'process',
    'Address or name': 'Offboarding of staff',
    Category: 'idor',
    Severity: 'low',
    Confidence: 'high',
  };
  await completeDialog(page, entered, 'Add finding');
  expect(await api.findings({ config: 'manual' })).toMatchObject([
    { severity: 'low', resource: { type: 'process', name: 'Offboarding of staff' } },
  ]);
  await page.close();
});
