import { parseInput } from '../../../rules/input.js';
import { itemsOf, readRecord, type Importer, type ReportItem } from '../../importer.js';
import { walkJson } from '../../reading/json-walker.js';
import { toFinding } from './result.js';
import { emptyRun, gapsOf, readRuns, type Run } from './runs.js';
import { Result } from './schema.js';

function toRecord(run: Run, value: unknown, at: string): ReportItem[] {
  const result = parseInput(Result, value);
  const failing = (result.kind ?? 'fail') === 'fail' && result.baselineState !== 'absent';
  return [failing ? { type: 'record', at, findings: [toFinding(run, result)] } : { type: 'not_failing' }];
}

/** SARIF 2.1 from any tool. Each run's tool keeps its findings apart from the others'. */
export const sarif: Importer = {
  product: 'code',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: ({ fields }) => fields.has('runs'),
  async *read(source) {
    const runs = await readRuns(source);
    const withoutResults = new Set(runs.keys());
    for (const [index, run] of runs) yield [{ type: 'tool', tool: run.tool }, ...gapsOf(run, index)];
    yield* itemsOf(walkJson(source, ['runs.*.results.*']), (event) => {
      const index = Number(event.path[1]);
      if (event.route === 'runs.*.results') withoutResults.delete(index);
      if (event.route !== 'runs.*.results.*') return [];
      const run = runs.get(index) ?? emptyRun();
      return readRecord(
        event,
        (value, at) => toRecord(run, value, at),
        ({ ruleId }) => ruleId,
      );
    });
    // In SARIF an empty list is a clean scan, while no list means that the tool did not get to scan.
    for (const index of withoutResults) yield [{ type: 'gap', reason: `runs[${index}] has no results list` }];
    if (runs.size === 0) yield [{ type: 'gap', reason: 'the report names no tool' }];
  },
};
