import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import {
  clearBit,
  countBits,
  difference,
  emptyBitset,
  filterBits,
  hasBit,
  lowestSetBit,
  setBit,
  type Bitset,
} from './bitset.js';
import { growArray } from './codes.js';
import { needleOf, type Needle, type SearchablePool } from './text-pool.js';

const TEXTS_AT_ONCE = 100_000;
/** Of 32 rows each. */
const ROW_WORDS_AT_ONCE = 2000;
/** A page and its counts ask for the same words at once. */
const MAX_CACHED_SEARCHES = 16;
const WORDS_PREPARED = 4;
/** Reading the lines of so few rows costs less than a pass over the pool. */
const DIRECT_SCAN_MAX_ROWS = 10_000;
const SAMPLED_ONE_IN = 101;

/** What is known so far of where one word occurs. */
interface Search {
  needle: Needle;
  /** The texts that have been read are the pool's first `done`, and these. The pool only grows, so that never goes stale. */
  done: number;
  read: Bitset;
  hits: Bitset;
  /** The rows for which `found` is up to date. */
  examined: Bitset;
  found: Bitset;
}

function sampleOf(rows: Bitset): Bitset {
  const sample = new Int32Array(rows.length);
  for (let word = 0; word < rows.length; word += SAMPLED_ONE_IN) sample[word] = rows[word] ?? 0;
  return sample;
}

/** One bit for each of the letters from a to z that the text has. */
function lettersOf(text: string): number {
  let letters = 0;
  for (let at = 0; at < text.length; at += 1) {
    const letter = text.charCodeAt(at) - 0x61;
    if (letter >= 0 && letter < 26) letters |= 1 << letter;
  }
  return letters;
}

function isLetter(word: string): boolean {
  return word.length === 1 && lettersOf(word) !== 0;
}

/** Each row's search text, as the numbers of its lines. Titles and headers repeat, and so are held and searched once. */
export class SearchColumn {
  /** For each row a count, then that many lines. Rows that have none share the empty list at 0. */
  private lists = new Uint32Array(1);
  private used = 1;
  private starts = new Uint32Array(0);
  /** Nearly every search starts as one letter, while it is typed. These answer that without reading a text. */
  private letters = new Int32Array(0);
  private readonly searches = new Map<string, Search>();

  constructor(private readonly pool: SearchablePool) {}

  get bytes(): number {
    const searches = (MAX_CACHED_SEARCHES * (this.pool.size + this.starts.length)) / 4;
    return this.lists.byteLength + this.starts.byteLength + this.letters.byteLength + searches;
  }

  set(row: number, text: string): void {
    const lines = text.split('\n');
    this.letters = growArray(this.letters, row + 1);
    this.letters[row] = lettersOf(text);
    this.starts = growArray(this.starts, row + 1);
    if ((this.lists[this.starts[row] ?? 0] ?? 0) < lines.length) {
      this.starts[row] = this.used;
      this.lists = growArray(this.lists, (this.used += 1 + lines.length));
    }
    let at = this.starts[row] ?? 0;
    this.lists[at] = lines.length;
    for (const line of lines) this.lists[++at] = this.pool.add(line);
    for (const { examined } of this.searches.values()) clearBit(examined, row);
  }

  private searchFor(word: string, isKept: boolean): Search {
    const search = this.searches.get(word) ?? {
      needle: needleOf(word),
      done: 0,
      ...{ read: emptyBitset(0), hits: emptyBitset(0), examined: emptyBitset(0), found: emptyBitset(0) },
    };
    if (!isKept) return search;
    this.searches.delete(word);
    this.searches.set(word, search);
    for (const oldest of this.searches.keys())
      if (this.searches.size > MAX_CACHED_SEARCHES) this.searches.delete(oldest);
    return search;
  }

  /** Makes room for the texts and rows that have come since. */
  private grow(search: Search): void {
    for (const texts of ['read', 'hits'] as const) search[texts] = growArray(search[texts], (this.pool.size >>> 5) + 1);
    for (const rows of ['examined', 'found'] as const)
      search[rows] = growArray(search[rows], (this.starts.length >>> 5) + 1);
  }

  private async passOverPool(search: Search): Promise<void> {
    while (search.done < this.pool.size) {
      this.grow(search);
      const end = Math.min(this.pool.size, search.done + TEXTS_AT_ONCE);
      this.pool.search(search.needle, search.done, end, search.hits);
      search.done = end;
      await yieldToEventLoop();
    }
  }

  /** Does the long part of `select` ahead, in slices that let other requests through. */
  async prepare(words: string[], within: Bitset): Promise<void> {
    const texts = words.filter((word) => !isLetter(word));
    if (texts.length === 0) return;
    let rows = this.rowsWithLetters(words, within);
    for (const word of texts.slice(0, WORDS_PREPARED)) {
      const search = this.searchFor(word, true);
      if (countBits(difference(rows, search.examined)) > DIRECT_SCAN_MAX_ROWS) {
        // Most rows have a common word in their first line, and the rest of their text need not be read.
        const sample = sampleOf(rows);
        if (2 * countBits(this.rowsContaining(search, sample)) < countBits(sample)) await this.passOverPool(search);
        for (let first = 0; first < rows.length && !this.isNowhere(search); first += ROW_WORDS_AT_ONCE) {
          this.examine(search, rows, first, first + ROW_WORDS_AT_ONCE);
          await yieldToEventLoop();
        }
      }
      rows = this.rowsContaining(search, rows);
    }
  }

  /** The rows among `within` that have each word in one of their lines. */
  select(words: string[], within: Bitset): Bitset {
    return words
      .filter((word) => !isLetter(word))
      .reduce(
        (rows, word) => this.rowsContaining(this.searchFor(word, false), rows),
        this.rowsWithLetters(words, within),
      );
  }

  /** The rows that have all those of the words that are single letters. */
  private rowsWithLetters(words: string[], within: Bitset): Bitset {
    const [{ letters }, wanted] = [this, lettersOf(words.filter(isLetter).join(''))];
    return wanted === 0 ? within : filterBits(within, (row) => ((letters[row] ?? 0) & wanted) === wanted);
  }

  private isNowhere({ done, hits }: Search): boolean {
    return done === this.pool.size && hits.every((word) => word === 0);
  }

  /** Settles those of the rows in these words of the bitset that are not settled yet. */
  private examine(search: Search, rows: Bitset, first: number, end: number): void {
    this.grow(search);
    const { lists, starts, pool } = this;
    const { needle, done, read, hits, examined, found } = search;
    for (let word = first; word < Math.min(end, rows.length); word += 1) {
      const unsettled = (rows[word] ?? 0) & ~(examined[word] ?? 0);
      let matching = (found[word] ?? 0) & ~unsettled;
      for (let rest = unsettled; rest !== 0; rest &= rest - 1) {
        let at = starts[(word << 5) + lowestSetBit(rest)] ?? 0;
        const last = at + (lists[at] ?? 0);
        while (++at <= last) {
          const code = lists[at] ?? 0;
          if (code >= done && !hasBit(read, code)) {
            setBit(read, code);
            if (pool.contains(code, needle)) setBit(hits, code);
          }
          if (hasBit(hits, code)) break;
        }
        if (at <= last) matching |= rest & -rest;
      }
      found[word] = matching;
      examined[word] = (examined[word] ?? 0) | unsettled;
    }
  }

  private rowsContaining(search: Search, within: Bitset): Bitset {
    if (this.isNowhere(search)) return new Int32Array(within.length);
    this.examine(search, within, 0, within.length);
    return difference(within, difference(within, search.found));
  }
}
