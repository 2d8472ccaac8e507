import { z } from 'zod';
import type { CheckStatus } from '../../rules/finding.js';
import { numeric, parseInput } from '../../rules/input.js';
import { frameworkTag } from '../classification.js';
import {
  anyCaseObject,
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
} from '../fields.js';
import { itemsOf, readRecord, type Importer, type ReportItem, type ReportedFinding, type Gap } from '../importer.js';
import { hasFields, isEmptyList, mentions } from '../reading/head.js';
import { walkJson } from '../reading/json-walker.js';
import { readSurroundings } from '../reading/surroundings.js';
import { checkFinding, checkItems } from '../shapes/check.js';
import { dependencyFinding, inFile } from '../shapes/dependency.js';
import { secretFinding } from '../shapes/secret.js';

const TOOL = 'checkov';
const STATUS_OF_LIST: Record<string, CheckStatus> = {
  passed_checks: 'pass',
  failed_checks: 'fail',
  skipped_checks: 'skipped',
};
const ROUTES = [...Object.keys(STATUS_OF_LIST), 'parsing_errors'].flatMap((list) => [
  `results.${list}.*`,
  `*.results.${list}.*`,
]);

const Result = reportRecord({
  check_id: ShortText,
  check_name: lenient(ShortText),
  check_result: lenient(anyCaseObject({ suppress_comment: lenient(Prose) })),
  file_path: PathText,
  file_line_range: someOf(numeric(z.int())),
  resource: lenient(PathText),
  severity: lenient(ScannerSeverity),
  description: lenient(Prose),
  guideline: lenient(Prose),
  benchmarks: lenient(z.record(z.string(), someOf(z.object({ name: ShortText })))),
  vulnerability_details: lenient(
    z.object({
      id: ShortText,
      package_name: ShortText,
      package_version: lenient(ShortText),
      lowest_fixed_version: lenient(ShortText),
      cvss: Score,
      vector: lenient(ShortText),
      link: lenient(Prose),
      description: lenient(Prose),
    }),
  ),
});
type Result = z.infer<typeof Result>;

function fileOf(path: string): string {
  return filePath(path).replace(/^\/+/, '');
}

function toFinding(result: Result): ReportedFinding {
  // Without an API key Checkov gives no severity.
  const {
    check_id: rule,
    check_name: title = rule,
    severity = 'medium',
    resource = '',
    vulnerability_details: flaw,
  } = result;
  const [file, line] = [fileOf(result.file_path), result.file_line_range?.[0]];
  // For a secret, `resource` is its unkeyed hash.
  if (/^(CKV_SECRET|BC_GIT)_/.test(rule))
    return secretFinding(TOOL, inFile(file), { rule, title, severity: result.severity, file, line, match: resource });
  if (flaw) {
    const fixedVersions = [flaw.lowest_fixed_version ?? ''].filter((version) => /\d/.test(version));
    const facts = {
      severity,
      cvss: flaw.cvss,
      cvss_vector: flaw.vector,
      description: flaw.description,
      links: [flaw.link],
    };
    return dependencyFinding(TOOL, inFile(file), {
      ids: [flaw.id],
      package: { name: flaw.package_name, version: flaw.package_version },
      fixedVersions,
      ...facts,
    });
  }
  const framework_tags = Object.entries(result.benchmarks ?? {}).flatMap(([framework, controls = []]) =>
    controls.map(({ name }) => frameworkTag(framework, name)),
  );
  // A Dockerfile's resources have its path in their names.
  const name = resource.replace(result.file_path, '') || file;
  const check = {
    product: 'code' as const,
    rule,
    title,
    severity,
    framework_tags,
    description: paragraphs(`Resource: ${name}`, result.description),
    links: [result.guideline],
  };
  return checkFinding(
    TOOL,
    { ...check, resource: { type: 'file', name: file, uid: `${file}:${name}`, file, line } },
    { kind: 'code', rule, file, snippet: resource.replace(result.file_path, '') },
  );
}

function toItems(status: CheckStatus, value: unknown, at: string): ReportItem[] {
  const result = parseInput(Result, value);
  const finding = toFinding(result);
  if (status === 'skipped') finding.suppression = result.check_result?.suppress_comment ?? 'Skipped in Checkov.';
  return checkItems(at, status, finding);
}

/** Checkov names an unparsed file by its absolute path, and a result's by the path below the scanned folder. */
function unparsed(value: unknown): Gap[] {
  const path = PathText.safeParse(value).data ?? '';
  const steps = fileOf(path).split('/').slice(-20);
  return steps.map((_, from) => ({
    type: 'gap',
    file: steps.slice(from).join('/'),
    reason: `Checkov could not parse ${path}`,
  }));
}

/** Checkov's JSON: one framework's object, a list of those, or the bare summary of a scan that found no files. */
export const checkov: Importer = {
  product: 'code',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    (stated && isEmptyList(head)) ||
    hasFields(head, 'check_type') ||
    hasFields(head, 'checkov_version') ||
    mentions(head, 'failed_checks'),
  async *read(source) {
    const seen = new Set<string>();
    const summaries = await readSurroundings(source, ['', '*'], { summary: anyCaseObject({ parsing_errors: Line }) });
    yield [{ type: 'tool', tool: TOOL }];
    yield* itemsOf(walkJson(source, ROUTES), (event): ReportItem[] => {
      const [, list = '', item] = /results\.(\w+)(\.\*)?$/.exec(event.route) ?? [];
      const status = STATUS_OF_LIST[list];
      const framework = event.route.startsWith('*') ? event.path.slice(0, 1) : [];
      seen.add(list);
      if (list === 'parsing_errors' && item) seen.add(`named ${framework.join()}`);
      if (list === 'failed_checks' && !item && summaries(framework, 0).summary?.parsing_errors)
        seen.add(`counted ${framework.join()}`);
      if (!item) return [];
      return status
        ? readRecord(
            event,
            (value, at) => toItems(status, value, at),
            ({ check_id }) => check_id,
          )
        : unparsed(event.value);
    });
    // With --quiet, Checkov counts the files that it could not parse and does not name them.
    if ([...seen].some((note) => note.startsWith('counted ') && !seen.has(note.replace('counted', 'named'))))
      yield [{ type: 'gap', reason: 'Checkov could not parse some files' }];
    if (!seen.has('failed_checks')) yield [{ type: 'gap', reason: 'Checkov found nothing to scan' }];
  },
};
