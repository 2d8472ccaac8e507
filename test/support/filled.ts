import { readFileSync } from 'node:fs';
import { settled } from './estate.js';
import { fakeGitLab } from './fake-hosts.js';
import { newTenant } from './tenant.js';

const REPORTS = {
  prowler: 'aws',
  'kube-bench': 'cluster',
  semgrep: 'shop',
  gitleaks: 'shop',
  'trivy-repository': 'shop',
  'grype-image': 'shop',
  pentest: 'pentest',
};

/** An organisation with the demo's data and a repository. `rewrite` is given each file's JSON. */
export async function filledTenant(rewrite = (value) => value) {
  const tenant = await newTenant();
  const { api } = tenant;
  const file = (name) => rewrite(JSON.parse(readFileSync(`examples/demo/${name}`, 'utf8')), name);
  const [admin, host] = await Promise.all([
    tenant.newUser('admin'),
    fakeGitLab({
      'src/Coupons.java': `${rewrite({ comment: '// Coupons' }).comment}\n${file('semgrep.json').results[1].extra.lines}\n`,
    }),
  ]);
  await admin.post('/connections', host.connection);
  await api.post('/configs', { name: 'shop', repository: host.connection.project });
  for (const name of ['kubernetes', 'aws-config']) await api.post('/inventory?cluster=prod', file(`${name}.json`));
  for (const [name, config] of Object.entries(REPORTS)) await api.scan(file(`${name}.json`), { config });
  await api.scan(JSON.stringify(file('falco.jsonl')), { config: 'runtime' });
  const [[issue], [asset]] = [
    (await settled(api, '/issues')).items,
    (await settled(api, '/assets?kind=compute')).items,
  ];
  const findings = await api.findings();
  const fixable = findings.find(({ category }) => category === 'weak-cryptography');
  const address = { product: 'code', finding_type: 'sast', id: fixable.id };
  const [{ id: attempt_id }] = (await api.post('/fixes/request', { ids: [fixable.id] })).attempts;

  /** A valid call of each tool, with what it must return. */
  const CALLS = {
    svc_findings_search: [{ product: 'pentest' }, { count: 2 }],
    svc_finding_get: [address, { id: fixable.id }],
    svc_findings_summary: [{ product: 'cloud', group_by: 'resource' }, { total: 3 }],
    svc_findings_trend: [{ product: 'code', days: 7 }, { series: [{ new: 5 }] }],
    svc_issues_search: [{}, { has_more: false, up_to_date: expect.any(Boolean) }],
    svc_issue_get: [{ id: issue.id }, { id: issue.id }],
    svc_get_remediation: [address, { auto_fix_available: true }],
    svc_assets_search: [{ provider: 'aws' }, { count: 5 }],
    svc_asset_get: [{ id: asset.id }, { id: asset.id }],
    svc_asset_exposure_graph: [{ resource: asset.id }, { asset: { exposure: 'exposed' } }],
    svc_k8s_inventory: [{}, { total: 15 }],
    svc_compliance_summary: [{ framework: 'CIS' }, { total: 7 }],
    svc_connections: [{}, { has_more: false }],
    svc_scan_status: [{}, { count: 6 }],
    svc_workflow_search: [{ product: 'pentest' }, { count: 2 }],
    svc_attack_paths: [{}, { count: 2 }],
    svc_cve_lookup: [{ cve_id: 'cve-2021-44228' }, { cve_id: 'CVE-2021-44228' }],
    svc_agents: [{}, { items: [{ name: 'Red' }, { name: 'Blue' }, { name: 'Green' }] }],
    svc_setup_guide: [
      { topic: 'Cursor' },
      { steps: [expect.any(String), expect.stringContaining(`"url": "${api.url}/mcp"`)] },
    ],
    svc_finding_update_status: [{ ...address, status: 'in_progress' }, { status: 'in_progress' }],
    svc_finding_create_ticket: [address, { provider: 'gitlab' }],
    svc_issue_update: [{ id: issue.id, status: 'in_progress' }, { status: 'in_progress' }],
    svc_fix_preview: [{ finding_type: 'sast', id: fixable.id }, { status: 'queued' }],
    svc_fix_apply: [{ ids: [fixable.id] }, { attempts: [{ approval_url: expect.stringContaining('/fixes/') }] }],
    svc_fix_status: [{ attempt_id }, { awaiting_approval: true }],
    svc_triage_top_risks: [{ limit: 3 }, { has_more: true }],
    svc_remediate_finding: [address, { finding: { id: fixable.id } }],
    svc_compliance_gap: [{ framework: 'pci' }, { failed: 3 }],
    svc_blast_radius: [{ resource: asset.id }, { asset: { id: asset.id } }],
  };
  return { ...tenant, admin, host, findings, address, asset, CALLS };
}
