import { groupBy } from '../../rules/grouping.js';
import type { Marked } from '../../rules/identity/pairing.js';
import { pairRenamed, type Departed } from '../../rules/identity/renames.js';
import { ChunkStream } from '../../store/chunks.js';
import type { ScopeRecord } from '../../store/models/findings.js';
import type { BatchRecord } from '../../store/models/scans.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { knownFindings, type KnownFinding } from './known.js';
import type { Match } from './matching.js';
import { PartWriter, readLines, type Batch } from './parts.js';
import type { ScanRun } from './run.js';
import { findingIn, type StagedFinding } from './staging.js';

// A renamed file's findings have new keys, so the old and the new fall into different batches. Each batch holds
// back what it could not pair, sorted by the mark that a rename leaves alone, for a second round of batches.

const POSITIONS_PER_BATCH = 1_000_000;
/** More findings of a batch with one mark would make a batch of the second round too large. */
const MOST_ALIKE = 1000;

/** A stored finding that has left its file or, without an id, a mark that too many findings carry. */
interface Note {
  portable: string;
  id?: string;
}

function leftoversOf(context: Context, { scan }: ScanRun): ChunkStream {
  return new ChunkStream(context, { org: scan.org, scan: scan._id, stream: 'leftovers' });
}

/** Where a finding would turn up. One whose subject is unknown is taken for the tool's only subject in this scan. */
function homeOf(run: ScanRun, finding: KnownFinding): ScopeRecord {
  const own = run.scopeOf(finding);
  if (own.subject.kind !== 'unknown') return own;
  const [only, another] = [...run.scopes.values()].filter((scope) => scope !== own && scope.tool === own.tool);
  return only && !another ? only : own;
}

/** A finding can have moved only if the last word on it was a report, and this scan does not show its old file. */
export async function departed(run: ScanRun, missing: KnownFinding[]): Promise<(KnownFinding & Departed)[]> {
  const found: (KnownFinding & Departed)[] = [];
  for (const finding of missing) {
    const { marks, present, live, sighting, spot } = finding;
    if (!marks.portable || !(present || (live && sighting.word === 'unmentioned'))) continue;
    const { _id, tool, subject, covered_by } = homeOf(run, finding);
    const reach = (await run.coverage()).reachOf(tool, subject, spot, await run.coverageOf(covered_by?.scan));
    if (reach) found.push(Object.assign(finding, { kin: _id + marks.portable, reach }));
  }
  return found;
}

/** Takes the possible renames out of the pairing. */
export async function holdBackLeftovers(
  context: Context,
  run: ScanRun,
  batch: Batch,
  pairing: Match,
  session: Session,
): Promise<BatchRecord['leftovers']> {
  const writer = new PartWriter(leftoversOf(context, run), batch.index * POSITIONS_PER_BATCH);
  const size = { entries: 0, bytes: 0 };
  const held = new Set<Marked>();
  const hold = <T extends Marked>(findings: T[], write: (finding: T, portable: string) => string): void => {
    for (const [portable, group] of groupBy(findings, ({ marks }) => [marks.portable])) {
      const isHeld = group.length <= MOST_ALIKE;
      if (isHeld) for (const finding of group) held.add(finding);
      for (const line of isHeld ? group.map((finding) => write(finding, portable)) : [JSON.stringify({ portable })]) {
        writer.add(portable, line);
        size.entries += 1;
        size.bytes += line.length;
      }
    }
  };
  hold(pairing.added, ({ line }) => line);
  hold(await departed(run, pairing.missing), ({ _id: id }, portable) => JSON.stringify({ portable, id }));
  await writer.finish(session);
  pairing.added = pairing.added.filter((finding) => !held.has(finding));
  pairing.missing = pairing.missing.filter((finding) => !held.has(finding));
  return size;
}

export async function matchLeftovers(context: Context, run: ScanRun, batch: Batch, session: Session): Promise<Match> {
  const added: StagedFinding[] = [];
  const notes: Note[] = [];
  for (const line of await readLines(leftoversOf(context, run), batch)) {
    const finding = findingIn(line);
    if (finding) added.push(finding);
    else notes.push(JSON.parse(line) as Note);
  }
  const missing = await knownFindings(context, run, { _id: { $in: notes.flatMap(({ id }) => id ?? []) } }, session);
  const ambiguous = new Set(notes.filter(({ id }) => !id).map(({ portable }) => portable));
  const arrived = added.filter(({ marks }) => !ambiguous.has(marks.portable ?? ''));
  const pairs = pairRenamed(arrived, await departed(run, missing));
  const paired = new Set<Marked>(pairs.flat());
  return {
    pairs,
    unchanged: 0,
    aside: { pairs: [], added: [] },
    verdicts: new Map(),
    added: added.filter((finding) => !paired.has(finding)),
    missing: missing.filter((finding) => !paired.has(finding)),
  };
}
