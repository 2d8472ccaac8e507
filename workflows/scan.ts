import { MINUTE_MS } from '../core/common/time.js';
import { SCAN_SIGNALS, type ScanRef, type ScanSignal } from '../core/common/workflows.js';
import type { ScanEnd } from '../core/scans/finish.js';
import { continueAsNewIfLong } from './support/history.js';
import { Signals } from './support/signals.js';
import { showStatus } from './support/status.js';
import { BATCH, BULK, fail, onFailure, QUICK, SMALL, steps } from './support/steps.js';

const { importSmallScan } = steps(SMALL, { importSmallScan: 'Import the report in one step, if it is small' });
const WHOLE_REPORT = { checkReport: 'Read and check the whole report', planScan: 'Divide the findings into batches' };
const FOR_SIZE = { large: steps(BATCH, WHOLE_REPORT), huge: steps(BULK, WHOLE_REPORT) };
const { applyBatch, planRenames, applyRenames, completeScan, planUndo, undoBatch, completeUndo } = steps(BATCH, {
  applyBatch: 'Open, update and close the findings of one batch',
  planRenames: 'Count the findings whose files may have been renamed',
  applyRenames: 'Follow the renamed files of one batch',
  completeScan: 'Add up the counts and send notifications',
  planUndo: 'Divide the findings into batches',
  undoBatch: 'Restore the findings of one batch',
  completeUndo: 'Mark the scan as undone',
});
const { failScan, failUndo } = steps(QUICK, { failScan: 'Record the failure', failUndo: 'Record the failure' });

/** Enough to keep two processors and MongoDB busy at once, and to leave room for other scans. */
const BATCHES_AT_ONCE = 3;

async function forEachBatch(batches: number, apply: (index: number) => Promise<void>): Promise<void> {
  showStatus('running', 'batches');
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < batches) await apply(next++);
  };
  await Promise.all(Array.from({ length: BATCHES_AT_ONCE }, lane));
}

/** A config's scans change its findings one after another. `step` answers "wait" while an earlier one is unfinished. */
async function inTurn<T>(
  ref: ScanRef,
  signals: Signals<ScanSignal>,
  step: (ref: ScanRef) => Promise<T | 'wait'>,
): Promise<T> {
  for (;;) {
    const result = await step(ref);
    if (result !== 'wait') return result;
    showStatus('running', 'earlier_scan');
    await signals.wait(5 * MINUTE_MS, 'Until the earlier scans of the config have ended');
    await continueAsNewIfLong(ref);
  }
}

async function importScan(ref: ScanRef): Promise<ScanEnd> {
  const signals = new Signals(SCAN_SIGNALS);
  showStatus('queued', 'import');
  // Most scans are small, and one activity spares them five trips through Temporal.
  const size = await inTurn(ref, signals, importSmallScan);
  if (size !== 'large' && size !== 'huge') return size;

  const { checkReport, planScan } = FOR_SIZE[size];
  showStatus('running', 'check');
  if (await checkReport(ref)) {
    await forEachBatch(await inTurn(ref, signals, planScan), (index) => applyBatch(ref, index));
    await forEachBatch(await planRenames(ref), (index) => applyRenames(ref, index));
  }
  return completeScan(ref);
}

/** Checks a whole report, waits for the earlier scans of its config, then applies it to the findings in batches. */
export async function scanWorkflow(ref: ScanRef): Promise<{ outcome: 'completed'; counts: ScanEnd['counts'] }> {
  // A scan that keeps failing must end, or it would block the later scans of its config.
  const { status, counts } = await onFailure(importScan(ref), () => failScan(ref));
  showStatus(status);
  // The cause may quote the report, so it stays out of the history.
  if (status === 'failed')
    fail('ScanFailed', "The report was refused, or the scan was cancelled. The scan's page says why.");
  return { outcome: 'completed', counts };
}

async function undoScan(ref: ScanRef): Promise<boolean> {
  showStatus('queued', 'plan');
  await forEachBatch(await inTurn(ref, new Signals(SCAN_SIGNALS), planUndo), (index) => undoBatch(ref, index));
  return completeUndo(ref);
}

/** Waits for the config's earlier scans, then gives each finding the state that it would have without this one. */
export async function undoWorkflow(ref: ScanRef): Promise<{ outcome: 'undone' }> {
  if (!(await onFailure(undoScan(ref), () => failUndo(ref)))) fail('UndoFailed', 'The scan is no longer being undone.');
  showStatus('undone');
  return { outcome: 'undone' };
}
