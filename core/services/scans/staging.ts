import type { ReportedFinding } from '../../formats/importer.js';
import { identify, sameFindingLabel, type Digest, type Identity, type Marks } from '../../rules/identity/identity.js';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { signatureOf, type Signature } from '../../rules/signature.js';
import { rankOf } from '../../rules/vocabulary.js';
import type { ChunkStream } from '../../store/chunks.js';
import { PartWriter } from './parts.js';

// A checked report waits here, in parts by identity key, until it is applied.

const LOAD_SLOTS = 2 ** 20;
/** Repeats among this many recent findings are dropped at once, and the others when their part is read. */
const RECENT_LABELS = 10_000;

/** What only some findings carry. */
type Extras = Pick<ReportedFinding, 'suppression' | 'evidence' | 'events'> & { set_aside?: boolean };

export interface StagedFinding extends Identity, Extras {
  tool: string;
  digest: string;
  signature: Signature;
  /** Left as text, since most findings of most scans are unchanged and never need it. */
  body: string;
}

interface StagedVerdict {
  id: string;
  exploitable: boolean;
}

export function bodyOf({ body }: StagedFinding): Pick<ReportedFinding, 'details' | 'identity'> {
  return JSON.parse(body) as ReportedFinding;
}

const HASH_CHARS = 32;

/** The key and digest lead, so that an unchanged finding is known without parsing. JSON holds no raw tab or newline. */
export function lineOf({
  key,
  digest,
  marks,
  tool,
  signature,
  suppression,
  evidence,
  events,
  set_aside,
  body,
}: StagedFinding): string {
  return `${key}${digest}${JSON.stringify([marks, tool, signature, { suppression, evidence, events, set_aside }])}\t${body}`;
}

export function keyOf(line: string): string {
  return line.slice(0, HASH_CHARS);
}

export function keyAndDigestOf(line: string): string {
  return line.slice(0, 2 * HASH_CHARS);
}

export function findingIn(line: string): StagedFinding | undefined {
  const tab = line.indexOf('\t');
  if (tab < 0) return undefined;
  const [marks, tool, signature, extras] = JSON.parse(line.slice(2 * HASH_CHARS, tab)) as [
    Marks,
    string,
    Signature,
    Extras,
  ];
  const { suppression, evidence, events, set_aside } = extras;
  const digest = line.slice(HASH_CHARS, 2 * HASH_CHARS);
  return {
    key: keyOf(line),
    digest,
    marks,
    tool,
    signature,
    suppression,
    evidence,
    events,
    set_aside,
    body: line.slice(tab + 1),
  };
}

/** Of records that describe one finding, an unsuppressed one is kept, then the most severe, then the first. */
function weightOf({
  suppression,
  signature,
  set_aside,
}: Pick<StagedFinding, 'suppression' | 'signature' | 'set_aside'>): number {
  return (set_aside ? 0 : 20) + (suppression === undefined ? 10 : 0) + rankOf(signature.severity);
}

export class StagingWriter extends PartWriter {
  entries = 0;
  mayHaveRenames = false;
  bytes = 0;
  private readonly recent = new Map<string, number>();
  // Load per key in fixed memory. Keys that share a slot only make the count a little high.
  private readonly keyEntries = new Uint32Array(LOAD_SLOTS);
  private readonly keyBytes = new Uint32Array(LOAD_SLOTS);

  constructor(
    stream: ChunkStream,
    private readonly digest: Digest,
  ) {
    super(stream);
  }

  /** Returns false, and adds nothing, if the finding is too large to store. */
  addFinding(
    { tool, details, identity, suppression, evidence, events }: ReportedFinding,
    set_aside?: boolean,
  ): boolean {
    const { key, marks } = identify(tool, identity, details, this.digest);
    const signature = signatureOf(details);
    this.mayHaveRenames ||= marks.portable !== undefined;
    const [label, weight] = [sameFindingLabel({ key, marks }), weightOf({ suppression, signature, set_aside })];
    if (!evidence && !events && weight <= (this.recent.get(label) ?? -1)) return true;
    // The snippet may be a secret, and its hash is among the marks.
    const body = JSON.stringify({
      details,
      identity: identity.kind === 'code' ? { ...identity, snippet: undefined } : identity,
    });
    if (3 * body.length > LIMITS.findingBytes && Buffer.byteLength(body) > LIMITS.findingBytes) return false;
    if (this.recent.size >= RECENT_LABELS) this.recent.clear();
    this.recent.set(label, weight);
    const digest = this.digest(label + body + (suppression ?? '') + [evidence, events, set_aside].join());
    this.stage(key, lineOf({ key, marks, tool, digest, signature, suppression, evidence, events, set_aside, body }));
    return true;
  }

  addVerdict(key: string, { id, exploitable }: StagedVerdict): void {
    this.stage(key, JSON.stringify({ id, exploitable }));
  }

  private stage(key: string, line: string): void {
    const slot = parseInt(key.slice(0, 5), 16);
    const entries = (this.keyEntries[slot] = (this.keyEntries[slot] ?? 0) + 1);
    const bytes = (this.keyBytes[slot] = (this.keyBytes[slot] ?? 0) + line.length);
    this.entries += 1;
    this.bytes += line.length;
    if (entries > LIMITS.findingsPerKey || bytes > LIMITS.bytesPerKey) {
      const limit = `${LIMITS.findingsPerKey} findings or ${describeBytes(LIMITS.bytesPerKey)}`;
      throw new Refusal('too_large', `The report has more than ${limit} for one rule in one place.`);
    }
    if (this.entries > LIMITS.findingsPerReport || this.bytes > LIMITS.expandedBytes) {
      const limit = `${LIMITS.findingsPerReport} findings or ${describeBytes(LIMITS.expandedBytes)} of them`;
      throw new Refusal('too_large', `The report has more than ${limit}.`);
    }
    this.add(key, line);
  }
}

export interface Staged {
  findings: StagedFinding[];
  /** Whether the finding with each id is still exploitable. The last verdict counts. */
  verdicts: Map<string, boolean>;
}

export function parseStaged(lines: string[]): Staged {
  const findings = new Map<string, StagedFinding>();
  const verdicts = new Map<string, boolean>();
  for (const line of lines) {
    const finding = findingIn(line);
    if (finding) {
      const label = sameFindingLabel(finding);
      const kept = findings.get(label);
      const strongest = kept && weightOf(kept) >= weightOf(finding) ? kept : finding;
      if (kept?.evidence || finding.evidence)
        strongest.evidence = [...(kept?.evidence ?? []), ...(finding.evidence ?? [])].slice(
          0,
          LIMITS.evidencePerFinding,
        );
      if (kept?.events) strongest.events = kept.events.concat(finding.events ?? []);
      findings.set(label, strongest);
    } else {
      const { id, exploitable } = JSON.parse(line) as StagedVerdict;
      verdicts.set(id, exploitable);
    }
  }
  return { findings: [...findings.values()], verdicts };
}
