import { z } from 'zod';
import type { Actor } from '../../rules/access.js';
import { exportFileName, MEDIA_TYPES } from '../../rules/exports.js';
import { Name } from '../../rules/input.js';
import { found, Refusal } from '../../rules/refusal.js';
import type { ReportRunRecord } from '../../store/models/reports.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import type { Download } from '../evidence/download.js';
import { pageOf, Paging, type Page } from '../paging.js';
import { NEWEST_FIRST, runViewer, type ReportRunView } from './view.js';

export const RunQuery = Paging.extend({ report: Name.optional().describe("A report's id") });

export async function listRuns(
  context: Context,
  actor: Actor,
  { report, ...paging }: z.infer<typeof RunQuery>,
): Promise<Page<ReportRunView>> {
  const runs = context.store.reportRuns.find({ org: actor.org.id, ...(report && { report }) }).sort(NEWEST_FIRST);
  const page = await pageOf(runs.lean(), paging, (run) => run);
  return { ...page, items: page.items.map(await runViewer(context, actor.org.id, page.items)) };
}

export async function loadRun({ store }: Context, org: string, id: string): Promise<ReportRunRecord> {
  return found(await store.reportRuns.findOne({ org, _id: id }).lean(), 'The run');
}

export function fileOf({ blobs }: Context, run: ReportRunRecord): Download {
  const { org, name, format, status, size, swept_at, created_at } = run;
  if (swept_at) throw new Refusal('gone', `The retention sweep removed this file on ${swept_at.toISOString()}.`);
  const blob = run.blobs.at(-1);
  if (status !== 'completed' || !blob) throw new Refusal('conflict', `The run has no file, since it is ${status}.`);
  const fileName = exportFileName(name, format, created_at);
  return { fileName, mediaType: MEDIA_TYPES[format], size, content: blobs.read(org, blob) };
}

export async function downloadRun(context: Context, actor: Actor, id: string): Promise<Download> {
  const run = await loadRun(context, actor.org.id, id);
  const file = fileOf(context, run);
  await audit(context, actor, { action: 'report.downloaded', subjects: [run.report, id] });
  return file;
}
