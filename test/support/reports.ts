// Small reports in each format. A name such as "a" gives each record its own title and place.

export function agentFinding(name, extra = {}) {
  return {
    title: name,
    category: 'xss-stored',
    resource: `https://shop.example/${name}`,
    severity: 'medium',
    ...extra,
  };
}

export function agentReport(...findings) {
  return { findings: findings.map((finding) => (typeof finding === 'string' ? agentFinding(finding) : finding)) };
}

export function sarifResult(name, { file = `src/${name}.js`, line = 10, snippet = `run(${name})`, ...extra } = {}) {
  const region = { startLine: line, snippet: snippet ? { text: snippet } : undefined };
  return {
    ruleId: 'no-eval',
    message: { text: name },
    locations: [{ physicalLocation: { artifactLocation: { uri: file }, region } }],
    ...extra,
  };
}

export function sarifReport(results, { tool = 'linter', rules = [], ...run } = {}) {
  const list = results.map((result) => (typeof result === 'string' ? sarifResult(result) : result));
  return { version: '2.1.0', runs: [{ tool: { driver: { name: tool, rules } }, results: list, ...run }] };
}

export function zapAlert(instances, extra = {}) {
  return {
    pluginid: '40018',
    alertRef: '40018',
    name: 'SQL Injection',
    riskcode: '3',
    confidence: '2',
    desc: '<p>A value reaches the query &amp; changes it.</p>',
    solution: '<p>Bind the value.</p>',
    reference: '<p>https://docs.example/sql</p>',
    cweid: '89',
    instances: instances.map((instance) =>
      typeof instance === 'string' ? { uri: instance, method: 'GET' } : instance,
    ),
    ...extra,
  };
}

export function zapReport(...alerts) {
  return { '@programName': 'ZAP', '@version': '2.16.1', site: [{ '@name': 'https://shop.example', alerts }] };
}

export function nucleiResult(name, extra = {}) {
  return {
    'template-id': name,
    info: { name, severity: 'low' },
    type: 'http',
    host: 'shop.example',
    'matched-at': 'https://shop.example/',
    ...extra,
  };
}

export function jsonLines(...records) {
  return records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');
}

/** Letters for a number, since identity treats numbers in a path as one place. */
export function word(index) {
  return [...index.toString(26)].map((digit) => String.fromCharCode(97 + parseInt(digit, 26))).join('');
}
