import { groupBy } from '../grouping.js';
import { distanceBetween, DISTANCES, rootsOf, type Distance } from '../proof/paths.js';
import { pairUp, type Known, type Marked } from './pairing.js';

/** A finding that arrived in a file or left one. */
export interface Movable extends Marked {
  readonly file: string;
  /** Equal for findings that may be one under another path: those of one subject that have the same portable mark. */
  readonly kin: string;
}

/** A stored finding that is no longer reported in its file. */
export interface Departed extends Known, Movable {
  /** How far the report lets us believe that the file went. */
  readonly reach: Distance;
}

const tailOf = (path: string, depth: number): string => path.split('/').slice(-depth).join('/');

function mayGo({ file, reach, marks, decided }: Omit<Departed, 'kin'>, to: string): boolean {
  const distance = distanceBetween(file, to);
  // Two projects often have the same dependency, so web/package-lock.json is hardly admin/package-lock.json.
  if (decided && marks.kind === 'dependency' && distance === 'sibling') return false;
  return DISTANCES.indexOf(distance) <= DISTANCES.indexOf(reach);
}

/** Whether a pair would also have been made if the stored finding were muted or accepted. */
export function couldCarryDecision(
  reported: Omit<Movable, 'kin'>,
  { marks, code, file }: Omit<Movable, 'kin'>,
): boolean {
  const decided = { marks, code, file, live: true, decided: true, reach: 'sibling' } as const;
  if (marks.kind === 'dependency') return file === reported.file || mayGo(decided, reported.file);
  return marks.kind !== 'code' || pairUp([reported], [decided]).pairs.length > 0;
}

function soleMatches(olds: Set<string>, news: Set<string>, label: (file: string) => string): [string, string][] {
  const byLabel = groupBy(news, (file) => [label(file)]);
  return [...groupBy(olds, (file) => [label(file)])].flatMap(([shared, [from, ...others]]): [string, string][] => {
    const [to, ...rivals] = byLabel.get(shared) ?? [];
    return from !== undefined && to !== undefined && others.length + rivals.length === 0 ? [[from, to]] : [];
  });
}

/** Follows no more than this many folders and changes of checkout folder. */
const MOST = 20;

/** Which old file is which new one of the same name. Among several, their folders must say so. */
function movedFiles(olds: Set<string>, news: Set<string>): [string, string][] {
  const moves: [string, string][] = [];
  const take = (found: [string, string][]): void => {
    for (const [from, to] of found) if (olds.has(from) && news.delete(to) && olds.delete(from)) moves.push([from, to]);
  };
  take(soleMatches(olds, news, (file) => tailOf(file, 1)));
  for (let depth = MOST; depth > 1 && olds.size > 0 && news.size > 0; depth -= 1)
    take(soleMatches(olds, news, (file) => tailOf(file, depth)));
  const roots = new Map(moves.map((move) => rootsOf(...move)));
  for (const [oldRoot, newRoot] of [...roots].slice(0, MOST))
    take(
      [...olds].filter((file) => file.startsWith(oldRoot)).map((file) => [file, newRoot + file.slice(oldRoot.length)]),
    );
  return moves;
}

function pairKin<R extends Movable, K extends Departed>(added: R[], missing: K[]): [R, K][] {
  const [arrived, left] = [groupBy(added, ({ file }) => [file]), groupBy(missing, ({ file }) => [file])];
  const pairs = movedFiles(new Set(left.keys()), new Set(arrived.keys())).flatMap(
    ([from, to]) =>
      pairUp(
        arrived.get(to) ?? [],
        (left.get(from) ?? []).filter((old) => mayGo(old, to)),
      ).pairs,
  );
  if (added[0]?.marks.kind !== 'code') return pairs;

  // Under another name, a result without a snippet or fingerprint must also have kept its line and columns.
  const paired = new Set<Marked>(pairs.flat());
  const labels = ({ marks: { snippet, fingerprint, line, column } }: Marked): (string | undefined)[] => [
    (snippet ?? fingerprint) ? '' : column === undefined ? undefined : [line, column].join(),
  ];
  const candidates = groupBy(missing, labels);
  for (const [label, group] of groupBy(added, labels)) {
    const olds = candidates.get(label) ?? [];
    const isOneFile = (side: Movable[]): boolean => side.every((one) => one.file === side[0]?.file && !paired.has(one));
    if (olds.length === group.length && isOneFile(group) && isOneFile(olds))
      pairs.push(...pairUp(group, olds).pairs.filter(([{ file }, old]) => mayGo(old, file)));
  }
  return pairs;
}

/** Pairs what `pairUp` left over in all files, where a file was renamed or the checkout moved and that is unambiguous. */
export function pairRenamed<R extends Movable, K extends Departed>(added: R[], missing: K[]): [R, K][] {
  const left = groupBy(missing, ({ kin }) => [kin]);
  return [...groupBy(added, ({ kin }) => [kin])].flatMap(([kin, group]) => {
    const olds = left.get(kin);
    return olds ? pairKin(group, olds) : [];
  });
}
