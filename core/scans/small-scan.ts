import { AppError } from '../common/errors.js';
import type { ScanRef } from '../common/workflows.js';
import { reportSource, workbookIn } from '../formats/spreadsheet/open.js';
import type { Context } from '../platform/context.js';
import { applyBatchOf, applyRenames, planRenames, planRun } from './apply.js';
import { checkScan } from './check.js';
import { finishScan, type ScanEnd } from './finish.js';
import type { ScanRecord } from './models.js';
import { findUnfinishedScan } from './queue.js';
import { uploadReadersOf, type UploadReader } from './upload.js';

/** A small scan shares its event loop with timers and approvals, so it must take a fraction of a second. */
const SMALL = { bytes: 256 * 1024, entries: 500 };
/** A report that takes more than a few seconds to read must not hold up the batches of others. */
const HUGE_BYTES = 16 * 1024 * 1024;

/** By its text, since a tiny gzip can hold a gigabyte. It reads no further than it must. */
async function sizeOf(scan: ScanRecord, [raw]: UploadReader[]): Promise<'small' | 'large' | 'huge'> {
  let size = scan.checked?.bytes ?? scan.bytes;
  if (raw && !scan.checked && scan.steps === undefined && size <= HUGE_BYTES) {
    size = 0;
    try {
      // Even to find a workbook's text takes as long as its XML is.
      size = (await workbookIn(raw))?.bytes ?? 0;
      if (size <= SMALL.bytes)
        for await (const text of reportSource(raw, scan.sheet_options)()) if ((size += text.length) > HUGE_BYTES) break;
    } catch (error) {
      // Checking the report meets the same damage, and names it.
      if (!(error instanceof AppError)) throw error;
    }
  }
  if (size > HUGE_BYTES) return 'huge';
  return size > SMALL.bytes || (scan.checked?.entries ?? 0) > SMALL.entries ? 'large' : 'small';
}

/** Takes a scan through all its steps for as long as it proves small. Every step can be repeated, so the workflow can take over anywhere. */
export async function importSmallScan(context: Context, ref: ScanRef): Promise<ScanEnd | 'wait' | 'large' | 'huge'> {
  const queued = await findUnfinishedScan(context, ref);
  // An earlier try may have ended it and left its upload behind.
  if (!queued) return finishScan(context, ref);
  const parts = uploadReadersOf(context, queued);
  const uploadedSize = await sizeOf(queued, parts);
  if (uploadedSize !== 'small') return uploadedSize;
  const scan = await checkScan(context, queued, parts);
  if (!scan) return finishScan(context, ref);
  const checkedSize = await sizeOf(scan, parts);
  if (checkedSize !== 'small') return checkedSize;
  const run = await planRun(context, scan);
  if (run === 'wait') return run;
  if ((run?.scan.batches ?? 0) > 1) return 'large';
  await applyBatchOf(context, run, 0);
  const renameBatches = run?.scan.follows_renames ? await planRenames(context, ref) : 0;
  if (renameBatches > 1) return 'large';
  if (renameBatches === 1) await applyRenames(context, ref, 0);
  return finishScan(context, ref);
}
