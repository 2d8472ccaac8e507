import { z } from 'zod';
import { anyCase, parseInput } from '../../rules/input.js';
import { frameworkTag } from '../classification.js';
import { anyCaseObject, lenient, optional, paragraphs, Prose, reportRecord, ShortText } from '../fields.js';
import { listReader, readRecord, type Importer, type ReportItem } from '../importer.js';
import { hasFields } from '../reading/head.js';
import { checkFinding, checkItems } from '../shapes/check.js';

const TOOL = 'kube-bench';
const STATUS_OF = { PASS: 'pass', FAIL: 'fail', WARN: 'manual', INFO: 'skipped' } as const;

const Result = reportRecord({
  test_number: ShortText,
  test_desc: lenient(ShortText),
  status: anyCase(['PASS', 'FAIL', 'WARN', 'INFO']),
  remediation: lenient(Prose),
  expected_result: lenient(Prose),
  reason: lenient(Prose),
});
const Control = anyCaseObject({
  version: lenient(ShortText),
  node_type: lenient(ShortText),
  tests: optional(z.array(anyCaseObject({ desc: lenient(ShortText), results: optional(z.array(z.unknown())) }))),
});
const Controls = anyCaseObject({ Controls: optional(z.array(z.unknown())) });

function toItems(
  { version, node_type: role = 'cluster' }: z.infer<typeof Control>,
  value: unknown,
  at: string,
): ReportItem[] {
  const result = parseInput(Result, value);
  const benchmark = version ? version.replace(/^(?=\d)/, 'cis-') : 'cis';
  // `actual_value` is left out: it is a command's raw output, and may hold a key or a token.
  const finding = checkFinding(TOOL, {
    product: 'kspm',
    rule: result.test_number,
    title: `${result.test_number} ${result.test_desc ?? ''}`.trim(),
    description: paragraphs(result.expected_result && `Expected: ${result.expected_result}`, result.reason),
    // kube-bench rates nothing.
    severity: 'medium',
    resource: { type: 'Node', name: role, uid: `/Node/${role}`, provider: 'kubernetes' },
    framework_tags: [
      frameworkTag(benchmark.replace(/^cis/, 'cis-kubernetes').replace(/^(?!cis)/, 'cis-'), result.test_number),
    ],
    advice: result.remediation,
  });
  return checkItems(at, STATUS_OF[result.status], finding);
}

function controlItems(value: unknown, at: string): ReportItem[] {
  const control = parseInput(Control, value);
  return (control.tests ?? []).flatMap(({ results = [] }, group) =>
    results.flatMap((result, index) => {
      const event = { route: '*', path: [at, 'tests', group, 'results', index], value: result };
      return readRecord(
        event,
        (record, place) => toItems(control, record, place),
        ({ test_number }) => test_number,
      );
    }),
  );
}

function documentItems(value: unknown, at: string): ReportItem[] {
  const { Controls: list } = parseInput(Controls, value);
  return list ? list.flatMap((control, index) => controlItems(control, `Controls[${index}]`)) : controlItems(value, at);
}

/** kube-bench's JSON: `{Controls, Totals}`, a bare list of controls, or one control after another. */
export const kubeBench: Importer = {
  product: 'kspm',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head) => hasFields(head, 'controls') || hasFields(head, 'node_type', 'tests'),
  async *read(source) {
    let checks = 0;
    for await (const items of listReader(TOOL, documentItems)(source)) {
      checks += items.filter(({ type }) => type === 'check').length;
      yield items;
    }
    if (checks === 0) yield [{ type: 'gap', reason: 'kube-bench ran no check' }];
  },
};
