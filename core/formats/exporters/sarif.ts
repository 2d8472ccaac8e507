import { hash } from 'node:crypto';
import { generalisePath } from '../../rules/identity/web-place.js';
import { LIMITS } from '../../rules/limits.js';
import { cut, oneLine, percentEncode, slug, unique } from '../../rules/text.js';
import type { Severity } from '../../rules/vocabulary.js';
import type { Batches, ExportedFinding, ExportHeading } from './exported.js';

const SCHEMA = 'https://json.schemastore.org/sarif-2.1.0.json';
/** With the words that mark a cut, this stays within GitHub's 1,024 characters. */
const DESCRIPTION_CHARS = 950;

/** Each score lies in the middle of GitHub's band, whose edges differ from those of CVSS. */
const GRADES: Record<Severity, { level: string; score: string }> = {
  critical: { level: 'error', score: '9.5' },
  high: { level: 'error', score: '8.0' },
  medium: { level: 'warning', score: '5.5' },
  low: { level: 'note', score: '2.0' },
  info: { level: 'note', score: '0.0' },
};

/** In a SARIF message, braces mark a placeholder and brackets a link. */
function message(text: string): { text: string } {
  const unlinked = text.includes('](') ? text.replace(/[\\[\]]/g, '\\$&') : text;
  return { text: unlinked.replace(/[{}]/g, '$&$&') };
}

function description(text: string): { text: string } {
  const whole = message(cut(text, DESCRIPTION_CHARS));
  return whole.text.length <= 1024 ? whole : message(cut(text, DESCRIPTION_CHARS / 2));
}

/** GitHub refuses a whole file for one absolute address, so what has no file gets a stable path that need not exist. */
function pathOf({ product, resource }: ExportedFinding): string {
  const { file, name, uid } = resource;
  const address = /^https?:/i.test(name) ? URL.parse(name) : null;
  const place = address ? address.host + generalisePath({ path: address.pathname, fragment: address.hash }) : uid;
  const path = product === 'code' && file ? file : `${product}/${place}`;
  const segments = path
    .slice(0, 500)
    .split(/[/\\]/)
    .filter((segment) => !/^\.{0,2}$/.test(segment));
  return segments.map((segment) => segment.replace(/[^\w.~@+-]+/g, percentEncode)).join('/') || product;
}

/** GitHub reads severity from the rule, so each severity needs a rule of its own. */
function ruleIdOf({ product, rule_id, cve_id, category, severity }: ExportedFinding): string {
  return `${product}/${oneLine(cve_id ?? rule_id ?? category).slice(0, 200)}/${severity}`;
}

function ruleOf(finding: ExportedFinding): object {
  const { product, category, severity, cwe, remediation } = finding;
  // Findings that share only a category have nothing else in common, so none of them speaks for the rule.
  const isScannerRule = Boolean(finding.cve_id ?? finding.rule_id);
  const name = oneLine(isScannerRule ? finding.title : category.replaceAll('-', ' ')) || product;
  const about = isScannerRule && finding.description?.trim() ? finding.description : `${name} (${severity} severity)`;
  const advice = isScannerRule && remediation.text?.trim() ? remediation.text : 'The alert says how to mend it.';
  const cweTag = cwe && `external/cwe/${slug(cwe)}`;
  return {
    id: ruleIdOf(finding),
    shortDescription: description(name),
    fullDescription: description(about),
    help: description(advice),
    defaultConfiguration: { level: GRADES[severity].level },
    properties: {
      'security-severity': GRADES[severity].score,
      tags: unique(['security', product, category.slice(0, 100), cweTag].filter(Boolean)),
    },
  };
}

function resultOf(finding: ExportedFinding): object {
  const { id, title, resource, parameter, remediation, severity } = finding;
  const line = finding.product === 'code' ? Math.max(1, Math.trunc(resource.line ?? 1)) : 1;
  const lines = [
    cut(title, 300),
    `At ${cut(resource.name, 500)}${parameter ? `, parameter ${cut(parameter, 100)}` : ''}`,
    remediation.text && `Remediation: ${cut(remediation.text, 500)}`,
    finding.url,
  ];
  const region = { startLine: line, startColumn: 1, endLine: line, endColumn: 2 };
  return {
    ruleId: ruleIdOf(finding),
    level: GRADES[severity].level,
    message: message(lines.filter(Boolean).join('\n')),
    locations: [{ physicalLocation: { artifactLocation: { uri: pathOf(finding) }, region } }],
    partialFingerprints: { primaryLocationLineHash: `${id}:1` },
  };
}

/** GitHub closes the alerts that a newer upload of the same category lacks, so other filters make another category. */
function scopeOf({ product, config, ...others }: ExportHeading['filters']): string[] {
  const narrowing = Object.entries<unknown>(others)
    .filter(([name, value]) => value !== undefined && !(name === 'state' && [value].flat().includes('NEW')))
    .map(([name, value]) => JSON.stringify([name, [value].flat().toSorted()]))
    .toSorted();
  return [
    ...[product, config].flatMap((names) => (names ? slug(names.toSorted().join(' ')) : [])),
    ...(narrowing.length > 0 ? [`filter-${hash('sha256', narrowing.join()).slice(0, 12)}`] : []),
  ];
}

/** Starts another run where GitHub would stop keeping results. A run's rules follow its results, so nothing is read twice. */
export async function* exportSarif({ filters }: ExportHeading, batches: Batches): AsyncIterable<string> {
  const scope = scopeOf(filters);
  const rules = new Map<string, object>();
  let [run, results] = [1, 0];
  const endRun = (): string => {
    const category = ['fixpoint', ...scope, ...(run > 1 ? [`part-${run}`] : [])].join('/');
    const driver = { name: 'Fixpoint', rules: [...rules.values()] };
    rules.clear();
    [run, results] = [run + 1, 0];
    return `\n],${JSON.stringify({ tool: { driver }, automationDetails: { id: `${category}/` } }).slice(1)}`;
  };
  yield `{"$schema":"${SCHEMA}","version":"2.1.0","runs":[{"results":[`;
  for await (const batch of batches) {
    let text = '';
    for (const finding of batch) {
      if (results === LIMITS.resultsPerSarifRun) text += `${endRun()},{"results":[`;
      if (!rules.has(ruleIdOf(finding))) rules.set(ruleIdOf(finding), ruleOf(finding));
      text += `${results++ ? ',' : ''}\n${JSON.stringify(resultOf(finding))}`;
    }
    yield text;
  }
  yield `${endRun()}]}\n`;
}
