import { z } from 'zod';
import { type Actor, demand, personOf, refOf } from '../../rules/access.js';
import { LIMITS } from '../../rules/limits.js';
import { found, Refusal } from '../../rules/refusal.js';
import { unique } from '../../rules/text.js';
import { DAY_MS, isAfter } from '../../rules/time.js';
import type { FixRecord } from '../../store/models/fixes.js';
import { newId } from '../../store/schema.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { commit, workflowId } from '../outbox.js';
import { briefly } from '../waiting.js';
import { type Group, groupsOf } from './groups.js';
import { coveredBy, OpenFix, UNFINISHED } from './record.js';
import { type FixDetail, getFix } from './view.js';

export const FixRequest = z.strictObject({
  ids: z.array(z.string().trim().max(100)).min(1).max(LIMITS.findingsPerFix).describe('Finding ids'),
});

/** Requests and approvals for one organisation run one after another, since each decides by what the others left. */
export async function inTurn({ store }: Context, org: string, session: Session): Promise<void> {
  await store.orgs.updateOne({ _id: org }, { $inc: { revision: 1 } }, { session });
}

/** Newest first. A pull request that is no longer followed is still open, for all that is known. */
export async function unfinishedFor(
  { store }: Context,
  org: string,
  { findings, connection }: Pick<FixRecord, 'findings' | 'connection'>,
  session: Session,
): Promise<FixRecord[]> {
  return store.fixes
    .find({ org, findings: { $in: findings }, $or: [UNFINISHED, { connection, 'pull_request.state': 'open' }] }, null, {
      session,
    })
    .sort({ _id: -1 })
    .lean();
}

async function create(context: Context, actor: Actor, group: Group, session: Session): Promise<OpenFix> {
  const { org } = actor;
  const connection = await context.store.connections
    .findOne({ org: org.id, _id: group.connection }, null, { session })
    .lean();
  const { project: repository } = found(connection, "The config's repository");
  const [_id, now] = [newId(), new Date()];
  const lists = { skipped: [], askers: [], shown_to: [], push_bases: [] };
  const fix: FixRecord = {
    _id,
    org: org.id,
    ...group,
    repository,
    ...lists,
    status: 'queued',
    by: refOf(actor),
    failures: 0,
    next_at: now,
    workflow_id: workflowId('fix', org, _id, repository),
    created_at: now,
  };
  const open = new OpenFix(context, actor, fix, session);
  await open.save();
  await open.audit('fix.previewed');
  await open.wake();
  return open;
}

async function ask(open: OpenFix): Promise<void> {
  const { actor, fix, org } = open;
  const person = personOf(actor);
  const askers = unique([...fix.askers, ...(person ? [person] : [])]);
  if (fix.approval ?? (fix.request && askers.length === fix.askers.length)) return;
  const now = new Date();
  // The approvers get the whole time, however long the preview lay there.
  const times = !fix.request &&
    fix.preview && { expires_at: new Date(now.getTime() + org.approval_days * DAY_MS), next_at: now };
  await open.save({ askers, request: fix.request ?? { by: refOf(actor), at: now }, ...times });
  await open.audit('fix.requested');
  await open.wake('requested');
}

async function attemptFor(
  context: Context,
  actor: Actor,
  group: Group,
  isRequest: boolean,
  session: Session,
): Promise<OpenFix> {
  const isCurrent = ({ approval, expires_at }: FixRecord): boolean =>
    approval !== undefined || !expires_at || isAfter(expires_at, new Date());
  const others = (await unfinishedFor(context, actor.org.id, group, session)).filter(isCurrent);
  const alike = others.filter(
    ({ findings, connection, branch }) =>
      connection === group.connection && branch === group.branch && findings.join() === group.findings.join(),
  );
  const approved = others.filter(
    (other) => other.approval && coveredBy(other).some((id) => group.findings.includes(id)),
  );
  const [rival] = approved.filter((other) => !alike.includes(other));
  if (rival)
    throw new Refusal(
      'conflict',
      `The approved fix attempt ${rival._id} already covers ${coveredBy(rival)
        .filter((id) => group.findings.includes(id))
        .slice(0, 10)
        .join(', ')}.`,
    );
  // A preview always looks at the branch anew. A request is for the newest preview, which is the one the caller saw.
  const existing = approved[0] ?? alike.find(({ status }) => isRequest || status === 'queued');
  return existing ? new OpenFix(context, actor, existing, session) : create(context, actor, group, session);
}

async function begin(context: Context, actor: Actor, ids: string[], isRequest: boolean): Promise<string[]> {
  demand(actor, 'change');
  const groups = await groupsOf(context, actor, ids);
  return commit(context, async (session) => {
    await inTurn(context, actor.org.id, session);
    const attempts: string[] = [];
    for (const group of groups) {
      const open = await attemptFor(context, actor, group, isRequest, session);
      if (isRequest) await ask(open);
      attempts.push(open.fix._id);
    }
    return attempts;
  });
}

/** Orders one diff for each repository, and pushes nothing. */
export async function previewFixes(context: Context, actor: Actor, ids: string[]): Promise<FixDetail[]> {
  return Promise.all((await begin(context, actor, ids, false)).map((id) => getFix(context, actor, id)));
}

/** Asks the approvers for one pull request for each repository. */
export async function requestFixes(context: Context, actor: Actor, ids: string[]): Promise<FixDetail[]> {
  const attempts = await begin(context, actor, ids, true);
  return briefly(
    () => Promise.all(attempts.map((id) => getFix(context, actor, id))),
    (fixes) => fixes.every(({ status }) => status !== 'queued'),
  );
}
