import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const BRACE = 0x7b;

const OPENS = 1;
const CLOSES = 2;
const STARTS_STRING = 3;
const ENDS_SCALAR = 4;
const BYTE_CLASS = new Uint8Array(256);
for (const byte of Buffer.from('[{')) BYTE_CLASS[byte] = OPENS;
for (const byte of Buffer.from(']}')) BYTE_CLASS[byte] = CLOSES;
for (const byte of Buffer.from(', \t\r\n')) BYTE_CLASS[byte] = ENDS_SCALAR;
BYTE_CLASS[QUOTE] = STARTS_STRING;

function pastSpace(chunk: Buffer, from: number): number {
  let at = from;
  while (at < chunk.length && BYTE_CLASS[chunk[at] as number] === ENDS_SCALAR && chunk[at] !== COMMA) at += 1;
  return at;
}

/** Finds where one JSON value ends, across any number of chunks, without building it. */
export class ValueScanner {
  private depth = 0;
  private inString = false;
  private escaped = false;

  constructor(private readonly outerDepth: number) {}

  get insideStructure(): boolean {
    return this.depth > 0 || this.inString;
  }

  /** The position just past the value, or -1 if it goes on in the next chunk. */
  scan(chunk: Buffer, from: number): number {
    let { depth, inString } = this;
    let at = this.escaped ? from + 1 : from;
    const { length } = chunk;
    while (at < length) {
      if (inString) {
        const byte = chunk[at];
        at += byte === BACKSLASH ? 2 : 1;
        if (byte !== QUOTE) continue;
        inString = false;
        if (depth === 0) return at;
        continue;
      }
      const kind = BYTE_CLASS[chunk[at] as number];
      if (kind === STARTS_STRING) inString = true;
      else if (kind === OPENS) {
        depth += 1;
        if (depth + this.outerDepth > LIMITS.nesting) {
          throw new Refusal('too_large', `The report nests deeper than ${LIMITS.nesting} levels.`);
        }
      } else if (kind && depth === 0) return at;
      else if (kind === CLOSES && --depth === 0) return at + 1;
      at += 1;
    }
    this.depth = depth;
    this.inString = inString;
    this.escaped = at > length;
    return -1;
  }
}

/**
 * Steps through a JSON stream and cuts out whole values for `JSON.parse`.
 * A tokenising parser would spend most of an import on tokens that are only put together again.
 */
export class JsonCursor {
  private chunk: Buffer = Buffer.alloc(0);
  private at = 0;
  private passed = 0;

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  get offset(): number {
    return this.passed + this.at;
  }

  private async refill(): Promise<boolean> {
    const next = await this.chunks.next();
    this.passed += this.chunk.length;
    this.chunk = next.done ? Buffer.alloc(0) : next.value;
    this.at = 0;
    return !next.done;
  }

  /** The next character that is not white space, or "" at the end. */
  async peek(): Promise<string> {
    do {
      this.at = pastSpace(this.chunk, this.at);
      if (this.at < this.chunk.length) return String.fromCharCode(this.chunk[this.at] as number);
    } while (await this.refill());
    return '';
  }

  advance(): void {
    this.at += 1;
  }

  /** Like `peek`, `value` and `advance` for a comma and the object after it, if this chunk holds all that. */
  nextObjectAtHand(depth: number): Buffer | undefined {
    const { chunk } = this;
    const comma = pastSpace(chunk, this.at);
    const start = pastSpace(chunk, comma + 1);
    if (chunk[comma] !== COMMA || chunk[start] !== BRACE) return undefined;
    const end = new ValueScanner(depth).scan(chunk, start);
    if (end < 0) return undefined;
    this.at = end;
    return chunk.subarray(start, end);
  }

  /** Passes the value that `peek` found, and returns its bytes if there are at most `keep`. */
  async value(depth: number, keep: number): Promise<Buffer | 'oversize' | 'cut-off'> {
    const scanner = new ValueScanner(depth);
    const pieces: Buffer[] = [];
    let size = 0;
    for (;;) {
      const end = scanner.scan(this.chunk, this.at);
      const piece = this.chunk.subarray(this.at, end < 0 ? undefined : end);
      size += piece.length;
      if (size <= keep) pieces.push(piece);
      if (end >= 0) {
        this.at = end;
        break;
      }
      if (await this.refill()) continue;
      if (scanner.insideStructure || depth > 0) return 'cut-off';
      break;
    }
    if (size > keep) return 'oversize';
    return pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
  }
}
