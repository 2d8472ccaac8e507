import { z } from 'zod';
import type { FindingDetails } from '../../rules/finding.js';
import { webIdentity } from '../../rules/identity/identity.js';
import { Flag, numeric, parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { scannerSeverity } from '../../rules/severity.js';
import { cut } from '../../rules/text.js';
import { parseWebAddress } from '../../rules/web-address.js';
import { categoryOf, cveIn, cweOf } from '../classification.js';
import {
  anyCaseObject,
  lenient,
  linksIn,
  Prose,
  reportRecord,
  ShortText,
  text,
  TEXT_CHARS,
  textList,
  Words,
} from '../fields.js';
import { parseRawRequest, parseRawResponse, recordedRequest, recordedResponse } from '../http-message.js';
import { isObject, itemsOf, readRecord, type Importer, type ReportItem } from '../importer.js';
import { isEmptyList } from '../reading/head.js';
import { jsonRecords } from '../reading/json-records.js';

const TOOL = 'nuclei';
const Address = lenient(text(TEXT_CHARS.address));

/** Fields that versions before 2.5 named otherwise. */
const RENAMED = {
  templateID: 'template-id',
  template_id: 'template-id',
  matched: 'matched-at',
  matcher_name: 'matcher-name',
  extracted_results: 'extracted-results',
};

const Result = reportRecord({
  'template-id': ShortText,
  'matcher-name': lenient(ShortText),
  'extractor-name': lenient(ShortText),
  'matcher-status': lenient(Flag),
  'matched-at': Address,
  'extracted-results': Words,
  host: Address,
  type: lenient(ShortText),
  request: lenient(z.string()),
  response: lenient(z.string()),
  error: lenient(ShortText),
  fuzzing_parameter: lenient(ShortText),
  info: anyCaseObject({
    name: lenient(ShortText),
    severity: lenient(ShortText),
    description: lenient(Prose),
    impact: lenient(Prose),
    remediation: lenient(Prose),
    tags: Words,
    reference: lenient(textList(/\n/, 2000)),
    classification: lenient(
      anyCaseObject({
        'cve-id': Words,
        'cwe-id': Words,
        'cvss-metrics': lenient(ShortText),
        'cvss-score': lenient(numeric(z.number().min(0).max(10))),
        'epss-score': lenient(numeric(z.number().min(0).max(1))),
      }),
    ),
  }),
});
type Result = z.infer<typeof Result>;

function withCurrentNames(value: unknown): unknown {
  if (!isObject(value)) return value;
  for (const [old, current] of Object.entries(RENAMED)) if (old in value) value[current] ??= value[old];
  return value;
}

function templateOf(value: unknown): unknown {
  const result = withCurrentNames(value);
  return isObject(result) ? result['template-id'] : undefined;
}

function toDetails(result: Result, place: string, check: string | undefined): FindingDetails {
  const { info, 'template-id': template } = result;
  const severity = scannerSeverity(info.severity ?? 'unknown');
  if (!severity)
    throw new Refusal('invalid', 'info.severity: must be one of critical, high, medium, low, info, unknown');
  const address = parseWebAddress(place);
  const isHttp = result.type === undefined || /^(http|headless)$/i.test(result.type);
  const received = parseRawResponse(result.response);
  const cwe = cweOf(info.classification?.['cwe-id']?.[0]);
  const name = info.name ?? template;
  return {
    product: 'pentest',
    finding_type: 'dast',
    title: check ? `${name}: ${check}` : name,
    category: categoryOf(cwe, template),
    rule_id: template,
    description: [info.description, info.impact].filter(Boolean).join('\n\n') || undefined,
    severity,
    severity_rule: 'scanner',
    cvss: info.classification?.['cvss-score'],
    cvss_vector: info.classification?.['cvss-metrics'],
    epss: info.classification?.['epss-score'],
    kev: info.tags?.includes('kev') || undefined,
    resource: { type: address?.origin ? 'url' : 'host', name: place },
    parameter: result.fuzzing_parameter,
    matched: result['extracted-results'] && cut(result['extracted-results'].join('\n'), TEXT_CHARS.prose),
    cve_id: cveIn([...(info.classification?.['cve-id'] ?? []), template]),
    cwe,
    scanner_tags: info.tags,
    request: isHttp && address?.origin ? recordedRequest(address, parseRawRequest(result.request) ?? {}) : undefined,
    response: received && recordedResponse(received),
    remediation: { text: info.remediation, links: linksIn(info.reference ?? []) },
  };
}

function toRecord(value: unknown, at: string): ReportItem[] {
  const result = parseInput(Result, withCurrentNames(value));
  const template = result['template-id'];
  if (result['matcher-status'] === false) {
    const gaps: ReportItem[] = result.error
      ? [{ type: 'gap', rule: template, reason: `${at}: the check failed to run` }]
      : [];
    return [{ type: 'not_failing' }, ...gaps];
  }
  const place = result['matched-at'] ?? result.host;
  if (!place) throw new Refusal('invalid', 'matched-at: is required');
  const check = result['matcher-name'] ?? result['extractor-name'];
  const details = toDetails(result, place, check);
  // One template checks many things, such as each missing header, and each is a finding.
  const parameter = [check, details.parameter].filter(Boolean).join(' ') || undefined;
  return [
    {
      type: 'record',
      at,
      findings: [{ tool: TOOL, details, identity: webIdentity(template, { ...details, parameter }) }],
    },
  ];
}

/** Nuclei's JSON lines (`-jsonl`) or JSON export. */
export const nuclei: Importer = {
  product: 'pentest',
  exhaustive: true,
  mayBeEmpty: true,
  recognises: (head, stated) =>
    (stated && isEmptyList(head)) ||
    ['template-id', 'templateid', 'template_id'].some((field) => head.fields.has(field)),
  async *read(source) {
    let records = 0;
    let results = 0;
    yield [{ type: 'tool', tool: TOOL }];
    yield* itemsOf(jsonRecords(source), (event) => {
      const items = readRecord(event, toRecord, templateOf);
      records += 1;
      if (items.some((item) => item.type !== 'skipped' || item.rule)) results += 1;
      return items;
    });
    if (records > 0 && results === 0) {
      throw new Refusal('invalid', 'No line of the report is a Nuclei result. Run Nuclei with -jsonl or -json-export.');
    }
  },
};
