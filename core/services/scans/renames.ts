import { groupBy } from '../../rules/grouping.js';
import { RenameFinder, type Marked } from '../../rules/identity/pairing.js';
import { ChunkStream } from '../../store/chunks.js';
import type { BatchRecord } from '../../store/models/scans.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { provedAbsent } from './absence.js';
import { knownFindings, type KnownFinding, type Match, type ScanRun } from './matching.js';
import { PartWriter, readLines, type Batch } from './parts.js';
import { findingIn, lineOf, type StagedFinding } from './staging.js';

// A renamed file's findings have new keys, so the old and the new fall into different batches. Each batch holds
// back what it could not pair, sorted by the mark that a rename leaves alone, for a second round of batches.

const POSITIONS_PER_BATCH = 1_000_000;

/** A stored finding that has left its file or, without an id, a mark that several findings carry. */
interface Note {
  portable: string;
  id?: string;
}

function leftoversOf(context: Context, { scan }: ScanRun): ChunkStream {
  return new ChunkStream(context, { org: scan.org, scan: scan._id, stream: 'leftovers' });
}

/** A finding can have moved only if the last scan had it and this one shows it gone from its old file. */
export async function departed(
  context: Context,
  run: ScanRun,
  missing: KnownFinding[],
  session?: Session,
): Promise<KnownFinding[]> {
  return provedAbsent(
    context,
    run,
    missing.filter(({ present }) => present),
    session,
  );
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
    for (const [portable, [only, another]] of groupBy(findings, ({ marks }) => [marks.portable])) {
      const single = another ? undefined : only;
      const line = single ? write(single, portable) : JSON.stringify({ portable });
      if (single) held.add(single);
      writer.add(portable, line);
      size.entries += 1;
      size.bytes += line.length;
    }
  };
  hold(pairing.added, lineOf);
  hold(await departed(context, run, pairing.missing, session), ({ _id: id }, portable) =>
    JSON.stringify({ portable, id }),
  );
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
  const finder = new RenameFinder<StagedFinding, KnownFinding>();
  finder.collect(added, missing);
  const pairs = finder.pairs().filter(([{ marks }]) => !ambiguous.has(marks.portable ?? ''));
  const paired = new Set<Marked>(pairs.flat());
  return {
    pairs,
    unchanged: 0,
    setAside: [],
    verdicts: new Map(),
    added: added.filter((finding) => !paired.has(finding)),
    missing: missing.filter((finding) => !paired.has(finding)),
  };
}
