import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { z } from 'zod';
import { exportCsv } from '../../formats/exporters/csv.js';
import type { LeftOut } from '../../formats/exporters/exported.js';
import { exportJson } from '../../formats/exporters/json.js';
import { exportSarif, omissionNote } from '../../formats/exporters/sarif.js';
import type { Actor } from '../../rules/access.js';
import { EXPORT_FORMATS, exportFileName, MEDIA_TYPES, type ExportFormat } from '../../rules/exports.js';
import { anyCase } from '../../rules/input.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { plural } from '../../rules/text.js';
import { stateOf, type State } from '../../rules/vocabulary.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import type { Download } from '../evidence/download.js';
import { wantedStatuses } from '../findings/filter.js';
import { FindingSearch, orderedIds } from '../findings/search.js';
import { headingOf } from './heading.js';
import { renderPdf } from './pdf.js';
import { countFindings, findingBatches, type Selection } from './walk.js';

const TEXT_EXPORTERS = { csv: exportCsv, json: exportJson, sarif: exportSarif };
const MOST_FINDINGS: Record<ExportFormat, number> = {
  csv: LIMITS.findingsPerExport,
  json: LIMITS.findingsPerExport,
  sarif: LIMITS.resultsPerSarifRun * LIMITS.sarifRuns,
  pdf: LIMITS.findingsPerPdf,
};
const GITHUB_GZIPPED_BYTES = 10e6;
const SARIF_SAMPLE = 1000;

export const ExportQuery = FindingSearch.omit({ limit: true, offset: true, cursor: true }).extend({
  format: anyCase(EXPORT_FORMATS),
});
export type ExportQuery = z.infer<typeof ExportQuery>;

export const ExportPreview = z.object({
  count: z.int().describe('How many findings the file would hold'),
  limit: z.int().nullable().describe('The most that this format takes'),
  obstacle: z.string().nullable().describe('Why the export would be refused'),
  notes: z.array(z.string()),
});
export type ExportPreview = z.infer<typeof ExportPreview>;

/** GitHub shows every result as an open alert, so SARIF holds open findings only. */
function selectionOf({ format, ...selection }: ExportQuery): Selection {
  if (format !== 'sarif') return selection;
  return { ...selection, state: (selection.state ?? ['NEW']).filter((state) => state === 'NEW') };
}

async function leftOutOfSarif(context: Context, actor: Actor, query: ExportQuery): Promise<LeftOut> {
  const count = (state: State): Promise<number> =>
    countFindings(context, actor, {
      ...query,
      status: wantedStatuses(query).filter((status) => stateOf(status) === state),
    });
  return { accepted: await count('ACCEPTED'), muted: await count('MUTED'), resolved: await count('RESOLVED') };
}

function obstacleTo(format: ExportFormat, count: number): string | null {
  if (count <= MOST_FINDINGS[format]) return null;
  const instead = count <= MOST_FINDINGS.csv ? ', or choose CSV or JSON' : '';
  const most = `A ${format.toUpperCase()} export holds at most ${plural(MOST_FINDINGS[format], 'finding')}`;
  return `${most}, and these filters match ${count.toLocaleString('en-US')}. Narrow them${instead}.`;
}

/** Judged by findings from all over the selection. */
async function gzippedSarifBytes(context: Context, actor: Actor, selection: Selection): Promise<number> {
  const ids = await orderedIds(context, actor, { ...selection, sort: 'severity' });
  const sample = ids.filter((_, index) => index % Math.ceil(ids.length / SARIF_SAMPLE) === 0);
  const heading = await headingOf(context, actor, selection, undefined);
  const file = await text(exportSarif(heading, findingBatches(context, actor.org, sample)));
  return ((await promisify(gzip)(file)).length * ids.length) / Math.max(1, sample.length);
}

async function sarifNotes(context: Context, actor: Actor, query: ExportQuery, count: number): Promise<string[]> {
  const runs = Math.ceil(count / LIMITS.resultsPerSarifRun);
  const isLarge = count > SARIF_SAMPLE && runs <= LIMITS.sarifRuns;
  const bytes = isLarge ? await gzippedSarifBytes(context, actor, selectionOf(query)) : 0;
  return [
    omissionNote(await leftOutOfSarif(context, actor, query)),
    isLarge &&
      runs > 1 &&
      `GitHub keeps ${plural(LIMITS.resultsPerSarifRun, 'result')} of a run, so the file has ${runs} runs.`,
    bytes > 0.9 * GITHUB_GZIPPED_BYTES &&
      `The file will be about ${Math.round(bytes / 1e6)} MB gzipped, and GitHub takes at most 10 MB. For GitHub, narrow the filters.`,
  ].filter((note) => typeof note === 'string');
}

export async function previewExport(context: Context, actor: Actor, query: ExportQuery): Promise<ExportPreview> {
  const { format } = query;
  const count = await countFindings(context, actor, selectionOf(query));
  const notes = format === 'sarif' ? await sarifNotes(context, actor, query, count) : [];
  if (format === 'pdf') notes.push('Secrets are masked in text, but screenshots are shown as they were taken.');
  return { count, limit: MOST_FINDINGS[format], obstacle: obstacleTo(format, count), notes };
}

/** Whatever can refuse it does so here, before the first byte. */
export async function makeExport(
  context: Context,
  actor: Actor,
  query: ExportQuery,
  { title, signal }: { title?: string; signal?: AbortSignal },
): Promise<Download & { count: number; note?: string }> {
  const { format, sort, order, ...filter } = query;
  const selection = selectionOf(query);
  const refuseBeyondLimit = (count: number): void => {
    const obstacle = obstacleTo(format, count);
    if (obstacle) throw new Refusal('too_large', obstacle);
  };
  refuseBeyondLimit(await countFindings(context, actor, selection));
  // Settled first, so that triage during a long export can neither repeat a row nor skip one.
  const ids = await orderedIds(context, actor, selection);
  refuseBeyondLimit(ids.length);
  const left_out = format === 'sarif' ? await leftOutOfSarif(context, actor, query) : undefined;
  const heading = { ...(await headingOf(context, actor, filter, title)), left_out };
  const batches = findingBatches(context, actor.org, ids);
  const name = title ?? [...(filter.product?.length === 1 ? filter.product : []), 'findings'].join(' ');
  const file = {
    fileName: exportFileName(name, format, new Date()),
    mediaType: MEDIA_TYPES[format],
    count: ids.length,
    note: left_out && omissionNote(left_out),
  };
  if (format !== 'pdf') return { ...file, content: TEXT_EXPORTERS[format](heading, batches) };
  const pdf = await renderPdf(context, actor.org.id, heading, batches, signal);
  return { ...file, size: pdf.length, content: [pdf] };
}

export async function downloadExport(
  context: Context,
  actor: Actor,
  query: ExportQuery,
  signal: AbortSignal,
): Promise<Download> {
  const file = await makeExport(context, actor, query, { signal });
  const { format, sort, order, ...filters } = query;
  await audit(context, actor, { action: 'findings.exported', details: { format, filters, count: file.count } });
  return file;
}
