import { groupBy } from '../grouping.js';
import type { Marks } from './identity.js';

export interface Marked {
  marks: Marks;
}

export interface Known extends Marked {
  /** False once a scan showed it gone, even if it stayed muted. Weak likeness never brings such a finding back. */
  live: boolean;
}

export interface Pairing<R, K> {
  pairs: [reported: R, known: K][];
  added: R[];
  missing: K[];
}

/** One round of pairing. Findings that get the same label on both sides are candidates for each other. */
interface Round {
  labels: (marks: Marks) => (string | undefined)[];
  /** Pair only where one candidate stands on each side. */
  unambiguous?: boolean;
  /** Rests on nothing but the old one being gone, so it is only for live findings and scans that can show that. */
  byElimination?: boolean;
}

const ANY: Round = { labels: () => [''] };

const ROUNDS: Record<Marks['kind'], Round[]> = {
  web: [
    { labels: ({ variant = '', advisories = [] }) => [variant + advisories.join()] },
    { labels: ({ advisories = [] }) => advisories },
    { labels: ({ cwe }) => [cwe] },
    ANY,
  ],
  dependency: [
    { labels: ({ advisories = [], variant = '' }) => [variant + advisories.join()] },
    { labels: ({ advisories = [] }) => advisories },
  ],
  code: [
    // A fingerprint that several results carry is a placeholder.
    { labels: ({ fingerprint }) => [fingerprint], unambiguous: true },
    { labels: ({ snippet = '', variant = '' }) => [snippet + variant] },
    { labels: ({ snippet }) => [snippet] },
    { ...ANY, byElimination: true },
  ],
  resource: [{ labels: ({ variant = '' }) => [variant] }, { ...ANY, byElimination: true }],
  runtime: [ANY],
};

function inFileOrder<T extends Marked>(items: T[]): T[] {
  return items.toSorted(
    ({ marks: a }, { marks: b }) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
}

/** Gives each of `few` its nearest of `many`, keeping file order. Both must be in file order. */
function nearest<A extends Marked, B extends Marked>(few: A[], many: B[]): [A, B][] {
  let next = 0;
  return few.map((item, index) => {
    const distance = (at: number): number => {
      const { line = 0, column = 0 } = (many[at] as B).marks;
      return Math.abs(line - (item.marks.line ?? 0)) * 1e6 + Math.abs(column - (item.marks.column ?? 0));
    };
    const lastChoice = many.length - (few.length - index);
    while (next < lastChoice && distance(next + 1) <= distance(next)) next += 1;
    return [item, many[next++] as B];
  });
}

function align<R extends Marked, K extends Marked>(reported: R[], known: K[]): [R, K][] {
  const [left, right] = [inFileOrder(reported), inFileOrder(known)];
  return left.length <= right.length ? nearest(left, right) : nearest(right, left).map(([old, item]) => [item, old]);
}

function nameOtherAdvisories(
  { marks: { advisories: first } }: Marked,
  { marks: { advisories: second } }: Marked,
): boolean {
  return first !== undefined && second !== undefined && !first.some((id) => second.includes(id));
}

/** Decides which reported finding is which known one, among findings that share an identity key. */
export function pairUp<R extends Marked, K extends Known>(reported: R[], known: K[], isComplete = true): Pairing<R, K> {
  const [first] = reported;
  const [onlyKnown] = known;
  if (!first || !onlyKnown) return { pairs: [], added: reported, missing: known };
  // By far the commonest case, and what the rounds would conclude.
  if (
    reported.length === 1 &&
    known.length === 1 &&
    first.marks.kind === 'web' &&
    !nameOtherAdvisories(first, onlyKnown)
  ) {
    return { pairs: [[first, onlyKnown]], added: [], missing: [] };
  }
  const pairs: [R, K][] = [];
  const added = new Set(reported);
  const missing = new Set(known);
  for (const { labels, unambiguous, byElimination } of ROUNDS[first.marks.kind]) {
    if (byElimination && !isComplete) continue;
    const knownByLabel = groupBy(missing, ({ marks }) => labels(marks));
    for (const [label, group] of groupBy(added, ({ marks }) => labels(marks))) {
      const candidates = knownByLabel.get(label) ?? [];
      if (unambiguous && (group.length > 1 || candidates.length > 1)) continue;
      // Live findings choose first: of two equal lines, the one that stayed is not a regression of the other.
      for (const live of byElimination ? [true] : [true, false]) {
        const free = candidates.filter((old) => old.live === live && missing.has(old));
        for (const pair of align(
          group.filter((item) => added.has(item)),
          free,
        )) {
          if (nameOtherAdvisories(...pair)) continue;
          pairs.push(pair);
          added.delete(pair[0]);
          missing.delete(pair[1]);
        }
      }
    }
  }
  return { pairs, added: [...added], missing: [...missing] };
}

/** Collects what `pairUp` left over in all files, and pairs a leftover only if one remains on each side. */
export class RenameFinder<R extends Marked, K extends Marked> {
  /** Null marks an ambiguous label. */
  private readonly added = new Map<string, R | null>();
  private readonly missing = new Map<string, K | null>();

  collect(added: R[], missing: K[]): void {
    const note = <T extends Marked>(side: Map<string, T | null>, item: T): void => {
      const { portable } = item.marks;
      if (portable) side.set(portable, side.has(portable) ? null : item);
    };
    for (const item of added) note(this.added, item);
    for (const item of missing) note(this.missing, item);
  }

  pairs(): [R, K][] {
    return [...this.added].flatMap(([label, item]): [R, K][] => {
      const old = this.missing.get(label);
      return item && old ? [[item, old]] : [];
    });
  }
}
