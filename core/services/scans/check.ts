import { decodedSource, type ReportSource } from '../../formats/reading/source.js';
import { chooseFormat, IMPORTERS, type ReportFormat } from '../../formats/registry.js';
import { Refusal } from '../../rules/refusal.js';
import type { ScanRef } from '../../rules/workflow-inputs.js';
import type { ConfigRecord } from '../../store/models/catalogue.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { Context } from '../context.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { endScan } from './finish.js';
import { Intake } from './intake.js';
import { UNFINISHED, unfinishedScan } from './queue.js';
import { uploadOf } from './upload.js';

const PROGRESS_EVERY_MS = 1000;

/** The upload's parts as sources that record how far they have been read. */
function sourcesOf(context: Context, scan: ScanRecord): ReportSource[] {
  const upload = uploadOf(context, { org: scan.org, scan: scan._id });
  let [furthest, reportedAt] = [0, Date.now()];
  return Array.from({ length: scan.steps ?? 1 }, (_, part) => {
    let start: number | undefined;
    return decodedSource(async function* () {
      let position = (start ??= furthest);
      for await (const piece of upload.read(part)) {
        furthest = Math.max(furthest, (position += piece.length));
        if (Date.now() - reportedAt > PROGRESS_EVERY_MS) {
          reportedAt = Date.now();
          await context.store.scans.updateOne(
            { org: scan.org, _id: scan._id, phase: 'checking' },
            { 'progress.done': position },
          );
        }
        yield piece;
      }
    });
  });
}

function standingGap(scan: ScanRecord, config: ConfigRecord, format: ReportFormat): string | undefined {
  if (scan.partial) return 'it is partial';
  if (scan.product === 'runtime') return 'runtime events do not repeat';
  if (config.absence_closes === false) return 'the config has absence_closes off';
  if (!config.absence_closes && !IMPORTERS[format].exhaustive) {
    return "an agent may not have tried it: send a re-test verdict, or turn on the config's absence_closes";
  }
  return undefined;
}

async function readReport(context: Context, scan: ScanRecord): Promise<Partial<ScanRecord>> {
  const org = await loadOrganisation(context, scan.org);
  const config = await context.store.configs.findOne({ org: scan.org, _id: scan.config }).lean().orFail();
  const sources = sourcesOf(context, scan);
  const stated = scan.format as ReportFormat | undefined;
  const stepwise = scan.steps !== undefined;
  const format = !stepwise && sources[0] ? await chooseFormat(sources[0], stated) : 'fixpoint';
  const importer = IMPORTERS[format];
  const check = new Intake(context, org, config, scan);
  const reason = sources.length === 0 ? 'it received nothing' : standingGap(scan, config, format);
  if (reason) check.tally.gap({ reason });
  for (const [step, source] of sources.entries()) await check.read(importer.read(source), stepwise ? step : undefined);
  const checked = await check.finish();
  const { counts, skipped, notes } = check.tally;
  const products = [
    check.products,
    check.product ? [] : scan.products,
    [scan.product ?? check.product ?? importer.product],
  ]
    .map((list) => [...list])
    .find((list) => list.length > 0);
  const comparison = `Only compared, since ${scan.ref ?? ''} is not the config's branch (${config.branch ?? 'main or master'}).`;
  return {
    format,
    checked,
    counts,
    skipped,
    products,
    notes: [...scan.notes, ...(scan.compare_only ? [comparison] : notes), ...check.remarks.notes],
  };
}

/** Returns whether the scan goes on. A report that cannot be trusted ends it as failed. */
export async function checkReport(context: Context, ref: ScanRef): Promise<boolean> {
  const scan = await unfinishedScan(context, ref);
  if (!scan || scan.checked) return scan !== null;
  const { scans } = context.store;
  const unchecked = { org: ref.org, _id: ref.scan, status: UNFINISHED, checked: { $exists: false } };
  const progress = { done: 0, total: scan.bytes };
  await scans.updateOne(unchecked, {
    status: 'running',
    phase: 'checking',
    progress,
    started_at: scan.started_at ?? new Date(),
  });
  try {
    await scans.updateOne(unchecked, {
      ...(await readReport(context, scan)),
      phase: 'waiting',
      progress: { done: 0, total: 0 },
    });
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await endScan(context, ref, { error: error.message });
    return false;
  }
}
