import { demand, type Actor } from '../../rules/access.js';
import { found } from '../../rules/refusal.js';
import type { ReportRecord } from '../../store/models/reports.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { pageOf, type Page, type Paging, slicedPage } from '../paging.js';
import { reportChannels, reportViewer, type ReportChannelView, type ReportView } from './view.js';

export async function loadReport(
  { store }: Context,
  actor: Actor,
  id: string,
  session?: Session,
): Promise<ReportRecord> {
  return found(await store.reports.findOne({ org: actor.org.id, _id: id }, null, { session }).lean(), 'The report');
}

export async function getReport(context: Context, actor: Actor, id: string): Promise<ReportView> {
  const report = await loadReport(context, actor, id);
  return (await reportViewer(context, actor, [report]))(report);
}

export async function listReports(context: Context, actor: Actor, paging: Paging): Promise<Page<ReportView>> {
  const reports = context.store.reports.find({ org: actor.org.id }).sort({ name: 1 }).lean();
  const page = await pageOf(reports, paging, (report) => report);
  return { ...page, items: page.items.map(await reportViewer(context, actor, page.items)) };
}

export async function listReportChannels(
  context: Context,
  actor: Actor,
  paging: Paging,
): Promise<Page<ReportChannelView>> {
  demand(actor, 'change');
  return slicedPage(await reportChannels(context, actor.org.id), paging);
}
