import { groupBy, pairUp, type Pairing } from '../../rules/identity/pairing.js';
import type { ScanRef } from '../../rules/workflow-inputs.js';
import { ChunkStream } from '../../store/chunks.js';
import type { FindingRecord, ScopeRecord } from '../../store/models/findings.js';
import type { CheckedReport, ScanRecord } from '../../store/models/scans.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { unfinishedScan } from './queue.js';
import { scopeId } from './scopes.js';
import { PARTS, readStaged, type Staged, type StagedFinding } from './staging.js';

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

export async function sizeUp(context: Context, run: ScanRun): Promise<{ known: number; batches: number }> {
  const known = await context.store.findings.countDocuments(inScope(run));
  const wanted = Math.max(
    Math.max(known, run.report.entries) / FINDINGS_PER_BATCH,
    run.report.bytes / BYTES_PER_BATCH,
    1,
  );
  return { known, batches: Math.min(Math.ceil(wanted), PARTS) };
}

export interface Batch {
  index: number;
  of: number;
}

function partsOf({ index, of }: Batch): [first: number, end: number] {
  return [Math.floor((index * PARTS) / of), Math.floor(((index + 1) * PARTS) / of)];
}

export async function stagedIn(context: Context, { scan, report }: ScanRun, batch: Batch): Promise<Staged> {
  return readStaged(
    new ChunkStream(context, { org: scan.org, scan: scan._id, stream: report.stream }),
    ...partsOf(batch),
  );
}

/** Pairs a batch's reported findings with the stored ones in the same range of keys. */
export async function matchBatch(
  context: Context,
  run: ScanRun,
  batch: Batch,
  reported: StagedFinding[],
  session?: Session,
): Promise<Pairing<StagedFinding, KnownFinding>> {
  // Keys are hexadecimal, so "g" is above them all.
  const [$gte, $lt] = partsOf(batch).map((part) => (part < PARTS ? part.toString(16).padStart(2, '0') : 'g'));
  const known = await native(context.store.findings)
    .find({ ...inScope(run), key: { $gte, $lt } }, { session, batchSize: 10_000 })
    .project<KnownFinding>(Object.fromEntries(KNOWN_FIELDS.map((field) => [field, 1])))
    .toArray();
  for (const finding of known) finding.live = finding.standing.status !== 'fixed';
  const unclaimed = groupBy(known, ({ key }) => [key]);
  const pairings = [...groupBy(reported, ({ key }) => [key])].map(([key, group]) => {
    const candidates = unclaimed.get(key) ?? [];
    unclaimed.delete(key);
    return pairUp(group, candidates);
  });
  return {
    pairs: pairings.flatMap(({ pairs }) => pairs),
    added: pairings.flatMap(({ added }) => added),
    missing: [...pairings.flatMap(({ missing }) => missing), ...[...unclaimed.values()].flat()],
  };
}

export async function* matchAll(
  context: Context,
  run: ScanRun,
  batches: number,
): AsyncGenerator<Pairing<StagedFinding, KnownFinding>> {
  for (let index = 0; index < batches; index += 1) {
    const batch = { index, of: batches };
    yield matchBatch(context, run, batch, (await stagedIn(context, run, batch)).findings);
  }
}
