import { cvssBand } from '../../../rules/cvss.js';
import type { FindingDetails, Headers } from '../../../rules/finding.js';
import { imageRepository, webIdentity, type IdentityInputs } from '../../../rules/identity/identity.js';
import { Refusal } from '../../../rules/refusal.js';
import { scannerSeverity } from '../../../rules/severity.js';
import { cut, unique } from '../../../rules/text.js';
import type { Severity } from '../../../rules/vocabulary.js';
import { parseWebAddress, type WebAddress } from '../../../rules/web-address.js';
import { categoryOf, cveIn, findsSecrets, firstCwe, newestOwasp } from '../../classification.js';
import { linksIn, TEXT_CHARS } from '../../fields.js';
import { recordedRequest, recordedResponse } from '../../http-message.js';
import type { ReportedFinding } from '../../importer.js';
import { dependencyOf } from './dependency.js';
import { suggestedFix } from './fixes.js';
import { pathOf, type Run } from './runs.js';
import type { Message, Result, Rule } from './schema.js';

const SECRET_TOOLS = /gitleaks|trufflehog|detect-secrets|secretlint|gitguardian|ggshield|nosey|kingfisher/i;
const IAC_TOOLS = /checkov|tfsec|kics|terrascan|hadolint|cfn|kube-?linter|tflint|snyk iac/i;

function ruleOf(run: Run, result: Result): Rule | undefined {
  const component = result.rule?.toolComponent?.index;
  const list = component === undefined ? run.rules : run.extensionRules[component];
  const indexed = list?.[result.rule?.index ?? result.ruleIndex ?? -1];
  const id = result.ruleId ?? result.rule?.id;
  if (id === undefined || indexed?.id === id) return indexed;
  // "CA5350/md5" is a case of the rule "CA5350".
  return run.rulesById.get(id) ?? indexed ?? run.rulesById.get(id.split('/', 1)[0] ?? '');
}

function textOf(message: Message | undefined, rule?: Rule): string | undefined {
  const template = message?.text ?? message?.markdown ?? rule?.messageStrings?.[message?.id ?? '']?.text;
  const values = message?.arguments;
  if (!template || !values) return template;
  return cut(
    template.replace(/\{(\d{1,2})\}/g, (whole, index: string) => values[Number(index)]?.slice(0, 500) ?? whole),
    TEXT_CHARS.prose,
  );
}

function severityOf(result: Result, rule: Rule | undefined): { severity: Severity; cvss?: number } {
  for (const stated of [result, rule].flatMap((owner) => owner?.properties?.['security-severity'] ?? [])) {
    const score = Number(stated);
    if (score >= 0 && score <= 10) return { severity: cvssBand(score), cvss: score };
    const severity = scannerSeverity(stated);
    if (severity) return { severity };
  }
  return { severity: scannerSeverity(result.level ?? rule?.defaultConfiguration?.level ?? 'warning') ?? 'medium' };
}

function cweFrom(tags: string[], result: Result, rule: Rule | undefined): string | undefined {
  const candidates = [
    ...tags.filter((tag) => /cwe/i.test(tag)),
    ...[result, rule].flatMap((owner) => owner?.properties?.cwe ?? []),
    ...(rule?.relationships ?? []).map(({ target }) => target.id),
  ];
  return firstCwe(candidates);
}

function codeType(tool: string, ruleId: string, cwe: string | undefined, tags: string[]): string {
  if (SECRET_TOOLS.test(tool) || findsSecrets(ruleId, cwe, tags)) return 'secret';
  return IAC_TOOLS.test(tool) || tags.some((tag) => /^(misconfiguration|iac|terraform)$/i.test(tag)) ? 'iac' : 'sast';
}

function suppressionOf({ suppressions }: Result): string | undefined {
  // One that is rejected or still under review suppresses nothing.
  const accepted = suppressions?.find(({ status = 'accepted' }) => status.toLowerCase() === 'accepted');
  if (!accepted) return undefined;
  return (
    accepted.justification ?? `Suppressed ${/source/i.test(accepted.kind ?? '') ? 'in the source' : 'in the scanner'}.`
  );
}

function fingerprintOf({ fingerprints = {}, partialFingerprints = {} }: Result): string | undefined {
  // Tools also put commits, authors and dates among the partial ones, which many results share.
  const partial = Object.entries(partialFingerprints).filter(
    ([name]) => !/commit|author|email|date|column/i.test(name),
  );
  const [newest] = Object.entries(fingerprints).sort().reverse();
  return (newest ?? partial.sort().at(-1))?.[1];
}

type Physical = NonNullable<NonNullable<Result['locations']>[number]['physicalLocation']>;

function snippetOf({ region, contextRegion }: Physical): string | undefined {
  const offset = (region?.startLine ?? 0) - (contextRegion?.startLine ?? 0);
  const snippet = region?.snippet?.text ?? contextRegion?.snippet?.text?.split('\n')[offset];
  return snippet?.trim() ? cut(snippet, TEXT_CHARS.snippet) : undefined;
}

function headerList(headers: Record<string, string> = {}): Headers {
  return Object.entries(headers).map(([name, value]) => ({ name, value }));
}

function webDetails({ webRequest: sent, webResponse: received }: Result, address: WebAddress): Partial<FindingDetails> {
  const request = {
    method: sent?.method,
    path: sent?.target,
    headers: headerList(sent?.headers),
    body: sent?.body?.text,
  };
  return {
    product: 'pentest',
    finding_type: 'dast',
    request: recordedRequest(address, request),
    response:
      received &&
      recordedResponse({
        status: received.statusCode,
        headers: headerList(received.headers),
        body: received.body?.text,
      }),
  };
}

export function toFinding(run: Run, result: Result): ReportedFinding {
  const { tool } = run;
  const rule = ruleOf(run, result);
  const message = textOf(result.message, rule);
  const ruleId = result.ruleId ?? result.rule?.id ?? rule?.id ?? (message && 'unnamed-rule');
  if (!ruleId) throw new Refusal('invalid', 'has neither a ruleId nor a message');
  const location = result.locations?.[0];
  const physical = location?.physicalLocation;
  const file = pathOf(run, physical?.artifactLocation);
  const logical = location?.logicalLocations?.[0];
  const place = file ?? logical?.fullyQualifiedName ?? logical?.name ?? '';
  const tags = unique([...(rule?.properties?.tags ?? []), ...(result.properties?.tags ?? [])]);
  const cwe = cweFrom(tags, result, rule);
  const help = textOf(rule?.help);
  const summary =
    textOf(rule?.shortDescription)?.replace(/^Semgrep Finding: .*/, '') || message || rule?.name || ruleId;
  const details: FindingDetails = {
    product: 'code',
    finding_type: codeType(tool, ruleId, cwe, tags),
    title: cut(summary.split(/[\r\n]/, 1)[0] ?? '', TEXT_CHARS.name),
    category: categoryOf(cwe, ruleId),
    rule_id: ruleId,
    description:
      unique([message, textOf(rule?.fullDescription)])
        .filter(Boolean)
        .join('\n\n') || undefined,
    ...severityOf(result, rule),
    severity_rule: 'scanner',
    resource: {
      type: file ? 'file' : 'project',
      name: place || (run.repository ?? tool),
      repository: run.repository,
      file,
      line: physical?.region?.startLine,
    },
    cwe,
    owasp: newestOwasp(tags),
    scanner_tags: tags.length > 0 ? tags : undefined,
    remediation: { text: help, links: linksIn([rule?.helpUri]) },
  };
  const finding = (identity: IdentityInputs): ReportedFinding => ({
    tool,
    details,
    identity,
    suppression: suppressionOf(result),
  });

  const address = /^https?:/i.test(place) ? parseWebAddress(place) : undefined;
  if (address) {
    Object.assign(details, webDetails(result, address), { resource: { type: 'url', name: place } });
    return finding(webIdentity(ruleId, details));
  }
  const dependency = dependencyOf(ruleId, message ?? '', help ?? '');
  if (dependency) {
    const { advisories } = dependency;
    details.finding_type = 'sca';
    details.category = 'vulnerable-dependency';
    details.cve_id = cveIn(advisories);
    details.aliases = advisories;
    details.package = dependency.package;
    details.remediation = { ...details.remediation, fixed_version: dependency.fixedVersion };
    return finding({
      kind: 'dependency',
      advisories,
      package: dependency.package?.name ?? ruleId,
      place: imageRepository(place),
    });
  }
  const snippet = physical && snippetOf(physical);
  // A secret scanner's snippet is the secret, and its message may quote it. Only a keyed hash of it is kept.
  if (details.finding_type === 'secret') {
    details.title = cut(textOf(rule?.shortDescription) ?? rule?.name ?? ruleId, TEXT_CHARS.name);
    details.description = textOf(rule?.fullDescription);
  } else Object.assign(details, { snippet, suggested_fix: suggestedFix(run, result) });
  const column = physical?.region?.startColumn;
  return finding({ kind: 'code', rule: ruleId, file: place, fingerprint: fingerprintOf(result), snippet, column });
}
