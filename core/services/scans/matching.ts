import { groupBy } from '../../rules/grouping.js';
import { pairUp, type Pairing } from '../../rules/identity/pairing.js';
import { isAfter } from '../../rules/time.js';
import { STATUSES_OF } from '../../rules/vocabulary.js';
import type { ScanRef } from '../../rules/workflow-inputs.js';
import { ChunkStream } from '../../store/chunks.js';
import type { FindingRecord, ScopeRecord } from '../../store/models/findings.js';
import type { CheckedReport, ScanRecord } from '../../store/models/scans.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { keyRangeOf, PARTS, readLines, type Batch } from './parts.js';
import { unfinishedScan } from './queue.js';
import { scopeId } from './scopes.js';
import { keyAndDigestOf, keyOf, parseStaged, type Staged, type StagedFinding } from './staging.js';

const FINDINGS_PER_BATCH = 4000;
const BYTES_PER_BATCH = 16 * 1024 * 1024;

const KNOWN_FIELDS = [
  'scope',
  'key',
  'marks',
  'digest',
  'suppressed',
  'standing',
  'tags',
  'present',
  'last_seen',
  'gone_at',
  'occurrences',
] as const;

/** A stored finding, with only what pairing and the status rules need. */
export type KnownFinding = Pick<FindingRecord, '_id' | (typeof KNOWN_FIELDS)[number]> & { live: boolean };

/** A checked scan, with what its scopes looked like before it. */
export interface ScanRun {
  scan: ScanRecord;
  report: CheckedReport;
  scopes: Map<string, Pick<ScopeRecord, 'tool' | 'seen_at' | 'complete_at'>>;
}

export async function loadRun(context: Context, ref: ScanRef): Promise<ScanRun | undefined> {
  const scan = await unfinishedScan(context, ref);
  if (!scan?.checked) return undefined;
  const scopes: ScanRun['scopes'] = new Map(scan.checked.tools.map((tool) => [scopeId(scan, tool), { tool }]));
  for (const scope of await context.store.scopes.find({ org: scan.org, _id: { $in: [...scopes.keys()] } }).lean()) {
    scopes.set(scope._id, scope);
  }
  return { scan, report: scan.checked, scopes };
}

function inScope({ scan, scopes }: ScanRun): { org: string; scope: { $in: string[] } } {
  return { org: scan.org, scope: { $in: [...scopes.keys()] } };
}

export function batchesFor(entries: number, bytes: number): number {
  return Math.min(Math.ceil(Math.max(entries / FINDINGS_PER_BATCH, bytes / BYTES_PER_BATCH)), PARTS);
}

export async function sizeUp(context: Context, run: ScanRun): Promise<{ known: number; batches: number }> {
  const known = await context.store.findings.countDocuments(inScope(run));
  const checks = await context.store.checks.countDocuments(inScope(run));
  return { known, batches: batchesFor(Math.max(known, checks, run.report.entries, 1), run.report.bytes) };
}

export async function stagedIn(context: Context, { scan, report }: ScanRun, batch: Batch): Promise<string[]> {
  return readLines(new ChunkStream(context, { org: scan.org, scan: scan._id, stream: report.stream }), batch);
}

export async function knownFindings(
  { store }: Context,
  run: ScanRun,
  filter: { key: { $gte: string; $lt: string } | { $in: string[] } } | { _id: { $in: string[] } },
  session?: Session,
): Promise<KnownFinding[]> {
  const known = await native(store.findings)
    .find({ ...inScope(run), ...filter }, { session, batchSize: 10_000, hint: '_id' in filter ? '_id_' : undefined })
    .project<KnownFinding>(Object.fromEntries(KNOWN_FIELDS.map((field) => [field, 1])))
    .toArray();
  for (const finding of known) {
    const { standing, present, gone_at, last_seen } = finding;
    finding.live = standing.status !== 'fixed' && (present || !isAfter(gone_at, last_seen));
  }
  return known;
}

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
  const isIdle = { $and: [isNewest, '$present', { $in: ['$standing.status', STATUSES_OF.NEW] }] };
  // One short text for each finding decodes many times faster than a document. Without its digest it matches no line.
  const groups = await store.findings.aggregate<{ stored: string[] }>(
    [
      { $match: { ...inScope(run), key: keyRangeOf(batch) } },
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
  /** Findings that the scanner now ignores, or leaves to a person. They are neither reported nor gone. */
  setAside: Pairing<StagedFinding, KnownFinding>['pairs'];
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
  const { findings, verdicts } = parseStaged(lines.filter((line) => !idleKeys.has(keyOf(line))));
  const key = unchanged > 0 ? { $in: busyKeys } : keyRangeOf(batch);
  const known = busyKeys.length > 0 ? await knownFindings(context, run, { key }, session) : [];
  const unclaimed = groupBy(known, (finding) => [finding.key]);
  const pairings = [...groupBy(findings, (finding) => [finding.key])].map(([shared, group]) => {
    const candidates = unclaimed.get(shared) ?? [];
    unclaimed.delete(shared);
    const pairing = pairUp(
      group.filter(({ set_aside }) => !set_aside),
      candidates,
      run.report.closes,
    );
    const aside = pairUp(
      group.filter(({ set_aside }) => set_aside),
      pairing.missing,
      false,
    );
    return { ...pairing, missing: aside.missing, setAside: aside.pairs };
  });
  return {
    pairs: pairings.flatMap(({ pairs }) => pairs),
    added: pairings.flatMap(({ added }) => added),
    missing: [...pairings.flatMap(({ missing }) => missing), ...[...unclaimed.values()].flat()],
    setAside: pairings.flatMap(({ setAside }) => setAside),
    unchanged,
    verdicts,
  };
}
