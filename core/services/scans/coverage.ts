import type { Organisation } from '../../rules/access.js';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Coverage, type Terms } from '../../rules/proof/coverage.js';
import type { Statement } from '../../rules/proof/statements.js';
import { Refusal } from '../../rules/refusal.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut, mapStrings } from '../../rules/text.js';
import { ChunkStream } from '../../store/chunks.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { Context } from '../context.js';
import { PartWriter, readLines } from './parts.js';
import { UNFINISHED } from './queue.js';

function streamOf(context: Context, { org, _id }: ScanRecord, stream: string): ChunkStream {
  return new ChunkStream(context, { org, scan: _id, stream }, 'coverage');
}

/** Gathers what a report says of its coverage, and stores each statement that says something new. */
export class CoverageWriter extends PartWriter {
  readonly coverage: Coverage;
  private bytes = 0;

  constructor(context: Context, scan: ScanRecord, stream: string, terms: Terms) {
    super(streamOf(context, scan, stream));
    this.coverage = new Coverage(terms);
  }

  state(raw: Statement): void {
    // Stored findings have their places masked, so these must be too.
    const statement = mapStrings(raw, (text, field) =>
      field === 'reason' ? cut(maskSecrets(text), 500) : maskSecrets(text),
    );
    if (!this.coverage.add(statement)) return;
    const line = JSON.stringify(statement);
    this.add('00', line);
    if ((this.bytes += line.length) > LIMITS.coverageBytes)
      throw new Refusal(
        'too_large',
        `The report takes more than ${describeBytes(LIMITS.coverageBytes)} to say what it examined.`,
      );
    if (this.coverage.subjectCount > LIMITS.subjectsPerReport)
      throw new Refusal('too_large', `The report is about more than ${LIMITS.subjectsPerReport} subjects.`);
    if (statement.type === 'tool' && this.coverage.tools.length > LIMITS.toolsPerReport)
      throw new Refusal('too_large', `The report holds more than ${LIMITS.toolsPerReport} tools.`);
  }
}

export async function loadCoverage(context: Context, scan: ScanRecord | null): Promise<Coverage> {
  const coverage = new Coverage(scan?.checked?.terms ?? { partial: true });
  if (!scan?.checked) return coverage;
  for (const line of await readLines(streamOf(context, scan, scan.checked.stream), { index: 0, of: 1 }))
    coverage.add(JSON.parse(line) as Statement);
  return coverage;
}

export async function deleteReplacedCoverage({ store }: Context, { id: org }: Organisation): Promise<void> {
  // In this order, so that a scan which starts or ends meanwhile is either not among the first or among the others.
  const stored = await store.coverage.distinct('scan', { org });
  const unfinished = await store.scans.distinct('_id', { org, status: UNFINISHED });
  const needed = new Set<unknown>([...unfinished, ...(await store.scopes.distinct('covered_by.scan', { org }))]);
  await store.coverage.deleteMany({ org, scan: { $in: stored.filter((scan) => !needed.has(scan)) } });
}
