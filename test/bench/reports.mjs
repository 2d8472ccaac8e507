import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

const CATEGORIES = ['idor', 'xss-stored', 'sql-injection', 'ssrf-internal', 'open-redirect', 'csrf'];
const VECTORS = ['C:H/I:H/A:H', 'C:H/I:N/A:N', 'C:L/I:L/A:N', 'C:N/I:N/A:L'];

/** Letters, since identity treats numbers in a path as one place. */
export const word = (index) =>
  [...index.toString(26)].map((digit) => String.fromCharCode(97 + parseInt(digit, 26))).join('');

function agentFinding(index) {
  const path = `/api/area-${word(index)}/records/${index}`;
  return {
    title: `Records of area ${word(index)} are open to other tenants`,
    category: CATEGORIES[index % CATEGORIES.length],
    resource: `https://app-${index % 20}.example${path}`,
    parameter: 'id',
    confidence: index % 3 ? 'high' : 'medium',
    cvss_vector: `CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/${VECTORS[index % VECTORS.length]}`,
    request: { method: 'GET', path, headers: { Accept: 'application/json', Cookie: `sid=s${index}x7f3a9c2e41d8` } },
    response: { status: 200, headers: { 'Content-Type': 'application/json' }, body: `{"record":${index},"tenant":7}` },
    interpretation: 'The record comes back although it belongs to another tenant.',
    narrative: ['Signed in to tenant 3.', `Asked for record ${index}.`, 'Received a record of tenant 7.'],
    cwe: 'CWE-639',
    owasp: 'A01:2021',
    remediation: { text: 'Look the record up within the tenant of the session.' },
  };
}

function sarifResult(index) {
  const region = { startLine: 10 + (index % 5) * 20, snippet: { text: `run(query + input_${word(index)})` } };
  return {
    ruleId: `rule-${index % 40}`,
    level: ['error', 'warning', 'note'][index % 3],
    message: { text: `The value input_${word(index)} reaches a query without being escaped.` },
    locations: [{ physicalLocation: { artifactLocation: { uri: `src/${word(Math.floor(index / 5))}.ts` }, region } }],
  };
}

export const REPORTS = {
  fixpoint: { start: '{"findings":[', record: agentFinding, end: ']}' },
  sarif: {
    start: '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"bench"}},"results":[',
    record: sarifResult,
    end: ']}]}',
  },
};

export function writeReport(path, { start, record, end }, count) {
  function* parts() {
    yield start;
    for (let index = 0; index < count; index += 1) yield (index ? ',\n' : '') + JSON.stringify(record(index));
    yield end;
  }
  return pipeline(Readable.from(parts()), createWriteStream(path));
}
