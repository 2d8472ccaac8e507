import { z } from 'zod';
import { parseInput } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { filePath, lenient, Line, PathText, reportRecord, ShortText } from '../fields.js';
import { listReader, type Importer, type ReportItem } from '../importer.js';
import { hasFields, isEmptyList } from '../reading/head.js';
import { inFile } from '../shapes/dependency.js';
import { secretFinding } from '../shapes/secret.js';

const TOOL = 'gitleaks';

/** Version 8's fields, then those of version 7 and before. */
const Leak = reportRecord({
  RuleID: lenient(ShortText),
  Description: lenient(ShortText),
  File: lenient(PathText),
  StartLine: Line,
  StartColumn: Line,
  Secret: lenient(z.string()),
  Commit: lenient(z.string().regex(/^[0-9a-f]{7,64}$/i)),
  rule: lenient(ShortText),
  lineNumber: Line,
  offender: lenient(z.string()),
});

function toRecord(value: unknown, at: string): ReportItem[] {
  const leak = parseInput(Leak, value);
  const rule = leak.RuleID ?? leak.rule ?? leak.Description;
  if (!rule) throw new Refusal('invalid', 'RuleID: is required');
  // Text that was piped in has no file.
  const file = filePath(leak.File ?? '(standard input)');
  const place = { file, line: leak.StartLine ?? leak.lineNumber, column: leak.StartColumn, commit: leak.Commit };
  const finding = secretFinding(TOOL, inFile(file), {
    rule,
    title: leak.Description ?? rule,
    match: leak.Secret ?? leak.offender,
    ...place,
  });
  return [{ type: 'record', at, findings: [finding] }];
}

export const gitleaks: Importer = {
  product: 'code',
  exhaustive: true,
  mayBeEmpty: false,
  recognises: (head, stated) =>
    (stated && isEmptyList(head)) ||
    hasFields(head, 'offender') ||
    hasFields(head, 'secret', 'file') ||
    hasFields(head, 'ruleid', 'startline'),
  read: listReader(TOOL, toRecord, ({ RuleID, rule }) => RuleID ?? rule),
};
