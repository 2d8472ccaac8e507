import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { demand, type Actor } from '../../rules/access.js';
import { EXPORT_FORMATS } from '../../rules/exports.js';
import { anyCase, Name } from '../../rules/input.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { nextRun, ReportSchedule } from '../../rules/report-schedule.js';
import { cut } from '../../rules/text.js';
import type { ReportRecord } from '../../store/models/reports.js';
import { newId } from '../../store/schema.js';
import { setOrUnset, type Session } from '../../store/store.js';
import { audit } from '../audit.js';
import { unlessTaken } from '../conflicts.js';
import type { Context } from '../context.js';
import { outdate } from '../notifications/notify.js';
import { commit } from '../outbox.js';
import { Title } from '../owners.js';
import { loadView } from '../saved-views.js';
import { findUser } from '../tenancy/users.js';
import { orderRun, orderScheduling, topicOf, UNFINISHED } from './orders.js';
import { getReport, loadReport } from './read.js';
import { isEditable, runViewer, type ReportRunView, type ReportView } from './view.js';

const NAME_TAKEN = 'name: another report has this name';

export const NewReport = z.strictObject({
  name: Title,
  view: Name.describe("A saved view's id"),
  format: anyCase(EXPORT_FORMATS),
  channels: z
    .array(Name)
    .max(LIMITS.channels)
    .optional()
    .describe("Channels' ids. With none, it is only kept for download"),
  schedule: ReportSchedule,
});
export const ReportChange = NewReport.extend({
  paused: z.boolean(),
  owner: Name.describe("A user's id or email address. An admin can hand a report over"),
}).partial();
type ReportChange = z.infer<typeof ReportChange>;

async function loadEditable(context: Context, actor: Actor, id: string, session: Session): Promise<ReportRecord> {
  const report = await loadReport(context, actor, id, session);
  demand(actor, 'change');
  if (!isEditable(actor, report))
    throw new Refusal('forbidden', 'Only its owner or an admin can change or run a report.');
  return report;
}

async function claimView(context: Context, actor: Actor, id: string, owner: string, session: Session): Promise<void> {
  const view = await loadView(context, actor, id, session);
  if (!view.shared && view.owner !== owner)
    throw new Refusal('invalid', "view: must be shared, or belong to the report's owner");
  await context.store.savedViews.updateOne({ org: view.org, _id: id }, { $inc: { revision: 1 } }, { session });
}

/** A private view is copied for the new owner, or the old one would go on deciding what the report holds. */
async function viewForHeir(
  { store }: Context,
  { org, view: id }: ReportRecord,
  heir: string,
  session: Session,
): Promise<string> {
  const view = await store.savedViews.findOne({ org, _id: id }, null, { session }).lean().orFail();
  if (view.shared || view.owner === heir) return id;
  const [_id, created_at] = [newId(), new Date()];
  const name = `${cut(view.name, 60)} (handed over ${created_at.toISOString().slice(0, 19)})`;
  await store.savedViews.create([{ ...view, _id, owner: heir, name, created_at }], { session });
  return _id;
}

async function demandChannels({ store }: Context, org: string, ids: string[], session: Session): Promise<void> {
  const known = await store.channels.countDocuments({ org, _id: { $in: ids } }, { session });
  if (known < new Set(ids).size) throw new Refusal('not_found', 'A channel was not found.');
}

async function newOwner(context: Context, actor: Actor, idOrEmail: string, session: Session): Promise<string> {
  demand(actor, 'administer');
  const { _id, disabled, role } = await findUser(context, actor, idOrEmail, session);
  if (disabled || role === 'viewer') throw new Refusal('invalid', 'owner: must not be disabled or a viewer');
  return _id;
}

function firstRun(schedule: ReportSchedule): Date {
  const first = nextRun(schedule, new Date());
  if (!first) throw new Refusal('invalid', 'schedule.at: must be in the future');
  return first;
}

/** Ends what the report has under way: these runs, and the deliveries that wait for a channel. */
async function withdraw(
  context: Context,
  { org, _id: report }: ReportRecord,
  runs: { trigger?: 'schedule' },
  error: string,
  session: Session,
): Promise<void> {
  const ended = { status: 'failed' as const, error, finished_at: new Date() };
  await context.store.reportRuns.updateMany({ org, report, status: UNFINISHED, ...runs }, ended, { session });
  await outdate(context, org, topicOf(report), session);
}

export async function createReport(
  context: Context,
  actor: Actor,
  input: z.infer<typeof NewReport>,
): Promise<ReportView> {
  demand(actor, 'change');
  const report: ReportRecord = {
    ...input,
    _id: newId(),
    org: actor.org.id,
    owner: actor.id,
    channels: input.channels ?? [],
    paused: false,
    next_run_at: firstRun(input.schedule),
    created_at: new Date(),
  };
  const { _id: id, org } = report;
  const creating = commit(context, async (session) => {
    if ((await context.store.reports.countDocuments({ org }, { session })) >= LIMITS.reports)
      throw new Refusal('conflict', `An organisation can have at most ${LIMITS.reports} reports.`);
    await claimView(context, actor, report.view, actor.id, session);
    await demandChannels(context, org, report.channels, session);
    await context.store.reports.create([report], { session });
    await audit(context, actor, { action: 'report.created', subjects: [id], details: input }, session);
    await orderScheduling(context, actor.org, id, session);
  });
  await unlessTaken(creating, NAME_TAKEN);
  return getReport(context, actor, id);
}

export async function changeReport(
  context: Context,
  actor: Actor,
  id: string,
  change: ReportChange,
): Promise<ReportView> {
  const changing = commit(context, async (session) => {
    const old = await loadEditable(context, actor, id, session);
    const { schedule = old.schedule, paused = old.paused, view = old.view } = change;
    const owner = change.owner ? await newOwner(context, actor, change.owner, session) : old.owner;
    if (view !== old.view) await claimView(context, actor, view, owner, session);
    if (change.channels) await demandChannels(context, old.org, change.channels, session);
    const fields: Record<string, unknown> = { ...change, owner };
    if (view === old.view && owner !== old.owner) fields.view = await viewForHeir(context, old, owner, session);
    if (paused !== old.paused || !isDeepStrictEqual(schedule, old.schedule)) {
      // Counted from now, so that resuming makes up for nothing.
      fields.next_run_at = paused ? null : firstRun(schedule);
      await orderScheduling(context, actor.org, id, session);
    }
    if (paused && !old.paused) await withdraw(context, old, { trigger: 'schedule' }, 'The report was paused.', session);
    await context.store.reports.updateOne({ org: old.org, _id: id }, setOrUnset(fields), { session });
    await audit(context, actor, { action: 'report.changed', subjects: [id], details: change }, session);
  });
  await unlessTaken(changing, NAME_TAKEN);
  return getReport(context, actor, id);
}

/** Its runs stay in the history, with their files until the sweep. */
export async function deleteReport(context: Context, actor: Actor, id: string): Promise<void> {
  await commit(context, async (session) => {
    const report = await loadEditable(context, actor, id, session);
    await context.store.reports.deleteOne({ org: report.org, _id: id }, { session });
    await withdraw(context, report, {}, 'The report was deleted.', session);
    await audit(context, actor, { action: 'report.deleted', subjects: [id], details: { name: report.name } }, session);
    await orderScheduling(context, actor.org, id, session);
  });
}

export async function runReportNow(context: Context, actor: Actor, id: string): Promise<ReportRunView> {
  const run = await commit(context, async (session) => {
    const ordered = await orderRun(
      context,
      actor.org,
      await loadEditable(context, actor, id, session),
      'manual',
      session,
    );
    await audit(context, actor, { action: 'report.run_requested', subjects: [id, ordered._id] }, session);
    return ordered;
  });
  return (await runViewer(context, run.org, [run]))(run);
}
