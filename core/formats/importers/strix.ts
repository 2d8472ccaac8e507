import { z } from 'zod';
import type { FindingDetails } from '../../rules/finding.js';
import { webIdentity } from '../../rules/identity/identity.js';
import { parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { decideSeverity } from '../../rules/severity.js';
import { parseWebAddress } from '../../rules/web-address.js';
import { categoryOf, cveIn, firstCwe } from '../classification.js';
import {
  anyCaseObject,
  Code,
  filePath,
  lenient,
  Line,
  paragraphs,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  Score,
  ShortText,
  someOf,
  Words,
} from '../fields.js';
import { addressOf, recordedRequest } from '../http-message.js';
import { listReader, type Importer, type ReportItem } from '../importer.js';
import { hasFields, isEmptyList } from '../reading/head.js';

const TOOL = 'strix';
const Text = lenient(z.preprocess((value) => (Array.isArray(value) ? value.join('\n') : value), Prose));

const Vulnerability = reportRecord({
  title: ShortText,
  severity: lenient(ScannerSeverity),
  target: lenient(PathText),
  endpoint: lenient(PathText),
  method: lenient(ShortText),
  cve: Words,
  cwe: Words,
  cvss: Score,
  description: Text,
  impact: Text,
  technical_analysis: Text,
  poc_description: Text,
  poc_script_code: Text,
  evidence: Text,
  remediation_steps: Text,
  code_locations: someOf(
    anyCaseObject({
      file: PathText,
      start_line: Line,
      end_line: Line,
      snippet: Code,
      fix_before: Code,
      fix_after: Code,
    }),
  ),
});
type Vulnerability = z.infer<typeof Vulnerability>;

/** The endpoint may be a whole URL, a path, or either with the method in front. */
function urlOf({ target = '', endpoint = '' }: Vulnerability): string | undefined {
  const path = endpoint.replace(/^[A-Z]{3,7} +/, '');
  if (/^https?:\/\//i.test(path)) return path;
  const site = /^[\w-]+(\.[\w-]+)+(:\d+)?\/?$|^localhost\b/.test(target) ? `https://${target}` : target;
  const address = parseWebAddress(site);
  return address?.origin && (path ? address.origin + path.replace(/^\/?/, '/') : site);
}

function toRecord(value: unknown, at: string): ReportItem[] {
  const found = parseInput(Vulnerability, value);
  const { title, cvss, code_locations: locations = [] } = found;
  const [url, cwe, [first]] = [urlOf(found), firstCwe(found.cwe), locations];
  const place = url ?? (first && filePath(first.file)) ?? found.target ?? found.endpoint;
  if (!place) throw new Refusal('invalid', 'target: is required');
  // Without a CWE there is only the title to name the weakness by, and the agent words that anew on every run.
  const category = categoryOf(cwe, cwe ?? 'uncategorised');
  const edits = locations.flatMap(({ file, start_line, end_line, fix_before: before, fix_after: after }) =>
    before && after !== undefined ? { file: filePath(file), start_line, end_line, before, after } : [],
  );
  const method = /^[a-z]{3,7}\b/i.exec(found.method ?? /^[A-Z]{3,7} /.exec(found.endpoint ?? '')?.[0] ?? '')?.[0];
  const details: FindingDetails = {
    product: 'pentest',
    finding_type: 'dast',
    title,
    category,
    description: paragraphs(found.description, found.impact),
    ...decideSeverity({ category, cvss, severity: found.severity }),
    cvss,
    resource: {
      type: url ? 'url' : first ? 'file' : 'project',
      name: place,
      file: first && filePath(first.file),
      line: first?.start_line,
    },
    cve_id: cveIn(found.cve ?? []),
    cwe,
    request: url ? recordedRequest(addressOf(url, 'target'), { method }) : undefined,
    interpretation: found.technical_analysis,
    narrative: found.poc_description
      ?.split(/(?:^|\n)\s{0,8}\d{1,2}[.)] /)
      .map((step) => step.trim())
      .filter(Boolean)
      .slice(0, 200),
    payload: found.poc_script_code,
    matched: found.evidence,
    // Half of a fix would break the code.
    suggested_fix:
      edits.length > 0 &&
      edits.length ===
        locations.filter(({ fix_before, fix_after }) => fix_after !== undefined && (fix_before || fix_after)).length
        ? edits
        : undefined,
    remediation: { text: found.remediation_steps },
  };
  const web = webIdentity(category, details);
  const identity = url
    ? web
    : { kind: 'web' as const, rule: category, method: method ?? '', host: place, path: found.endpoint ?? '' };
  return [{ type: 'record', at, findings: [{ tool: TOOL, details, identity }] }];
}

/** The `vulnerabilities.json` of the Strix pentest agent. Its `id` only counts within a run, so it is not read. */
export const strix: Importer = {
  product: 'pentest',
  exhaustive: false,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    (stated && isEmptyList(head)) ||
    (head.text.startsWith('[') &&
      hasFields(head, 'title') &&
      ['target', 'endpoint', 'poc_description', 'code_locations'].some((field) => head.fields.has(field))),
  read: listReader(TOOL, toRecord),
};
