import { Readable } from 'node:stream';
import { Refusal } from '../core/rules/refusal.js';
import { describeUndo } from '../core/rules/proof/undo-words.js';
import type { ScanView } from '../core/services/scans/view.js';
import type { UndoPreview } from '../core/services/undo/preview.js';
import { ApiClient } from './api-client.js';
import { untilEnded } from './scan-summary.js';
import { printable, ProgressLine } from './terminal.js';

export interface UndoOptions {
  dryRun?: boolean;
  json?: boolean;
}

function previewLines(preview: UndoPreview): string[] {
  const unlisted = preview.removed + preview.restored - preview.findings.length;
  return [
    ...describeUndo(preview),
    ...preview.findings.map(
      ({ severity, title, from, to }) => `  ${severity.padEnd(9)}${title} (${to ? `${from} to ${to}` : 'removed'})`,
    ),
    ...(unlisted > 0 ? [`  …and ${unlisted} more.`] : []),
  ];
}

export async function undoScan(id: string, { dryRun, json }: UndoOptions): Promise<void> {
  const client = new ApiClient();
  const path = `/scans/${encodeURIComponent(id)}/undo`;
  const preview = (await client.get(path)) as UndoPreview;
  if (preview.obstacle) throw new Refusal('invalid', preview.obstacle);
  if (!json) console.log(previewLines(preview).map(printable).join('\n'));
  else if (dryRun) console.log(JSON.stringify(preview, null, 2));
  if (dryRun) return;
  const progress = new ProgressLine();
  const queued = (await client.post(path, Readable.from([]), {})) as ScanView;
  const scan = await untilEnded(client, queued, progress).finally(() => progress.clear());
  if (scan.status !== 'undone')
    throw new Refusal('invalid', `Scan ${scan.id} was not undone. ${scan.notes.at(-1) ?? ''}`);
  console.log(json ? JSON.stringify(scan, null, 2) : `Scan ${scan.id} is undone.`);
}
