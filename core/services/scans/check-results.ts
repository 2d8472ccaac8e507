import type { ReportedFinding } from '../../formats/importer.js';
import type { CheckStatus } from '../../rules/finding.js';
import { LIMITS } from '../../rules/limits.js';
import { spotOf } from '../../rules/proof/spot.js';
import { Refusal } from '../../rules/refusal.js';
import { rememberingMask } from '../../rules/secrets.js';
import { mapStrings } from '../../rules/text.js';
import { isAfter } from '../../rules/time.js';
import { ChunkStream } from '../../store/chunks.js';
import type { CheckRecord, CheckResult, CheckWord } from '../../store/models/checks.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { TrailRecord } from '../../store/models/trail.js';
import { newId } from '../../store/schema.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { keyRangeOf, PartWriter, readLines, type Batch } from './parts.js';
import type { ScanRun } from './run.js';

type Staged = Omit<CheckResult, 'digest'> & Pick<CheckRecord, 'scope' | 'key'>;

/** Of several results for one check and resource, the last in this order is kept, and the others are counted. */
const WORST_LAST: CheckStatus[] = ['pass', 'skipped', 'manual', 'fail'];

function streamOf(context: Context, { org, _id: scan }: ScanRecord, staging: string): ChunkStream {
  return new ChunkStream(context, { org, scan, stream: `${staging}-checks` });
}

export class CheckWriter extends PartWriter {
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
    const [key, spot] = [this.keyOf(finding), spotOf(identity, details)];
    const result: Staged = { key, scope, spot, tool, product, rule, title, status, severity, resource, framework_tags };
    const line = JSON.stringify(result);
    this.bytes += line.length;
    if (++this.entries > LIMITS.findingsPerReport)
      throw new Refusal('too_large', `The report has more than ${LIMITS.findingsPerReport} checks.`);
    this.add(key, line);
  }
}

/** The batch's results by the id that each is stored under. */
async function reportedIn(
  context: Context,
  { scan, report }: ScanRun,
  batch: Batch,
): Promise<Map<string, Staged & CheckResult>> {
  const reported = new Map<string, { result: Staged; line: string }>();
  for (const line of await readLines(streamOf(context, scan, report.stream), batch)) {
    const result = JSON.parse(line) as Staged;
    const kept = reported.get(result.scope + result.key);
    const own = { result, line };
    const [worse, other] =
      kept && WORST_LAST.indexOf(result.status) <= WORST_LAST.indexOf(kept.result.status) ? [kept, own] : [own, kept];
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

export function resultOf({ _id, org, config, scope, key, sighting, gone, ...result }: CheckRecord): CheckResult {
  return result;
}

/** Stores a batch's check results, and retires those that the scan covers and lacks. Returns whether any changed. */
export async function applyCheckResults(
  context: Context,
  run: ScanRun,
  batch: Batch,
  session: Session,
): Promise<boolean> {
  const { org, config, scanned_at, partial } = run.scan;
  const isCurrent = (check: { scope: string }): boolean => !isAfter(run.scopeOf(check).seen_at, scanned_at);
  const reported = await reportedIn(context, run, batch);
  const checks = native(context.store.checks);
  const stored = await checks
    .find({ ...run.inScope, key: keyRangeOf(batch) }, { session })
    .project<Pick<CheckRecord, '_id' | 'scope' | 'digest' | 'sighting' | 'spot'>>({
      scope: 1,
      digest: 1,
      sighting: 1,
      spot: 1,
    })
    .toArray();
  const words = new Map<string, CheckWord['word']>();
  const absenceOf = stored.some(({ _id }) => !reported.has(_id)) ? await run.absences() : undefined;
  for (const { _id, scope, digest, sighting, spot } of stored.filter(isCurrent)) {
    const result = reported.get(_id);
    // Format version 1 stored no spot, and let any scan that was not partial replace all results.
    const isGone = !result && (spot ? absenceOf?.({ scope, spot }).word === 'gone' : !partial);
    const word = result ? 'reported' : isGone ? 'gone' : 'unmentioned';
    if (word !== sighting.word || (result && result.digest !== digest)) words.set(_id, word);
    else reported.delete(_id);
  }
  const outdated =
    words.size > 0 ? await checks.find({ org, _id: { $in: [...words.keys()] } }, { session }).toArray() : [];
  const from = run.position;
  const mask = rememberingMask();
  const records = [...reported].flatMap(([_id, result]): CheckRecord[] =>
    isCurrent(result) ? [{ ...mapStrings(result, mask), _id, org, config, sighting: { word: 'reported', from } }] : [],
  );
  for (const check of outdated) {
    const word = words.get(check._id) ?? 'reported';
    if (word !== 'reported') records.push({ ...check, sighting: { word, from }, gone: word === 'gone' || check.gone });
  }
  const trail = outdated.map((check): TrailRecord => {
    const result = check.sighting.word === 'reported' ? resultOf(check) : undefined;
    return { _id: newId(), org, owner: check._id, check: { ...check.sighting, result } };
  });
  if (trail.length > 0) {
    await native(context.store.trail).insertMany(trail, { session });
    await checks.deleteMany({ org, _id: { $in: [...words.keys()] } }, { session });
  }
  if (records.length > 0) await checks.insertMany(records, { session });
  return records.some(({ sighting }) => sighting.word !== 'unmentioned');
}
