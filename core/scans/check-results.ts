import { AppError } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import { mapStrings, memoize } from '../common/text.js';
import { isAfter } from '../common/time.js';
import type { CheckObservation, CheckRecord, CheckResult, TrailRecord } from '../findings/index.js';
import type { CheckStatus } from '../findings/rules/finding.js';
import { coverageKeyOf } from '../findings/rules/proof/coverage-key.js';
import { newestScanAt } from '../findings/rules/proof/observation.js';
import type { ReportedFinding } from '../formats/importer.js';
import type { Context } from '../platform/context.js';
import { newId } from '../platform/schema.js';
import { nativeCollection, type Session } from '../platform/store.js';
import { maskName } from '../redaction/secrets.js';
import { ChunkStream } from './chunks.js';
import type { ScanRecord } from './models.js';
import { keyRangeOf, PartitionWriter, readLines, type Batch } from './partitions.js';
import type { ScanRun } from './run.js';

type StagedCheck = Omit<CheckResult, 'digest'> & Pick<CheckRecord, 'scope' | 'key'>;

/** Of several results for one check and resource, the last in this order is kept, and the others are counted. */
const STATUS_PRECEDENCE: CheckStatus[] = ['pass', 'skipped', 'manual', 'fail'];

function streamOf(context: Context, { org, _id: scan }: ScanRecord, staging: string): ChunkStream {
  return new ChunkStream(context, { org, scan, stream: `${staging}-checks` });
}

export class CheckWriter extends PartitionWriter {
  entries = 0;
  bytes = 0;

  constructor(
    private readonly context: Context,
    private readonly scan: ScanRecord,
    staging: string,
  ) {
    super(streamOf(context, scan, staging));
  }

  /** Where a result stands in its file is no part of which check it is. */
  keyOf({ tool, identity }: ReportedFinding): string {
    const stable =
      identity.kind === 'code'
        ? { kind: 'code', rule: identity.rule, file: identity.file, snippet: identity.snippet }
        : identity;
    return this.context.vault.digest(this.scan.org, JSON.stringify([tool, stable]));
  }

  addResult(status: CheckStatus, finding: ReportedFinding, scope: string): void {
    const { tool, details, identity } = finding;
    const { product, rule_id: rule = '', title, severity, resource, framework_tags = [] } = details;
    const [key, coverageKey] = [this.keyOf(finding), coverageKeyOf(identity, details)];
    const result: StagedCheck = {
      key,
      scope,
      coverageKey,
      tool,
      product,
      rule,
      title,
      status,
      severity,
      resource,
      framework_tags,
    };
    const line = JSON.stringify(result);
    this.bytes += line.length;
    if (++this.entries > LIMITS.findingsPerReport)
      throw new AppError('too_large', `The report has more than ${LIMITS.findingsPerReport} checks.`);
    this.add(key, line);
  }
}

export async function readCheckLines(context: Context, { scan, report }: ScanRun, batch: Batch): Promise<string[]> {
  return readLines(streamOf(context, scan, report.stream), batch);
}

/** The results by the id that each is stored under. */
function parseChecks(context: Context, { scan }: ScanRun, lines: string[]): Map<string, StagedCheck & CheckResult> {
  const reported = new Map<string, { result: StagedCheck; line: string }>();
  for (const line of lines) {
    const result = JSON.parse(line) as StagedCheck;
    const kept = reported.get(result.scope + result.key);
    const own = { result, line };
    const [worse, other] =
      kept && STATUS_PRECEDENCE.indexOf(result.status) <= STATUS_PRECEDENCE.indexOf(kept.result.status)
        ? [kept, own]
        : [own, kept];
    const also = kept?.result.also ?? {};
    if (other) worse.result.also = { ...also, [other.result.status]: (also[other.result.status] ?? 0) + 1 };
    reported.set(result.scope + result.key, worse);
  }
  const digestOf = (text: string): string => context.vault.digest(scan.org, text);
  return new Map(
    [...reported].map(([id, { result, line }]) => [
      id,
      { ...result, digest: digestOf(line + JSON.stringify(result.also ?? {})) },
    ]),
  );
}

export function checkResultOf({
  _id,
  org,
  config,
  scope,
  key,
  observation,
  gone,
  ...result
}: CheckRecord): CheckResult {
  return result;
}

/** Stores a batch's check results, and retires those that the scan covers and lacks. Returns whether any changed. */
export async function applyCheckResults(
  context: Context,
  run: ScanRun,
  batch: Batch,
  lines: string[],
  session: Session,
): Promise<boolean> {
  const { org, config, scanned_at, partial, sparse } = run.scan;
  const isCurrent = (check: { scope: string }): boolean => !isAfter(newestScanAt(run.scopeOf(check)), scanned_at);
  const reported = parseChecks(context, run, lines);
  if (sparse && reported.size === 0) return false;
  const checks = nativeCollection(context.store.checks);
  const stored = await checks
    .find(sparse ? { org, _id: { $in: [...reported.keys()] } } : { ...run.inScope, key: keyRangeOf(batch) }, {
      session,
    })
    .project<Pick<CheckRecord, '_id' | 'scope' | 'digest' | 'observation' | 'coverageKey'>>({
      scope: 1,
      digest: 1,
      observation: 1,
      coverageKey: 1,
    })
    .toArray();
  const words = new Map<string, CheckObservation['verdict']>();
  const absenceOf = stored.some(({ _id }) => !reported.has(_id)) ? await run.absenceResolver() : undefined;
  for (const { _id, scope, digest, observation, coverageKey } of stored.filter(isCurrent)) {
    const result = reported.get(_id);
    // Format version 1 stored no coverage key, and let any scan that was not partial replace all results.
    const isGone = !result && (coverageKey ? absenceOf?.({ scope, coverageKey }).verdict === 'gone' : !partial);
    const verdict = result ? 'reported' : isGone ? 'gone' : 'unmentioned';
    if (sparse || verdict !== observation.verdict || (result && result.digest !== digest)) words.set(_id, verdict);
    else reported.delete(_id);
  }
  const outdated =
    words.size > 0 ? await checks.find({ org, _id: { $in: [...words.keys()] } }, { session }).toArray() : [];
  const from = run.position;
  const mask = memoize(maskName);
  const records = [...reported].flatMap(([_id, result]): CheckRecord[] =>
    isCurrent(result)
      ? [{ ...mapStrings(result, mask), _id, org, config, observation: { verdict: 'reported', from } }]
      : [],
  );
  for (const check of outdated) {
    const verdict = words.get(check._id) ?? 'reported';
    if (verdict !== 'reported')
      records.push({ ...check, observation: { verdict, from }, gone: verdict === 'gone' || check.gone });
  }
  const trail = outdated.map((check): TrailRecord => {
    const result = check.observation.verdict === 'reported' ? checkResultOf(check) : undefined;
    return { _id: newId(), org, owner: check._id, check: { ...check.observation, result } };
  });
  if (trail.length > 0) {
    await nativeCollection(context.store.trail).insertMany(trail, { session });
    await checks.deleteMany({ org, _id: { $in: [...words.keys()] } }, { session });
  }
  if (records.length > 0) await checks.insertMany(records, { session });
  return records.some(({ observation }) => observation.verdict !== 'unmentioned');
}
