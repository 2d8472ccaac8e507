import { z } from 'zod';
import type { FindingDetails } from '../../rules/finding.js';
import { Flag, parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { cut } from '../../rules/text.js';
import { categoryOf, findsSecrets, firstCwe, newestOwasp } from '../classification.js';
import {
  anyCaseObject,
  Code,
  filePath,
  lenient,
  Line,
  Links,
  linksIn,
  optional,
  PathText,
  Prose,
  reportRecord,
  ScannerSeverity,
  ShortText,
  TEXT_CHARS,
  textList,
  Words,
} from '../fields.js';
import { itemsOf, readRecord, type Importer, type ReportItem, type ReportedFinding, type Gap } from '../importer.js';
import { hasFields, mentions } from '../reading/head.js';
import { placeOf, walkJson, type JsonEvent } from '../reading/json-walker.js';
import { dependencyFinding, inFile } from '../shapes/dependency.js';
import { secretFinding } from '../shapes/secret.js';

const TOOL = 'semgrep';
/** What the free edition writes in place of the matched lines and the fingerprint. */
const WITHHELD = 'requires login';

const Position = lenient(anyCaseObject({ line: Line, col: Line }));
const Result = reportRecord({
  check_id: ShortText,
  path: PathText,
  start: Position,
  end: Position,
  extra: anyCaseObject({
    message: lenient(Prose),
    severity: optional(ScannerSeverity),
    lines: Code,
    fix: Code,
    fingerprint: lenient(ShortText),
    is_ignored: lenient(Flag),
    metadata: lenient(
      anyCaseObject({
        cwe: lenient(textList(/\n/)),
        owasp: lenient(textList(/\n/)),
        cve: Words,
        references: Links,
        source: Links,
        technology: Words,
        subcategory: Words,
        product: lenient(ShortText),
        'sca-vuln-database-identifier': Words,
      }),
    ),
    sca_info: lenient(
      z.object({
        dependency_match: z.object({
          lockfile: lenient(PathText),
          found_dependency: z.object({
            package: ShortText,
            version: lenient(ShortText),
            ecosystem: lenient(ShortText),
          }),
        }),
      }),
    ),
  }),
});
const Problem = anyCaseObject({
  level: lenient(ShortText),
  path: lenient(PathText),
  rule_id: lenient(ShortText),
  reason: lenient(ShortText),
});

function toFinding({ check_id: rule, path, start, end, extra }: z.infer<typeof Result>): ReportedFinding {
  const { message, severity = 'medium', metadata, fix } = extra;
  const [file, cwe] = [filePath(path), firstCwe(metadata?.cwe)];
  const lines = extra.lines === WITHHELD ? undefined : extra.lines;
  const links = [...(metadata?.source ?? []), ...(metadata?.references ?? [])];
  const name = rule.slice(rule.lastIndexOf('.') + 1);
  if (extra.sca_info) {
    const {
      lockfile = path,
      found_dependency: { package: packageName, version, ecosystem },
    } = extra.sca_info.dependency_match;
    const ids = [...(metadata?.['sca-vuln-database-identifier'] ?? []), ...(metadata?.cve ?? []), rule];
    return dependencyFinding(TOOL, inFile(filePath(lockfile)), {
      ids,
      package: { name: packageName, version, ecosystem },
      severity,
      description: message,
      cwe,
      links,
    });
  }
  // A message may quote what was matched.
  if (metadata?.product === 'secrets' || findsSecrets(rule, cwe, [])) {
    return secretFinding(TOOL, inFile(file), {
      rule,
      title: name,
      severity,
      file,
      line: start?.line,
      column: start?.col,
      match: lines,
    });
  }
  const span = { start_line: start?.line, end_line: end?.line, start_column: start?.col, end_column: end?.col };
  const details: FindingDetails = {
    product: 'code',
    finding_type: /(^|\.)(terraform|dockerfile|yaml\.(kubernetes|docker-compose))\./.test(rule) ? 'iac' : 'sast',
    title: cut(message?.replace(/\s+/g, ' ').split(/(?<=\.) (?=[A-Z])/, 1)[0] ?? name, 300),
    category: categoryOf(cwe, name),
    rule_id: rule,
    description: message,
    severity,
    severity_rule: 'scanner',
    resource: { type: 'file', name: file, file, line: start?.line },
    snippet: lines && cut(lines, TEXT_CHARS.snippet),
    cwe,
    owasp: newestOwasp(metadata?.owasp ?? []),
    scanner_tags: metadata?.technology,
    suggested_fix: fix === undefined ? undefined : [{ file, ...span, before: lines, after: fix }],
    remediation: { links: linksIn(links) },
  };
  // Semgrep ends a fingerprint with the match's number among its equals, which shifts when one of them goes.
  const fingerprint = extra.fingerprint?.replace(/_\d+$/, '');
  return {
    tool: TOOL,
    details,
    identity: { kind: 'code', rule, file, fingerprint, snippet: lines, column: start?.col },
  };
}

function toRecord(value: unknown, at: string): ReportItem[] {
  const result = parseInput(Result, value);
  const suppression = result.extra.is_ignored ? 'Ignored with a nosemgrep comment.' : undefined;
  return [{ type: 'record', at, findings: [{ ...toFinding(result), suppression }] }];
}

function gapsOf(event: JsonEvent): Gap[] {
  const { level = 'error', path, rule_id, reason } = Problem.safeParse(event.value).data ?? {};
  if (reason && !/fail|error|exceeded|too_|timeout|permission/i.test(reason)) return [];
  if (path) return [{ type: 'gap', file: filePath(path), reason: `Semgrep could not fully analyse ${path}` }];
  if (rule_id) return [{ type: 'gap', rule: rule_id, reason: `Semgrep could not run ${rule_id}` }];
  return /^error$/i.test(level) ? [{ type: 'gap', reason: `Semgrep reported an error at ${placeOf(event)}` }] : [];
}

/** The output of `semgrep --json`, and of Opengrep. */
export const semgrep: Importer = {
  product: 'code',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    hasFields(head, 'results')
      ? (stated && head.fields.size === 1 && !mentions(head, 'packages')) ||
        hasFields(head, 'errors') ||
        mentions(head, 'check_id')
      : hasFields(head, 'errors', 'paths'),
  async *read(source) {
    const seen = new Set<string>();
    yield [{ type: 'tool', tool: TOOL }];
    yield* itemsOf(walkJson(source, ['results.*', 'errors.*', 'paths.skipped.*', 'skipped_rules.*']), (event) => {
      seen.add(event.route);
      if (event.route === 'results.*') return readRecord(event, toRecord, ({ check_id }) => check_id);
      const gaps = event.route.endsWith('*') ? gapsOf(event) : [];
      if (gaps.some(({ file, rule }) => !file && !rule)) seen.add('fatal');
      return gaps;
    });
    if (!seen.has('results')) throw new Refusal('invalid', 'A Semgrep report needs a `results` list.');
    if (seen.has('fatal') && !seen.has('results.*'))
      throw new Refusal('invalid', 'Semgrep reported an error and no results, so the scan did not run.');
  },
};
