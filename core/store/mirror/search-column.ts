import { setImmediate as breathe } from 'node:timers/promises';
import { hasBit, membersOf, noBits, setBit, sizeOf, type Bits } from './bits.js';
import { grown } from './codes.js';
import type { SearchablePool } from './text-pool.js';

const TEXTS_AT_ONCE = 100_000;
/** A page and its counts ask for the same words at once. */
const SEARCHES_KEPT = 16;
const WORDS_PREPARED = 4;
/** Reading the lines of so few rows costs less than a pass over the pool. */
const FEW_ROWS = 10_000;
const SAMPLED_ONE_IN = 32;

/** Which of the pool's first `done` texts hold the needle. The pool only grows, so this never goes stale. */
interface Search {
  needle: Buffer;
  hits: Bits;
  done: number;
}

/** Each row's search text, as the numbers of its lines. Titles and headers repeat, and so are held and searched once. */
export class SearchColumn {
  /** For each row a count, then that many lines. Rows that have none share the empty list at 0. */
  private lists = new Uint32Array(1);
  private used = 1;
  private starts = new Uint32Array(0);
  private readonly searches = new Map<string, Search>();

  constructor(private readonly pool: SearchablePool) {}

  get bytes(): number {
    return this.lists.byteLength + this.starts.byteLength + (SEARCHES_KEPT * this.pool.size) / 8;
  }

  set(row: number, text: string): void {
    const lines = text.split('\n');
    this.starts = grown(this.starts, row + 1);
    if ((this.lists[this.starts[row] ?? 0] ?? 0) < lines.length) {
      this.starts[row] = this.used;
      this.lists = grown(this.lists, (this.used += 1 + lines.length));
    }
    let at = this.starts[row] ?? 0;
    this.lists[at] = lines.length;
    for (const line of lines) this.lists[++at] = this.pool.add(line);
  }

  private advance(text: string, most: number): Search {
    const search = this.searches.get(text) ?? { needle: Buffer.from(text), hits: new Int32Array(0), done: 0 };
    this.searches.delete(text);
    this.searches.set(text, search);
    for (const oldest of this.searches.keys()) if (this.searches.size > SEARCHES_KEPT) this.searches.delete(oldest);
    const end = Math.min(this.pool.size, search.done + most);
    search.hits = grown(search.hits, (this.pool.size >>> 5) + 1);
    this.pool.search(search.needle, search.done, end, search.hits);
    search.done = end;
    return search;
  }

  /** Does the long part of `select` ahead, in slices that let other requests through. */
  async prepare(words: string[], within: Bits): Promise<void> {
    let sample: Bits = within.map((rows, index) => (index % SAMPLED_ONE_IN === 0 ? rows : 0));
    let previous = '';
    for (const word of words.slice(0, WORDS_PREPARED)) {
      if (previous && sizeOf((sample = this.holding(previous, sample))) * SAMPLED_ONE_IN <= FEW_ROWS) return;
      while (this.advance(word, TEXTS_AT_ONCE).done < this.pool.size) await breathe();
      previous = word;
    }
  }

  /** The rows among `within` that have each word in one of their lines. */
  select(words: string[], within: Bits): Bits {
    return words.reduce((rows, word) => this.holding(word, rows), within);
  }

  /** Tells whether a text holds the word, and reads each at most once. */
  private testFor(word: string): (code: number) => boolean {
    const { pool } = this;
    const [needle, read, found] = [Buffer.from(word), noBits(pool.size), noBits(pool.size)];
    return (code) => {
      if (!hasBit(read, code) && pool.holds(code, needle)) setBit(found, code);
      setBit(read, code);
      return hasBit(found, code);
    };
  }

  private holding(word: string, within: Bits): Bits {
    const { hits = noBits(0), done = 0 } = this.searches.get(word) ?? {};
    if (done === this.pool.size && sizeOf(hits) === 0) return new Int32Array(within.length);
    const holds = this.testFor(word);
    const { lists, starts } = this;
    const selected = new Int32Array(within.length);
    const rows = membersOf(within);
    for (let index = 0; index < rows.length; index += 1) {
      const row = rows[index] ?? 0;
      let at = starts[row] ?? 0;
      const last = at + (lists[at] ?? 0);
      while (++at <= last) {
        const code = lists[at] ?? 0;
        if (code < done ? hasBit(hits, code) : holds(code)) break;
      }
      if (at <= last) setBit(selected, row);
    }
    return selected;
  }
}
