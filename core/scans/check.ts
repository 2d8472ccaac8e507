import { loadOrganisation } from '../access/index.js';
import { AppError } from '../common/errors.js';
import type { ScanRef } from '../common/workflows.js';
import type { ConfigRecord } from '../findings/index.js';
import type { ReportSource } from '../formats/reading/source.js';
import { chooseFormat, IMPORTERS, type ReportFormat } from '../formats/registry.js';
import { reportSource } from '../formats/spreadsheet/open.js';
import type { Context } from '../platform/context.js';
import { endScan } from './finish.js';
import type { CheckedReport, ScanRecord } from './models.js';
import { findUnfinishedScan, whileImporting } from './queue.js';
import { ReportIngester } from './report-ingester.js';
import { uploadReadersOf, type UploadReader } from './upload.js';

const PROGRESS_INTERVAL_MS = 1000;

/** The upload's parts as sources that record how far they have been read. */
function sourcesOf(context: Context, scan: ScanRecord, parts: UploadReader[]): ReportSource[] {
  let [furthest, reportedAt] = [0, Date.now()];
  return parts.map((open) => {
    let start: number | undefined;
    return reportSource(async function* () {
      let position = (start ??= furthest);
      for await (const piece of open()) {
        furthest = Math.max(furthest, (position += piece.length));
        if (Date.now() - reportedAt > PROGRESS_INTERVAL_MS) {
          reportedAt = Date.now();
          await context.store.scans.updateOne(
            { org: scan.org, _id: scan._id, phase: 'checking' },
            { 'progress.done': position },
          );
        }
        yield piece;
      }
    }, scan.sheet_options);
  });
}

/** What limits the scan as a whole. Findings that it leaves unproven get notes of their own when it ends. */
function scanLimitations(scan: ScanRecord, config: ConfigRecord, { doubt, gap }: CheckedReport): string[] {
  if (scan.compare_only)
    return [
      `Only compared, since ${scan.ref ?? ''} is not the config's branch (${config.branch ?? 'main or master'}).`,
    ];
  if (scan.partial) return ['This scan closes no finding by leaving it out, because it is partial.'];
  if (doubt) return [`This scan may have missed findings, because ${doubt}.`];
  return gap ? [`This scan did not examine everything, because ${gap}.`] : [];
}

async function readReport(context: Context, scan: ScanRecord, parts: UploadReader[]): Promise<Partial<ScanRecord>> {
  const [org, config] = await Promise.all([
    loadOrganisation(context, scan.org),
    context.store.configs.findOne({ org: scan.org, _id: scan.config }).lean().orFail(),
  ]);
  const sources = sourcesOf(context, scan, parts);
  const stated = scan.format as ReportFormat | undefined;
  const stepwise = scan.steps !== undefined;
  const format = !stepwise && sources[0] ? await chooseFormat(sources[0], stated) : 'fixpoint';
  const misplaced = (['severities', 'date_order'] as const).find((option) => scan.sheet_options?.[option]);
  if (misplaced && format !== 'generic')
    throw new AppError('invalid', `${misplaced}: is only for a spreadsheet, and this is a ${format} report.`);
  const importer = IMPORTERS[format];
  const check = new ReportIngester(context, org, config, scan, importer);
  const { counts, skipped } = check;
  const read = async (): Promise<CheckedReport> => {
    for (const [step, source] of sources.entries())
      await check.read(importer.read(source, scan.sheet_options), stepwise ? step : undefined);
    return check.finish();
  };
  const checked = await read().catch(async (error: unknown) => {
    // The gate needs its format, and whoever mends the report needs the reason for each record.
    if (error instanceof AppError)
      await context.store.scans.updateOne(
        { org: scan.org, _id: scan._id, phase: 'checking' },
        { format, counts, skipped },
      );
    throw error;
  });
  const products = [
    check.products,
    check.product ? [] : scan.products,
    [scan.product ?? check.product ?? importer.product],
  ]
    .map((list) => [...list])
    .find((list) => list.length > 0);
  return {
    format,
    checked,
    counts,
    skipped,
    products,
    notes: [...scan.notes, ...scanLimitations(scan, config, checked), ...check.warnings.notes],
  };
}

/** Returns the checked scan, or nothing if it has ended. A report that cannot be trusted ends it as failed. */
export async function checkScan(context: Context, scan: ScanRecord, parts: UploadReader[]): Promise<ScanRecord | null> {
  if (scan.checked) return scan;
  const [{ scans }, ref] = [context.store, { org: scan.org, scan: scan._id }];
  const unchecked = { ...whileImporting(ref), checked: { $exists: false } };
  await scans.updateOne(unchecked, {
    status: 'running',
    phase: 'checking',
    progress: { done: 0, total: scan.bytes },
    started_at: scan.started_at ?? new Date(),
  });
  try {
    const result = { ...(await readReport(context, scan, parts)), phase: 'waiting', progress: { done: 0, total: 0 } };
    const checked = await scans.findOneAndUpdate(unchecked, result, { returnDocument: 'after' }).lean();
    // It may have been cancelled, or an overlapping attempt may have checked it first.
    return checked ?? (await findUnfinishedScan(context, ref));
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    await endScan(context, ref, { error: error.message });
    return null;
  }
}

/** Returns whether the scan goes on. */
export async function checkReport(context: Context, ref: ScanRef): Promise<boolean> {
  const scan = await findUnfinishedScan(context, ref);
  return scan !== null && (await checkScan(context, scan, uploadReadersOf(context, scan))) !== null;
}
