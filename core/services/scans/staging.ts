import type { ReportedFinding } from '../../formats/importer.js';
import { identify, sameFindingLabel, type Digest, type Identity } from '../../rules/identity/identity.js';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { signatureOf, type Signature } from '../../rules/signature.js';
import { rankOf } from '../../rules/vocabulary.js';
import type { ChunkStream, Piece } from '../../store/chunks.js';

// A checked report waits here, sorted into parts by the first byte of each identity key. All that could be one
// finding shares a part, so parts can be applied one by one, in any order, in memory that does not grow with the report.

export const PARTS = 256;
const BUFFER_CHARS = 16 * 1024 * 1024;
const PIECE_CHARS = 1024 * 1024;
const LOAD_SLOTS = 2 ** 20;

/** Enough to pair a finding and to see that it has not changed. */
interface Heading extends Identity {
  tool: string;
  digest: string;
  signature: Signature;
  suppression?: string;
}

export interface StagedFinding extends Heading {
  /** Left as text, since most findings of most scans are unchanged and never need it. */
  body: string;
}

export interface StagedVerdict {
  id: string;
  exploitable: boolean;
}

export function bodyOf({ body }: StagedFinding): Pick<ReportedFinding, 'details' | 'identity'> {
  return JSON.parse(body) as ReportedFinding;
}

/** Of records that describe one finding, an unsuppressed one is kept, then the most severe, then the first. */
function keepStrongest(findings: Map<string, StagedFinding>, label: string, finding: StagedFinding): void {
  const weight = ({ suppression, signature }: Heading): number =>
    (suppression === undefined ? 10 : 0) + rankOf(signature.severity);
  const kept = findings.get(label);
  if (!kept || weight(finding) > weight(kept)) findings.set(label, finding);
}

export class StagingWriter {
  entries = 0;
  bytes = 0;
  private findings = new Map<string, StagedFinding>();
  private verdicts: [key: string, verdict: StagedVerdict][] = [];
  private buffered = 0;
  private position = 0;
  // Load per key in fixed memory. Keys that share a slot only make the count a little high.
  private readonly keyEntries = new Uint32Array(LOAD_SLOTS);
  private readonly keyBytes = new Uint32Array(LOAD_SLOTS);

  constructor(
    private readonly stream: ChunkStream,
    private readonly digest: Digest,
  ) {}

  get isFull(): boolean {
    return this.buffered >= BUFFER_CHARS;
  }

  add({ tool, details, identity, suppression }: ReportedFinding): void {
    const { key, marks } = identify(tool, identity, details, this.digest);
    // The snippet may be a secret, and its hash is among the marks.
    const body = JSON.stringify({
      details,
      identity: identity.kind === 'code' ? { ...identity, snippet: undefined } : identity,
    });
    const finding = { key, marks, tool, digest: this.digest(body), signature: signatureOf(details), suppression, body };
    const label = sameFindingLabel(finding);
    if (!this.findings.has(label)) this.count(key, body.length);
    keepStrongest(this.findings, label, finding);
  }

  addVerdict(key: string, { id, exploitable }: StagedVerdict): void {
    this.count(key, 100);
    this.verdicts.push([key, { id, exploitable }]);
  }

  private count(key: string, size: number): void {
    const slot = parseInt(key.slice(0, 5), 16);
    const entries = (this.keyEntries[slot] = (this.keyEntries[slot] ?? 0) + 1);
    const bytes = (this.keyBytes[slot] = (this.keyBytes[slot] ?? 0) + size);
    this.entries += 1;
    this.bytes += size;
    this.buffered += size;
    if (entries > LIMITS.findingsPerKey || bytes > LIMITS.bytesPerKey) {
      const limit = `${LIMITS.findingsPerKey} findings or ${describeBytes(LIMITS.bytesPerKey)}`;
      throw new Refusal('too_large', `The report has more than ${limit} for one rule in one place.`);
    }
    if (this.entries > LIMITS.findingsPerReport || this.bytes > LIMITS.expandedBytes) {
      const limit = `${LIMITS.findingsPerReport} findings or ${describeBytes(LIMITS.expandedBytes)} of them`;
      throw new Refusal('too_large', `The report has more than ${limit}.`);
    }
  }

  async flush(): Promise<void> {
    const pieces: Piece[] = [];
    const texts = new Map<number, string>();
    const emit = (part: number, text: string): void => {
      pieces.push({ part, position: this.position++, bytes: Buffer.from(text) });
      texts.delete(part);
    };
    const append = (key: string, line: string): void => {
      const part = parseInt(key.slice(0, 2), 16);
      const text = (texts.get(part) ?? '') + line;
      if (text.length >= PIECE_CHARS) emit(part, text);
      else texts.set(part, text);
    };
    // JSON holds no raw tab or newline, so those can separate.
    for (const { body, ...heading } of this.findings.values())
      append(heading.key, `${JSON.stringify(heading)}\t${body}\n`);
    for (const [key, verdict] of this.verdicts) append(key, `${JSON.stringify(verdict)}\n`);
    for (const [part, text] of texts) emit(part, text);
    [this.findings, this.verdicts, this.buffered] = [new Map<string, StagedFinding>(), [], 0];
    await this.stream.write(pieces);
  }
}

export interface Staged {
  findings: StagedFinding[];
  /** Whether the finding with each id is still exploitable. The last verdict counts. */
  verdicts: Map<string, boolean>;
}

export async function readStaged(stream: ChunkStream, firstPart: number, endPart: number): Promise<Staged> {
  const findings = new Map<string, StagedFinding>();
  const verdicts = new Map<string, boolean>();
  for await (const piece of stream.read(firstPart, endPart)) {
    for (const line of piece.toString().split('\n')) {
      const tab = line.indexOf('\t');
      if (tab >= 0) {
        const finding = JSON.parse(line.slice(0, tab)) as StagedFinding;
        finding.body = line.slice(tab + 1);
        keepStrongest(findings, sameFindingLabel(finding), finding);
      } else if (line) {
        const { id, exploitable } = JSON.parse(line) as StagedVerdict;
        verdicts.set(id, exploitable);
      }
    }
  }
  return { findings: [...findings.values()], verdicts };
}
