import { decodeHTML } from 'entities';
import { z } from 'zod';
import type { FindingDetails } from '../../rules/finding.js';
import { webIdentity } from '../../rules/identity/identity.js';
import { numeric, parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { scannerSeverity } from '../../rules/severity.js';
import { severityAt, type Confidence } from '../../rules/vocabulary.js';
import { categoryOf, cveIn, cweOf, newestOwasp } from '../classification.js';
import { lenient, linksIn, optional, Prose, reportRecord, ShortText, text, TEXT_CHARS } from '../fields.js';
import { addressOf, parseRawRequest, parseRawResponse, recordedRequest, recordedResponse } from '../http-message.js';
import { itemsOf, readRecord, type Importer, type ReportedFinding, type ReportItem } from '../importer.js';
import { walkJson } from '../reading/json-walker.js';

const TOOL = 'zap';
const FALSE_POSITIVE = 0;
const CONFIDENCE: Record<number, Confidence> = { 1: 'speculative', 2: 'medium', 3: 'high', 4: 'high' };
const XSS_CATEGORY = new Map([
  ['40012', 'xss-reflected'],
  ['40014', 'xss-stored'],
  ['40026', 'xss-dom'],
]);

const Alert = reportRecord({
  pluginid: ShortText,
  alertRef: lenient(ShortText),
  alert: lenient(ShortText),
  name: lenient(ShortText),
  riskcode: optional(numeric(z.int().min(0).max(3))),
  riskdesc: lenient(ShortText),
  confidence: lenient(numeric(z.int())),
  desc: lenient(Prose),
  solution: lenient(Prose),
  reference: lenient(Prose),
  cweid: lenient(ShortText),
  tags: lenient(z.array(z.object({ tag: ShortText }))),
  instances: z.array(z.unknown()).min(1),
});

const Instance = reportRecord({
  uri: text(TEXT_CHARS.address),
  method: optional(ShortText),
  param: lenient(ShortText),
  attack: lenient(Prose),
  evidence: lenient(Prose),
  otherinfo: lenient(Prose),
  'request-header': lenient(z.string()),
  'request-body': lenient(z.string()),
  'response-header': lenient(z.string()),
  'response-body': lenient(z.string()),
});

/** ZAP wraps each line in a paragraph. Any other markup is the advice's own example and must stay. */
function plainText(html: string | undefined): string | undefined {
  return html && (decodeHTML(html.replace(/<\/p>|<br ?\/?>/g, '\n').replaceAll('<p>', '')).trim() || undefined);
}

type AlertDetails = Omit<FindingDetails, 'resource'> & { rule_id: string };

function alertDetails(alert: z.infer<typeof Alert>): AlertDetails {
  const title = alert.name ?? alert.alert;
  if (!title) throw new Refusal('invalid', 'name: is required');
  const severity =
    alert.riskcode === undefined ? scannerSeverity(alert.riskdesc?.split(' ')[0] ?? '') : severityAt(alert.riskcode);
  if (!severity) throw new Refusal('invalid', 'riskcode: is required');
  const cwe = cweOf(alert.cweid);
  const tags = alert.tags?.slice(0, 100).map(({ tag }) => tag);
  return {
    product: 'pentest',
    finding_type: 'dast',
    title,
    category: XSS_CATEGORY.get(alert.pluginid) ?? categoryOf(cwe, title),
    rule_id: alert.alertRef ?? alert.pluginid,
    description: plainText(alert.desc),
    severity,
    severity_rule: 'scanner',
    confidence: CONFIDENCE[alert.confidence ?? FALSE_POSITIVE],
    cve_id: cveIn([title, ...(tags ?? [])]),
    cwe,
    owasp: newestOwasp(tags ?? []),
    scanner_tags: tags,
    remediation: { text: plainText(alert.solution), links: linksIn([plainText(alert.reference)]) },
  };
}

function instanceDetails(alert: AlertDetails, value: unknown): FindingDetails {
  const instance = parseInput(Instance, value);
  const address = addressOf(instance.uri, 'uri');
  const sent = parseRawRequest(instance['request-header']);
  const received = parseRawResponse(instance['response-header']);
  return {
    ...alert,
    resource: { type: 'url', name: instance.uri },
    parameter: instance.param,
    payload: instance.attack,
    matched: instance.evidence,
    interpretation: instance.otherinfo,
    request: recordedRequest(address, { method: instance.method, ...sent, body: instance['request-body'] }),
    response: received && recordedResponse({ ...received, body: instance['response-body'] }),
  };
}

function toRecord(value: unknown, at: string): ReportItem[] {
  const alert = parseInput(Alert, value);
  const shared = alertDetails(alert);
  const suppression = alert.confidence === FALSE_POSITIVE ? 'Marked as a false positive in ZAP.' : undefined;
  const findings: ReportedFinding[] = [];
  let problem: string | undefined;
  for (const [index, instance] of alert.instances.entries()) {
    try {
      const details = instanceDetails(shared, instance);
      findings.push({ tool: TOOL, details, identity: webIdentity(shared.rule_id, details), suppression });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problem ??= `instances[${index}]: ${error.message}`;
    }
  }
  if (problem && findings.length === 0) throw new Refusal('invalid', problem);
  const gaps: ReportItem[] = problem ? [{ type: 'gap', rule: shared.rule_id, reason: `${at}.${problem}` }] : [];
  return [{ type: 'record', at, findings }, ...gaps];
}

/** ZAP's traditional JSON report, with or without requests and responses. */
export const zap: Importer = {
  product: 'pentest',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: ({ fields }) => fields.has('site'),
  async *read(source) {
    const seen = new Set<string>();
    yield [{ type: 'tool', tool: TOOL }];
    // Old versions write a lone site without the list around it.
    yield* itemsOf(walkJson(source, ['site.*.alerts.*', 'site.alerts.*', 'afPlanErrors.*']), (event) => {
      seen.add(event.route);
      if (event.route === 'afPlanErrors.*') return [{ type: 'gap', reason: "ZAP's automation plan reported errors" }];
      return event.route.endsWith('alerts.*')
        ? readRecord(event, toRecord, (alert) => alert.alertRef ?? alert.pluginid)
        : [];
    });
    if (seen.has('site.*.alerts') || seen.has('site.alerts')) return;
    if (!seen.has('site')) throw new Refusal('invalid', 'A ZAP report needs a `site` list.');
    yield [{ type: 'gap', reason: 'ZAP reached no site' }];
  },
};
