import { useState } from 'react';

/** How far a finding may have moved since the list was last read, and still be found again. */
const NEARBY = 40;

/** A line, and what stood on it. */
export interface Mark {
  line: number;
  id?: string;
}

export function linesAround({ line }: Mark): number[] {
  return Array.from({ length: 2 * NEARBY + 1 }, (_, index) => Math.max(line, 0) - NEARBY + index);
}

export function useMark(scope: string): [Mark, (mark: Mark) => void] {
  const [held, setHeld] = useState<Mark & { scope: string }>({ scope, line: -1 });
  return [held.scope === scope ? held : { line: -1 }, (mark) => setHeld({ ...mark, scope })];
}

/** A mark follows its finding when lines come and go above it. If the finding has left, the next one takes its place. */
export function locate(mark: Mark, idAt: (line: number) => string | undefined, count: number): number {
  const followed = mark.id === undefined ? undefined : linesAround(mark).find((line) => idAt(line) === mark.id);
  return followed ?? Math.min(mark.line, count - 1);
}
