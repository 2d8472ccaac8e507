import { groupBy } from '../../rules/grouping.js';
import { pairUp, type Pairing } from '../../rules/identity/pairing.js';
import { isAfter } from '../../rules/time.js';
import { STATUSES_OF } from '../../rules/vocabulary.js';
import { ChunkStream } from '../../store/chunks.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { knownFindings, type KnownFinding } from './known.js';
import { keyRangeOf, PARTS, readLines, type Batch } from './parts.js';
import type { ScanRun } from './run.js';
import { keyAndDigestOf, keyOf, parseStaged, type Staged, type StagedFinding } from './staging.js';

const FINDINGS_PER_BATCH = 4000;
const BYTES_PER_BATCH = 16 * 1024 * 1024;

export function batchesFor(entries: number, bytes: number): number {
  return Math.min(Math.ceil(Math.max(entries / FINDINGS_PER_BATCH, bytes / BYTES_PER_BATCH)), PARTS);
}

export async function sizeUp(
  { store }: Context,
  { inScope, report }: Pick<ScanRun, 'inScope'> & { report: { entries: number; bytes: number } },
): Promise<{ known: number; batches: number }> {
  const [known, checks] = await Promise.all([
    store.findings.countDocuments(inScope),
    store.checks.countDocuments(inScope),
  ]);
  return { known, batches: batchesFor(Math.max(known, checks, report.entries, 1), report.bytes) };
}

export async function stagedIn(context: Context, { scan, report }: ScanRun, batch: Batch): Promise<string[]> {
  return readLines(new ChunkStream(context, { org: scan.org, scan: scan._id, stream: report.stream }), batch);
}

/** An open finding that the last scan reported in time, and whose suppression, if any, has been acted on. */
const AT_REST = [
  '$present',
  { $in: ['$standing.status', STATUSES_OF.NEW] },
  { $eq: ['$sighting.word', 'reported'] },
  { $not: '$sighting.late' },
  { $eq: [{ $not: '$suppressed' }, { $not: '$sighting.suppression' }] },
];

/**
 * Most of a rescan is open findings reported exactly as before, where there is nothing to do.
 * Returns the keys that have only such findings, how many these are, and the other stored keys.
 */
async function sortOutUnchanged(
  { store }: Context,
  run: ScanRun,
  batch: Batch,
  lines: string[],
  session?: Session,
): Promise<{ idleKeys: Set<string>; unchanged: number; busyKeys: string[] }> {
  const at = run.scan.scanned_at;
  const isNewest = [...run.scopes.values()].every(({ seen_at }) => !isAfter(seen_at, at));
  const isIdle = { $and: [isNewest, ...AT_REST] };
  // One short text for each finding decodes many times faster than a document. Without its digest it matches no line.
  const groups = await store.findings.aggregate<{ stored: string[] }>(
    [
      { $match: { ...run.inScope, key: keyRangeOf(batch) } },
      {
        $group: {
          _id: { $substrBytes: ['$key', 0, 2] },
          stored: { $push: { $concat: ['$key', { $cond: [isIdle, '$digest', ''] }] } },
        },
      },
    ],
    { session },
  );
  const stored = new Set(groups.flatMap((group) => group.stored));
  const reported = new Set(stored.size > 0 ? lines.map(keyAndDigestOf) : []);
  const differing = new Set<string>();
  for (const entry of stored) if (!reported.has(entry)) differing.add(keyOf(entry));
  for (const entry of reported) if (!stored.has(entry)) differing.add(keyOf(entry));
  const idle = [...stored].map(keyOf).filter((key) => !differing.has(key));
  return { idleKeys: new Set(idle), unchanged: idle.length, busyKeys: [...differing] };
}

export interface Match extends Pairing<StagedFinding, KnownFinding> {
  /** How many findings were left out of the pairs, because nothing about them changes. */
  unchanged: number;
  verdicts: Staged['verdicts'];
  /** Results that make no finding: the scanner ignores them, leaves them to a person, or says that they are over. */
  aside: Omit<Pairing<StagedFinding, KnownFinding>, 'missing'>;
}

/** Pairs a batch's staged findings with the stored ones in the same range of keys. */
export async function matchBatch(
  context: Context,
  run: ScanRun,
  batch: Batch,
  lines: string[],
  session?: Session,
): Promise<Match> {
  const { idleKeys, unchanged, busyKeys } = await sortOutUnchanged(context, run, batch, lines, session);
  const { findings, verdicts } = parseStaged(
    lines.filter((line) => !idleKeys.has(keyOf(line))),
    (text) => context.vault.digest(run.scan.org, text),
  );
  const key = unchanged > 0 ? { $in: busyKeys } : keyRangeOf(batch);
  const known = busyKeys.length > 0 ? await knownFindings(context, run, { key }, session) : [];
  const place = (finding: { scope: string; key: string }): string[] => [finding.scope + finding.key];
  const unclaimed = groupBy(known, place);
  const isAside = ({ extras }: StagedFinding): boolean => (extras.set_aside ?? extras.gone) !== undefined;
  const pairings = [...groupBy(findings, place)].map(([shared, group]) => {
    const candidates = unclaimed.get(shared) ?? [];
    unclaimed.delete(shared);
    const reported = group.filter((finding) => !isAside(finding));
    const pairing = pairUp(reported, candidates, run.scan.partial);
    return { ...pairing, aside: pairUp(group.filter(isAside), pairing.missing, run.scan.partial) };
  });
  return {
    pairs: pairings.flatMap(({ pairs }) => pairs),
    added: pairings.flatMap(({ added }) => added),
    missing: [...pairings.flatMap(({ aside }) => aside.missing), ...[...unclaimed.values()].flat()],
    aside: { pairs: pairings.flatMap(({ aside }) => aside.pairs), added: pairings.flatMap(({ aside }) => aside.added) },
    unchanged,
    verdicts,
  };
}
