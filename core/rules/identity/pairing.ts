import { groupBy } from '../grouping.js';
import type { Marks } from './identity.js';
import { isLightlyEdited } from './likeness.js';

export interface Marked {
  marks: Marks;
  /** Its snippet with secrets masked, where that may be shown. */
  readonly code?: string;
}

export interface Known extends Marked {
  /** False once a scan showed it gone, even if it stayed muted. */
  live: boolean;
  /** It is muted or accepted, and so would hide whatever it is paired with. */
  decided: boolean;
}

export interface Pairing<R, K> {
  pairs: [reported: R, known: K][];
  added: R[];
  missing: K[];
}

type Labels = (marks: Marks) => (string | undefined)[];

/** One round of pairing. Findings that get the same label on both sides are candidates for each other. */
interface Round {
  labels: Labels;
  /** Where the stored side has other labels. */
  knownLabels?: Labels;
  /** Whether the candidates with one label may be paired at all. */
  fits?: (reported: Marked[], known: Marked[]) => boolean;
  /** Which stored findings so little evidence may claim. */
  admits?: (known: Known) => boolean;
}

const ANY: Round = { labels: () => [''] };
const isBare = ({ fingerprint, snippet }: Marks): boolean => !fingerprint && !snippet;
/** A mute that outlived its finding passes on only by a fingerprint, an equal snippet or the very same position. */
const isNoOldMute = ({ live, decided }: Known): boolean => live || !decided;

/** For results that only `fields` tell apart. Two that have different snippets, fingerprints or extents never pair here. */
function byPosition(fields: (keyof Marks)[], admits?: Round['admits'], needsColumns = false): Round[] {
  const labels =
    (more: (keyof Marks)[], applies: (marks: Marks) => boolean = () => true): Labels =>
    (marks) => [
      applies(marks) && (!needsColumns || (marks.column && marks.extent))
        ? JSON.stringify([...fields, ...more].map((field) => marks[field]))
        : undefined,
    ];
  const eitherLacking = (more: (keyof Marks)[], lacks: (marks: Marks) => boolean): Round[] => [
    { labels: labels(more, lacks), knownLabels: labels(more), admits },
    { labels: labels(more), knownLabels: labels(more, lacks), admits },
  ];
  return [
    { labels: labels(['fingerprint', 'snippet', 'extent']), admits },
    // A tool may start or stop giving snippets, and format version 1 stored no extent.
    ...eitherLacking(['extent'], isBare),
    ...eitherLacking(['fingerprint', 'snippet'], ({ extent }) => !extent),
    ...eitherLacking([], (marks) => isBare(marks) && !marks.extent),
  ];
}

function haveMovedTogether(reported: Marked[], known: Marked[]): boolean {
  if (reported.length < 2 || reported.length !== known.length) return false;
  const shifts = align(reported, known).map(([item, old]) => (item.marks.line ?? 0) - (old.marks.line ?? 0));
  return new Set(shifts).size === 1;
}

// First, since one of them may have landed on another's old line.
const AS_A_BLOCK = byPosition(['variant', 'column'])
  .slice(0, 1)
  .map((round) => ({ ...round, fits: haveMovedTogether }));
const IN_PLACE = byPosition(['variant', 'line', 'column']);
const REWORDED = byPosition(['line', 'column'], (old) => isNoOldMute(old) || old.marks.column !== undefined);

const POSITIONS: Round[] = [
  ...AS_A_BLOCK,
  ...IN_PLACE,
  ...byPosition(['variant', 'column'], isNoOldMute, true),
  ...REWORDED,
  ...byPosition(['column'], isNoOldMute, true),
  // A message is enough to follow a result that moved, but not to carry a decision.
  ...byPosition(['variant', 'column'], ({ live, decided }) => live && !decided),
];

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
    { labels: ({ fingerprint }) => [fingerprint], fits: (reported, known) => reported.length + known.length === 2 },
    { labels: ({ snippet, variant = '' }) => [snippet && snippet + variant] },
    { labels: ({ snippet }) => [snippet] },
  ],
  resource: [{ labels: ({ variant = '' }) => [variant] }],
  runtime: [ANY],
};

/** Beyond this many comparisons, edited snippets are taken as new. */
const MAX_COMPARISONS = 2500;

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

class Pairer<R extends Marked, K extends Known> {
  readonly pairs: [R, K][] = [];
  readonly added: Set<R>;
  readonly missing: Set<K>;

  constructor(reported: R[], known: K[]) {
    [this.added, this.missing] = [new Set(reported), new Set(known)];
  }

  private take(item: R, old: K): void {
    this.pairs.push([item, old]);
    this.added.delete(item);
    this.missing.delete(old);
  }

  play(rounds: Round[]): void {
    const { added, missing } = this;
    for (const { labels, knownLabels = labels, fits = () => true, admits = () => true } of rounds) {
      if (added.size === 0 || missing.size === 0) return;
      const knownByLabel = groupBy(missing, ({ marks }) => knownLabels(marks));
      for (const [label, group] of groupBy(added, ({ marks }) => labels(marks))) {
        const candidates = knownByLabel.get(label) ?? [];
        if (!fits(group, candidates)) continue;
        // Live findings choose first: of two equal lines, the one that stayed is not a regression of the other.
        for (const live of [true, false]) {
          const free = candidates.filter((old) => old.live === live && missing.has(old) && admits(old));
          const waiting = group.filter((item) => added.has(item));
          for (const pair of align(waiting, free)) if (!nameOtherAdvisories(...pair)) this.take(...pair);
        }
      }
    }
  }

  /** Only where each of the two is the other's one likeness. */
  pairEdited(): void {
    const candidates = [...this.missing].filter((old) => old.code && isNoOldMute(old));
    if (candidates.length === 0 || candidates.length * this.added.size > MAX_COMPARISONS) return;
    const alike = [...this.added].flatMap((item) => {
      const { code } = item;
      const like = code ? candidates.filter((old) => isLightlyEdited(old.code ?? '', code)) : [];
      const live = like.filter((old) => old.live);
      return (live.length > 0 ? live : like).map((old): [R, K] => [item, old]);
    });
    for (const [item, old] of alike)
      if (alike.filter((other) => other[0] === item || other[1] === old).length === 1) this.take(item, old);
  }

  /** Format version 1 stored a secret once for each commit. All of those stay, each with its own decisions. */
  pairTwins(): void {
    const secrets = new Map(this.pairs.flatMap(([item]) => (item.marks.is_secret ? [[item.marks.snippet, item]] : [])));
    for (const old of secrets.size > 0 ? this.missing : []) {
      const item = secrets.get(old.marks.snippet);
      if (item) this.take(item, old);
    }
  }
}

/** Decides which reported finding is which known one, among findings that share an identity key. */
export function pairUp<R extends Marked, K extends Known>(reported: R[], known: K[], isPartial = false): Pairing<R, K> {
  const [first] = reported;
  const [onlyKnown] = known;
  if (!first || !onlyKnown) return { pairs: [], added: reported, missing: known };
  const { kind } = first.marks;
  // By far the commonest case, and what the rounds would conclude.
  if (reported.length === 1 && known.length === 1 && kind === 'web' && !nameOtherAdvisories(first, onlyKnown))
    return { pairs: [[first, onlyKnown]], added: [], missing: [] };
  const pairer = new Pairer(reported, known);
  pairer.play(ROUNDS[kind]);
  if (kind === 'code') {
    pairer.pairTwins();
    // In a partial scan the old code may well be there still.
    if (!isPartial) pairer.pairEdited();
    pairer.play(isPartial ? [...AS_A_BLOCK, ...IN_PLACE, ...REWORDED] : POSITIONS);
  }
  return { pairs: pairer.pairs, added: [...pairer.added], missing: [...pairer.missing] };
}
