import { refOf, systemActor, type Organisation } from '../../rules/access.js';
import { LIMITS } from '../../rules/limits.js';
import { SAFE_METHODS } from '../../rules/replay-request.js';
import { ago, DAY_MS, MINUTE_MS } from '../../rules/time.js';
import { STATUSES_OF } from '../../rules/vocabulary.js';
import type { RetestRunRef } from '../../rules/workflow-inputs.js';
import type { RetestRecord } from '../../store/models/evidence.js';
import type { ScanRecord } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import { native, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { commit, orderWorkflow, workflowId } from '../outbox.js';
import { scopesOfScans } from '../scans/scopes.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { replayOf } from './settings.js';

export const PENDING = { $in: ['queued', 'sending'] as RetestRecord['status'][] };
type Cause = Pick<RetestRecord, 'trigger' | 'by'>;

async function orderRun(
  context: Context,
  org: Organisation,
  { run, workflow_id }: Pick<RetestRecord, 'run' | 'workflow_id'>,
  session: Session,
): Promise<void> {
  const input: RetestRunRef = { org: org.id, run };
  await orderWorkflow(context, { workflow: 'retestWorkflow', workflow_id, input, labels: { org: org.name } }, session);
}

/** One workflow for all of these findings, except those that already wait for a re-test. */
export async function orderRetests(
  context: Context,
  org: Organisation,
  findings: string[],
  cause: Cause,
  session: Session,
): Promise<void> {
  const { retests } = context.store;
  const waiting = new Set(
    await retests.distinct('finding', { org: org.id, finding: { $in: findings }, status: 'queued' }, { session }),
  );
  const run = newId();
  const shared = {
    ...cause,
    org: org.id,
    run,
    status: 'queued' as const,
    workflow_id: workflowId('retest', org, run, cause.trigger),
    created_at: new Date(),
  };
  const records = findings
    .filter((finding) => !waiting.has(finding))
    .map((finding) => ({ _id: newId(), finding, ...shared }));
  if (records.length === 0) return;
  await native(retests).insertMany(records, { session });
  await orderRun(context, org, shared, session);
}

/** Re-tests those of the matching findings that have a proof and a target that allows it, the longest untested first. */
export async function retestWherePossible(
  context: Context,
  orgId: string,
  filter: object,
  cause: Cause,
  session: Session,
): Promise<void> {
  const { targets, findings } = context.store;
  const enabled = (await targets.find({ org: orgId, replay: { $exists: true } }, null, { session }).lean()).filter(
    replayOf,
  );
  if (enabled.length === 0) return;
  const allowed = enabled.map(({ _id, replay }) => ({
    target: _id,
    'details.request.method': replay?.allow_unsafe_methods ? { $exists: true } : { $in: SAFE_METHODS },
  }));
  const due = await findings
    .find({ org: orgId, $and: [filter, { $or: allowed }], 'details.proof': { $exists: true } }, '_id', { session })
    .sort({ retested_at: 1 })
    .limit(LIMITS.retestsPerRun)
    .lean();
  if (due.length > 0)
    await orderRetests(
      context,
      await loadOrganisation(context, orgId),
      due.map(({ _id }) => _id),
      cause,
      session,
    );
}

/** The config's resolved findings that this scan said nothing about. One that it reported is no longer resolved. */
export async function retestAfterScan(context: Context, scan: ScanRecord, session: Session): Promise<void> {
  const { checked, scanned_at } = scan;
  if (!checked || scan.compare_only) return;
  const scopes = await scopesOfScans(context, scan.org, [scan._id], session);
  const unmentioned = {
    config: scan.config,
    'standing.status': { $in: STATUSES_OF.RESOLVED },
    $nor: [{ gone_at: { $gte: scanned_at } }, { scope: { $in: scopes }, 'sighting.word': 'gone' }],
  };
  await retestWherePossible(
    context,
    scan.org,
    unmentioned,
    { trigger: 'scan', by: { kind: 'scan', id: scan._id, name: scan.config_name } },
    session,
  );
}

/** Starts the rounds of targets that have a schedule, and restarts runs whose workflow is gone. */
export async function keepRetesting(context: Context, org: Organisation): Promise<void> {
  const { targets, retests, configs } = context.store;
  for (const { _id, replay, last_round_at } of await targets
    .find({ org: org.id, 'replay.every_days': { $gt: 0 } })
    .lean()) {
    if (last_round_at && last_round_at > ago((replay?.every_days ?? 0) * DAY_MS)) continue;
    const archived = await configs.distinct('_id', { org: org.id, archived: true });
    await commit(context, async (session) => {
      const claim = await targets.updateOne(
        { org: org.id, _id, last_round_at: last_round_at ?? null },
        { last_round_at: new Date() },
        { session },
      );
      const live = { target: _id, config: { $nin: archived }, 'standing.status': { $nin: STATUSES_OF.MUTED } };
      if (claim.modifiedCount > 0)
        await retestWherePossible(
          context,
          org.id,
          live,
          { trigger: 'schedule', by: refOf(systemActor(org, 'fixpoint')) },
          session,
        );
    });
  }
  const stale = await retests.aggregate<{ _id: Pick<RetestRecord, 'run' | 'workflow_id'> }>([
    { $match: { org: org.id, status: PENDING, created_at: { $lt: ago(MINUTE_MS) } } },
    { $group: { _id: { run: '$run', workflow_id: '$workflow_id' } } },
  ]);
  for (const { _id: run } of stale) await commit(context, (session) => orderRun(context, org, run, session));
}
