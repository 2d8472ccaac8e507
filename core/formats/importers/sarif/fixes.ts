import type { SuggestedEdit } from '../../../rules/finding.js';
import { pathOf, type Run } from './runs.js';
import type { Result } from './schema.js';

/** The result's first fix, if every part of it names its file and line. */
export function suggestedFix(run: Run, { fixes, locations }: Result): SuggestedEdit[] | undefined {
  const seen = locations?.[0]?.physicalLocation;
  const edits = fixes?.[0]?.artifactChanges.flatMap(({ artifactLocation, replacements }) =>
    replacements.map(({ deletedRegion: region, insertedContent }) => {
      const file = pathOf(run, artifactLocation) ?? '';
      // Without columns, the snippet itself is what gets replaced, so it must be of the same region.
      const hasColumns = region.startColumn !== undefined || region.endColumn !== undefined;
      const isResultsPlace =
        file === pathOf(run, seen?.artifactLocation) &&
        region.startLine === seen?.region?.startLine &&
        (hasColumns ||
          (region.endLine === seen?.region?.endLine &&
            (seen?.region?.startColumn ?? seen?.region?.endColumn) === undefined));
      return {
        file,
        start_line: region.startLine,
        end_line: region.endLine ?? region.startLine,
        start_column: region.startColumn,
        end_column: region.endColumn,
        before: region.snippet?.text ?? (isResultsPlace ? seen?.region?.snippet?.text : undefined),
        after: insertedContent?.text ?? '',
      };
    }),
  );
  return edits?.length && edits.every(({ file, start_line }) => file && start_line) ? edits : undefined;
}
