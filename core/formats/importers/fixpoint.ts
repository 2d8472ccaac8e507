import { z } from 'zod';
import { cvssScore } from '../../rules/cvss.js';
import type { FindingDetails } from '../../rules/finding.js';
import { webIdentity } from '../../rules/identity/identity.js';
import { anyCase, causesOf, Flag, numeric, parseInput } from '../../rules/input.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { confirmedImpacts, decideSeverity, RATED_IMPACTS } from '../../rules/severity.js';
import { cut } from '../../rules/text.js';
import { CONFIDENCES, SEVERITIES } from '../../rules/vocabulary.js';
import { cveIn, cweOf, owaspOf, slugOf } from '../classification.js';
import {
  anyCaseObject,
  linksIn,
  optional,
  Prose,
  reportRecord,
  ShortText,
  text,
  TEXT_CHARS,
  textList,
} from '../fields.js';
import { addressOf, headerFromLine, recordedRequest, recordedResponse } from '../http-message.js';
import { isObject, itemsOf, readRecord, type Importer, type ReportItem } from '../importer.js';
import { walkJson } from '../reading/json-walker.js';

const TOOL = 'fixpoint';

function readAs(read: (value: string) => string | undefined, form: string): z.ZodType<string> {
  return ShortText.transform(read).pipe(z.string({ error: `must be written like ${form}` }));
}

function headerEntries(value: unknown): unknown {
  const pairs: unknown = isObject(value) ? Object.entries(value) : value;
  if (!Array.isArray(pairs)) return pairs;
  return pairs.flatMap((pair: unknown): unknown[] => {
    if (typeof pair === 'string') return headerFromLine(pair);
    if (!Array.isArray(pair)) return [pair];
    const [name, values] = pair as unknown[];
    return [values].flat().map((item: unknown) => ({ name, value: typeof item === 'number' ? String(item) : item }));
  });
}

/** Half a card number would no longer be recognised as one. */
function cutAtGap(data: string, max: number): string {
  const unfinished = data.length > max ? /[\w@.%+() -]*$/.exec(data.slice(max - 100, max))?.[0] : undefined;
  return cut(data, max - (unfinished?.length ?? 0));
}

const Headers = z.preprocess(headerEntries, z.array(z.object({ name: z.string(), value: z.string() })));
const Body = z.preprocess((value) => (typeof value === 'object' ? JSON.stringify(value) : value), z.string());
const HttpStatus = numeric(z.int().min(100).max(999));
const Slug = text(100).transform(slugOf).pipe(z.string().min(1));

const FIELDS = {
  title: ShortText,
  category: Slug,
  resource: text(TEXT_CHARS.address),
  fingerprint: optional(ShortText),
  parameter: optional(ShortText),
  description: optional(Prose),
  confidence: optional(anyCase(CONFIDENCES)),
  severity: optional(anyCase(SEVERITIES)),
  severity_reason: optional(Prose),
  cvss: optional(numeric(z.number().min(0).max(10))),
  cvss_vector: optional(ShortText),
  impacts: optional(textList(/,/)),
  request: optional(
    anyCaseObject({
      method: optional(ShortText),
      path: optional(z.string()),
      headers: optional(Headers),
      body: optional(Body),
    }),
  ),
  response: optional(anyCaseObject({ status: optional(HttpStatus), headers: optional(Headers), body: optional(Body) })),
  proof: optional(anyCaseObject({ status: optional(HttpStatus), body_contains: optional(z.string().max(20_000)) })),
  interpretation: optional(Prose),
  narrative: optional(z.preprocess((steps) => [steps].flat(), z.array(text(TEXT_CHARS.snippet)).max(200))),
  exfiltrated: optional(Body.transform((data) => cutAtGap(data, LIMITS.responseBodyChars))),
  evidence_ids: optional(textList(/,/, 100)),
  cve_id: optional(readAs((value) => cveIn([value]), 'CVE-2021-44228')),
  cwe: optional(readAs(cweOf, 'CWE-639')),
  owasp: optional(readAs(owaspOf, 'A01:2021')),
  framework_tags: optional(
    textList(/,/).pipe(z.array(z.string().regex(/^[^:]+:./, 'must be written like framework:control'))),
  ),
  remediation: optional(
    z.preprocess(
      (value) => (typeof value === 'string' ? { text: value } : value),
      anyCaseObject({ text: optional(Prose), links: optional(textList(/\s+/, 2000)) }),
    ),
  ),
};
export const AgentFinding = reportRecord(FIELDS);

/** These decide neither which finding it is nor its severity, so a mistake in one does not cost the finding. */
const DISPENSABLE = new Set<unknown>([
  ...['description', 'response', 'proof', 'interpretation', 'narrative', 'exfiltrated'],
  ...['cve_id', 'cwe', 'owasp', 'framework_tags', 'remediation'],
]);

export const AgentVerdict = anyCaseObject({ id: ShortText, exploitable: Flag });

function readFinding(value: unknown): { finding: z.infer<typeof AgentFinding>; remarks: string[] } {
  const fields = isObject(value) ? value : {};
  const unknown = Object.keys(fields).filter((name) => !Object.hasOwn(FIELDS, name.toLowerCase()));
  const remarks = unknown
    .slice(0, LIMITS.listedRemarks)
    .map((name) => `the unknown field ${cut(name, 500)} was ignored`);
  const { data, error } = AgentFinding.safeParse(value);
  if (data) return { finding: data, remarks };
  const wrong = error.issues.map(({ path }) => path[0]).filter((name) => DISPENSABLE.has(name));
  const rest = Object.fromEntries(Object.entries(fields).filter(([name]) => !wrong.includes(name.toLowerCase())));
  const finding = parseInput(AgentFinding, isObject(value) ? rest : value);
  return { finding, remarks: [`what could not be read was left out (${causesOf(AgentFinding, value)})`, ...remarks] };
}

function toRecord(value: unknown, at: string): ReportItem[] {
  const { finding, remarks } = readFinding(value);
  const address = addressOf(finding.resource, 'resource');
  const { cvss_vector: vector } = finding;
  const isScoredElsewhere = finding.cvss !== undefined && /^CVSS:[24]|\/Au:/i.test(vector ?? '');
  const cvss = vector === undefined || isScoredElsewhere ? finding.cvss : cvssScore(vector);
  const { category, confidence, remediation } = finding;
  const judgement = {
    category,
    cvss,
    confidence,
    impacts: finding.impacts?.map(slugOf),
    severity: finding.severity,
    severity_reason: finding.severity_reason,
  };
  const { severity, severity_rule, severity_reason } = decideSeverity(judgement);
  const impacts = confirmedImpacts(judgement);
  const details: FindingDetails = {
    product: 'pentest',
    finding_type: 'dast',
    title: finding.title,
    category,
    description: finding.description,
    severity,
    severity_rule,
    severity_reason,
    confidence,
    cvss,
    cvss_vector: finding.cvss_vector,
    impacts: impacts.length > 0 ? impacts : undefined,
    resource: { type: 'url', name: finding.resource },
    parameter: finding.parameter,
    cve_id: finding.cve_id,
    cwe: finding.cwe,
    owasp: finding.owasp,
    framework_tags: finding.framework_tags?.map((tag) => tag.replace(/^[^:]+/, (name) => name.toLowerCase())),
    request: finding.request && recordedRequest(address, finding.request),
    response: finding.response && recordedResponse(finding.response),
    proof: finding.proof,
    interpretation: finding.interpretation,
    narrative: finding.narrative,
    exfiltrated: finding.exfiltrated,
    remediation: remediation && { text: remediation.text, links: linksIn(remediation.links ?? []) },
  };
  const identity = webIdentity(category, details, finding.fingerprint);
  for (const impact of impacts)
    if (!RATED_IMPACTS.includes(impact))
      remarks.push(`the impact ${impact} has no bearing on severity, unlike ${RATED_IMPACTS.join(', ')}`);
  return [
    { type: 'record', at, findings: [{ tool: TOOL, details, identity, evidence: finding.evidence_ids }] },
    ...remarks.map((text) => ({ type: 'remark' as const, at, text })),
  ];
}

/** How a pentest agent reports. */
export const fixpoint: Importer = {
  product: 'pentest',
  // An agent explores, so it may simply not have tried.
  exhaustive: false,
  mayBeEmpty: false,
  recognises: ({ fields }) => fields.has('findings') || fields.has('retests'),
  async *read(source) {
    const seen = new Set<string>();
    yield [{ type: 'tool', tool: TOOL }];
    yield* itemsOf(walkJson(source, ['findings.*', 'retests.*']), (event) => {
      seen.add(event.route);
      if (event.route === 'findings.*')
        return readRecord(event, toRecord, ({ category }) => typeof category === 'string' && slugOf(category));
      if (event.route !== 'retests.*') return [];
      const items = readRecord(event, (value, at) => [{ type: 'verdict', at, ...parseInput(AgentVerdict, value) }]);
      return items.map((item) => (item.type === 'skipped' ? { ...item, isVerdict: true } : item));
    });
    if (seen.size === 0) throw new Refusal('invalid', 'A fixpoint report needs a `findings` or a `retests` list.');
  },
};
