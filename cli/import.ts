import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../core/rules/refusal.js';
import { plural } from '../core/rules/text.js';
import type { ScanPhase } from '../core/rules/vocabulary.js';
import type { ScanView } from '../core/services/scans/view.js';
import { ApiClient } from './api-client.js';
import { printable, ProgressLine } from './terminal.js';
import { uploadFile } from './upload.js';

const SKIPS_SHOWN = 20;
const STEP_OF: Partial<Record<ScanPhase, string>> = {
  queued: 'Waiting for a worker',
  checking: 'Checking the report',
  waiting: 'Waiting for its turn',
  applying: 'Applying',
};

export interface ImportOptions {
  config: string;
  format?: string;
  product?: string;
  target?: string;
  partial?: boolean;
  ref?: string;
  commit?: string;
  scannedAt?: string;
  idempotencyKey?: string;
  wait: boolean;
  json?: boolean;
}

function summary({ id, status, config, format, counts, skipped, notes, compare_only }: ScanView): string[] {
  if (status !== 'completed') return [`Scan ${id} is ${status}.`];
  const list = (...names: (keyof typeof counts)[]): string =>
    names.map((name) => `${counts[name].toLocaleString('en-US')} ${name.replace('_', ' ')}`).join(', ');
  const unlisted = counts.skipped + counts.retests_skipped - SKIPS_SHOWN;
  return [
    `Scan ${id} of ${config} completed (${format ?? ''}).`,
    `  ${plural(counts.records, 'record')}: ${list('reported', 'not_failing', 'skipped')}`,
    ...(counts.retests > 0 ? [`  ${plural(counts.retests, 're-test verdict')}`] : []),
    `  ${plural(counts.findings, 'finding')}: ${compare_only ? `would be ${list('new', 'regressed', 'reopened')}` : list('new', 'regressed', 'reopened', 'resolved')}`,
    ...skipped.slice(0, SKIPS_SHOWN).map(({ at, reason }) => `  Skipped ${at}: ${reason}`),
    ...(unlisted > 0 ? [`  …and ${unlisted} more skipped. --json lists more of them.`] : []),
    ...notes.map((note) => `  ${note}`),
  ];
}

export async function importReport(file: string, options: ImportOptions): Promise<void> {
  const client = new ApiClient();
  const progress = new ProgressLine();
  let scan: ScanView;
  try {
    const { idempotencyKey, wait, json, scannedAt, ...parameters } = options;
    const headers = idempotencyKey ? { 'idempotency-key': encodeURI(idempotencyKey) } : {};
    scan = (await uploadFile(
      client,
      file,
      { path: '/scans', parameters: { ...parameters, scanned_at: scannedAt }, headers },
      progress,
    )) as ScanView;
    for (let pause = 100; options.wait && scan.phase !== 'done'; pause = Math.min(1000, pause * 1.3)) {
      progress.show(STEP_OF[scan.phase] ?? scan.phase, scan.progress.done, scan.progress.total);
      await sleep(pause);
      scan = (await client.get(`/scans/${scan.id}`)) as ScanView;
    }
  } finally {
    progress.clear();
  }
  if (options.json) console.log(JSON.stringify(scan, null, 2));
  if (scan.status === 'failed')
    throw new Refusal('invalid', [`Scan ${scan.id} failed.`, scan.error, ...scan.notes].join(' '));
  if (!options.json) console.log(summary(scan).map(printable).join('\n'));
}
