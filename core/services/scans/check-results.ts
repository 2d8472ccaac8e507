import type { ReportedFinding } from '../../formats/importer.js';
import type { CheckStatus } from '../../rules/finding.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { rememberingMask } from '../../rules/secrets.js';
import { mapStrings } from '../../rules/text.js';
import { isAfter } from '../../rules/time.js';
import { ChunkStream } from '../../store/chunks.js';
import type { CheckRecord } from '../../store/models/checks.js';
import type { ScanRecord } from '../../store/models/scans.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import type { ScanRun } from './matching.js';
import { keyRangeOf, PartWriter, readLines, type Batch } from './parts.js';
import { scopeId } from './scopes.js';
import { coverageTest } from './tally.js';

type Staged = Omit<CheckRecord, '_id' | 'org' | 'config' | 'scope' | 'digest'>;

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

  addResult(status: CheckStatus, { tool, details, identity }: ReportedFinding): void {
    const { product, rule_id: rule = '', title, severity, resource, framework_tags = [] } = details;
    const key = this.context.vault.digest(this.scan.org, JSON.stringify([tool, identity]));
    const line = JSON.stringify({
      key,
      tool,
      product,
      rule,
      title,
      status,
      severity,
      resource,
      framework_tags,
    } satisfies Staged);
    this.bytes += line.length;
    if (++this.entries > LIMITS.findingsPerReport)
      throw new Refusal('too_large', `The report has more than ${LIMITS.findingsPerReport} checks.`);
    this.add(key, line);
  }
}

/** Stores a batch's check results, and drops those that a complete scan no longer has. Returns whether any changed. */
export async function applyCheckResults(
  context: Context,
  { scan, report, scopes }: ScanRun,
  batch: Batch,
  session: Session,
): Promise<boolean> {
  if ([...scopes.values()].some(({ seen_at }) => isAfter(seen_at, scan.scanned_at))) return false;
  const { org } = scan;
  const reported = new Map<string, { result: Staged; line: string }>();
  for (const line of await readLines(streamOf(context, scan, report.stream), batch)) {
    const result = JSON.parse(line) as Staged;
    const kept = reported.get(result.key);
    const own = { result, line };
    const [worse, other] =
      kept && WORST_LAST.indexOf(result.status) <= WORST_LAST.indexOf(kept.result.status) ? [kept, own] : [own, kept];
    const also = kept?.result.also ?? {};
    if (other) worse.result.also = { ...also, [other.result.status]: (also[other.result.status] ?? 0) + 1 };
    reported.set(result.key, worse);
  }
  const checks = native(context.store.checks);
  const stored = await checks
    .find({ org, scope: { $in: [...scopes.keys()] }, key: keyRangeOf(batch) }, { session })
    .project<Pick<CheckRecord, '_id' | 'key' | 'digest' | 'rule' | 'resource'>>({
      key: 1,
      digest: 1,
      rule: 1,
      'resource.file': 1,
    })
    .toArray();
  const digests = new Map(stored.map(({ key, digest }) => [key, digest]));
  const mask = rememberingMask();
  const changed = [...reported.values()].flatMap(({ result, line }): CheckRecord[] => {
    const digest = context.vault.digest(org, result.also ? line + JSON.stringify(result.also) : line);
    if (digests.get(result.key) === digest) return [];
    const scope = scopeId(scan, result.tool);
    return [{ ...mapStrings(result, mask), _id: scope + result.key, org, config: scan.config, scope, digest }];
  });
  const isCovered = coverageTest(report);
  const gone = report.closes
    ? stored.filter(({ key, rule, resource }) => !reported.has(key) && isCovered([rule], resource.file))
    : [];
  const outdated = [...gone, ...changed.filter(({ key }) => digests.has(key))].map(({ _id }) => _id);
  if (outdated.length > 0) await checks.deleteMany({ org, _id: { $in: outdated } }, { session });
  if (changed.length > 0) await checks.insertMany(changed, { session });
  return outdated.length + changed.length > 0;
}
