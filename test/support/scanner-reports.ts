// One small report for each scanner. Each takes a list of entries, and an entry changes what one record says.
import { jsonLines } from './reports.js';

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const base64 = (text) => Buffer.from(text).toString('base64');

export function burpIssue({ name = 'SQL injection', path = '/search', point = 'q parameter', severity = 'High' } = {}) {
  return `<issue><type>1049088</type><name>${escaped(name)}</name><host ip="192.0.2.1">https://shop.example</host><path><![CDATA[${path}]]></path>
<location><![CDATA[${path} [${point}]]]></location><severity>${severity}</severity><confidence>Firm</confidence>
<issueDetail><![CDATA[Sent <b>&lt;x&gt;</b>, café.]]></issueDetail><vulnerabilityClassifications><![CDATA[<li>CWE-89: SQL</li>]]></vulnerabilityClassifications>
<requestresponse><request method="POST" base64="true">${base64(`POST ${path} HTTP/1.1\r\nHost: shop.example\r\n\r\nq='`)}</request>
<response base64="false"><![CDATA[HTTP/1.1 500 Oops\n\nSyntax error]]></response></requestresponse></issue>`;
}

function semgrepResult({ file = 'app/db.py', line = 10, code = 'run(query)', ...extra } = {}) {
  const metadata = { cwe: ['CWE-89: SQL injection'], owasp: ['A03:2021 - Injection'] };
  return {
    check_id: 'python.lang.raw-query',
    path: file,
    start: { line, col: 5 },
    end: { line, col: 15 },
    extra: {
      message: 'A raw query is run. Bind its values.',
      severity: 'ERROR',
      lines: code,
      fingerprint: 'requires login',
      metadata,
      ...extra,
    },
  };
}

export function checkovResult({ resource = 'aws_s3_bucket.logs', file = '/s3.tf', line = 3, ...extra } = {}) {
  return {
    check_id: 'CKV_AWS_21',
    check_name: 'Versioning is on',
    file_path: file,
    file_line_range: [line, line + 4],
    resource,
    severity: null,
    ...extra,
  };
}

export function trivyVulnerability({ id = 'CVE-2022-22965', version = '5.3.15', ...extra } = {}) {
  const CVSS = { nvd: { V3Score: 9.8, V3Vector: 'CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H' } };
  return {
    VulnerabilityID: id,
    PkgName: 'spring-beans',
    InstalledVersion: version,
    FixedVersion: '5.2.20, 5.3.18, 6.0.1',
    Severity: 'CRITICAL',
    Title: 'Data binding runs code',
    CweIDs: ['CWE-94'],
    CVSS,
    ...extra,
  };
}

export function trivyMisconfiguration(extra = {}) {
  return {
    ID: 'KSV012',
    Title: 'Runs as root',
    Message: "Container 'app' should set runAsNonRoot",
    Severity: 'MEDIUM',
    Status: 'FAIL',
    ...extra,
  };
}

export function grypeMatch({
  id = 'GHSA-jfh8-c2jp-5v3q',
  related = [],
  version = '2.14.1',
  path = '/app/log4j-core.jar',
  severity = 'Critical',
} = {}) {
  return {
    vulnerability: { id, severity, fix: { versions: ['2.15.0'] }, epss: [{ epss: 0.5 }] },
    relatedVulnerabilities: related.map((cve) => ({
      id: cve,
      description: 'Lookups run code.',
      cvss: [{ version: '3.1', metrics: { baseScore: 10 } }],
    })),
    artifact: { name: 'log4j-core', version, type: 'java-archive', locations: [{ path }] },
  };
}

export function prowlerRow({
  uid = 'arn:aws:s3:::logs',
  name = 'logs',
  region = 'eu-west-1',
  status_code = 'FAIL',
  ...extra
} = {}) {
  return {
    metadata: { event_code: 's3_bucket_public_access' },
    finding_info: { uid: '<finding_uid>', title: 'The bucket is not public' },
    severity: 'Critical',
    status: 'New',
    status_code,
    resources: [{ uid, name, type: 'AwsS3Bucket', region }],
    cloud: { provider: 'aws', account: { uid: '111122223333' } },
    unmapped: { compliance: { 'CIS-2.0': ['2.1.4'] } },
    ...extra,
  };
}

export function asffFinding({ uid = 'arn:aws:s3:::logs', status = 'FAILED', ...extra } = {}) {
  return {
    SchemaVersion: '2018-10-08',
    GeneratorId: 'security-control/S3.2',
    AwsAccountId: '111122223333',
    Title: 'Buckets block public reads',
    Severity: { Label: 'HIGH' },
    Resources: [{ Type: 'AwsS3Bucket', Id: uid, Region: 'eu-west-1' }],
    Compliance: status ? { Status: status, RelatedRequirements: ['PCI DSS v3.2.1/1.2.1'] } : undefined,
    ...extra,
  };
}

export function falcoAlert({
  pod = 'web-7d9f8b6c5d-x2k4q',
  time = '2025-03-01T10:00:00.000000001Z',
  rule = 'Terminal shell in container',
} = {}) {
  return {
    rule,
    priority: 'Warning',
    time,
    output: 'A shell was started',
    tags: ['T1059'],
    output_fields: { 'k8s.ns.name': 'shop', 'k8s.pod.name': pod, 'proc.tty': 1, 'proc.pname': null },
  };
}

export const SCANNERS = {
  burp: (entries) =>
    `<?xml version="1.0"?>\n<!DOCTYPE issues [\n<!ELEMENT issues (issue*)>\n]>\n<issues burpVersion="2025.1">${entries.map(burpIssue).join('\n')}</issues>`,
  strix: (entries) =>
    entries.map((entry, index) => ({
      id: `vuln-000${index + 1}`,
      title: 'Any invoice can be read',
      severity: 'high',
      target: 'https://shop.example',
      endpoint: '/api/invoices/7',
      method: 'GET',
      cwe: 'CWE-639',
      cvss: 7.1,
      poc_description: '1. Sign in.\n2. Change the number.',
      evidence: 'Invoice of account 9',
      remediation_steps: 'Check the owner.',
      code_locations: [
        { file: 'api/invoices.js', start_line: 4, end_line: 4, fix_before: 'find(id)', fix_after: 'find(id, owner)' },
      ],
      ...entry,
    })),
  semgrep: (entries, errors = [], scanned = ['app/db.py']) => ({
    results: entries.map(semgrepResult),
    errors,
    paths: { scanned: [...scanned, ...entries.flatMap(({ file }) => file ?? [])] },
  }),
  gitleaks: (entries) =>
    entries.map(({ file = '.env', line = 2, secret = 'plain words only' }) => ({
      RuleID: 'generic-api-key',
      Description: 'Generic API key',
      File: file,
      StartLine: line,
      Secret: secret,
      Match: `KEY ${secret}`,
      Message: `Add ${secret}`,
    })),
  checkov: (entries, results = {}) => ({
    check_type: 'terraform',
    results: { failed_checks: entries.map(checkovResult), ...results },
  }),
  'npm-audit': (entries) => ({
    auditReportVersion: 2,
    vulnerabilities: Object.fromEntries(
      entries.map(({ name = 'minimist', title = 'Prototype pollution', source = 1, via }) => [
        name,
        {
          name,
          via: via ?? [
            {
              source,
              name,
              title,
              url: 'https://github.com/advisories/GHSA-xvch-5gv4-984h',
              severity: 'critical',
              cwe: ['CWE-1321'],
              cvss: { score: 9.8 },
              range: '<1.2.6',
            },
          ],
          nodes: [`node_modules/${name}`],
        },
      ]),
    ),
    metadata: {},
  }),
  'osv-scanner': (entries) => ({
    results: entries.map(({ file = 'go.mod', version = '1.4.0', aliases = [], summary = 'A header overflows' }) => ({
      source: { path: file },
      packages: [
        {
          package: { name: 'example.com/parser', version, ecosystem: 'Go' },
          vulnerabilities: [
            {
              id: 'GO-2024-0001',
              aliases,
              summary,
              severity: [{ score: 'CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H' }],
              affected: [
                { ranges: [{ type: 'SEMVER', events: [{ introduced: '0' }, { fixed: '1.4.2' }, { fixed: '1.3.9' }] }] },
              ],
            },
          ],
        },
      ],
    })),
  }),
  trivy: (entries, image = 'registry.example/shop:1.0') => ({
    SchemaVersion: 2,
    ArtifactName: image,
    ArtifactType: 'container_image',
    Results: [
      { Target: `${image} (debian 12.1)`, Class: 'os-pkgs' },
      { Target: 'Java', Class: 'lang-pkgs', Type: 'jar', Vulnerabilities: entries.map(trivyVulnerability) },
    ],
  }),
  grype: (entries, image = 'shop:1.0') => ({
    matches: entries.map(grypeMatch),
    source: { type: 'image', target: { userInput: image } },
  }),
  prowler: (entries) => entries.map(prowlerRow),
  asff: (entries) => ({ Findings: entries.map(asffFinding) }),
  'kube-bench': (entries) => ({
    Controls: [
      {
        version: 'cis-1.8',
        node_type: 'node',
        tests: [
          {
            results: entries.map(({ number = '4.2.1', status = 'FAIL' }) => ({
              test_number: number,
              test_desc: 'Anonymous requests are off',
              status,
              remediation: 'Turn them off.',
            })),
          },
        ],
      },
    ],
  }),
  kubescape: (entries) => ({
    clusterName: 'staging',
    summaryDetails: {
      controls: { 'C-0057': { scoreFactor: 8 } },
      frameworks: [{ name: 'NSA', controls: { 'C-0057': {} } }],
    },
    results: entries.map(({ kind = 'Deployment', name = 'web', status = 'failed' }) => ({
      resourceID: `apps/v1/shop/${kind}/${name}`,
      controls: [
        {
          controlID: 'C-0057',
          name: 'Privileged container',
          status: { status },
          rules: [{ paths: [{ fixPath: { path: 'spec.privileged', value: 'false' } }] }],
        },
      ],
    })),
  }),
  falco: (entries) => jsonLines(...entries.map(falcoAlert)),
};

export function trivyCluster(...objects) {
  return {
    ClusterName: 'staging',
    Resources: objects.map(([Kind, Name]) => ({
      Namespace: 'shop',
      Kind,
      Name,
      Results: [{ Target: `${Kind}/${Name}`, Class: 'config', Misconfigurations: [trivyMisconfiguration()] }],
    })),
  };
}

export const asText = (report) => (typeof report === 'string' ? report : JSON.stringify(report, null, 1));
