import { z } from 'zod';
import { type Actor, demand, type KeyActor, personOf, refOf } from '../../rules/access.js';
import { approvalObstacle } from '../../rules/approval.js';
import { Note } from '../../rules/input.js';
import { Refusal } from '../../rules/refusal.js';
import { isAfter } from '../../rules/time.js';
import type { ApprovalMode } from '../../rules/vocabulary.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { coveredBy, OpenFix } from './record.js';
import { inTurn, unfinishedFor } from './request.js';
import { type FixDetail, getFix, loadVisibleFix } from './view.js';

export const FixApproval = z.strictObject({
  diff_hash: z.string().trim().toLowerCase().max(100).describe('Of the diff that you read'),
  note: Note.optional(),
});
export const FixRejection = z.strictObject({ reason: Note.optional() });

async function deciding(
  context: Context,
  actor: Actor,
  id: string,
  decide: (open: OpenFix) => Promise<void>,
): Promise<FixDetail> {
  await commit(context, async (session) => {
    await inTurn(context, actor.org.id, session);
    await decide(new OpenFix(context, actor, await loadVisibleFix(context, actor, id, session), session));
  });
  return getFix(context, actor, id);
}

/** One finding gets one pull request, so the approval of one attempt ends the others that share a finding with it. */
async function endRivals({ context, actor, fix, session }: OpenFix): Promise<void> {
  for (const other of await unfinishedFor(context, fix.org, { ...fix, findings: coveredBy(fix) }, session)) {
    if (other._id === fix._id || !coveredBy(other).some((id) => coveredBy(fix).includes(id))) continue;
    if (other.approval)
      throw new Refusal('conflict', `The approved fix attempt ${other._id} already covers one of these findings.`);
    const rival = new OpenFix(context, actor, other, session);
    await rival.end('stale', `The fix attempt ${fix._id} was approved for the same finding.`);
    await rival.wake('refresh');
  }
}

/** Stores the approval, and only then tells the workflow. A repeat changes nothing. */
export async function approveFix(
  context: Context,
  actor: Actor,
  id: string,
  { diff_hash, note }: z.infer<typeof FixApproval>,
  how: ApprovalMode = 'dashboard',
): Promise<FixDetail> {
  demand(actor, how === 'dashboard' ? 'approve' : 'change');
  return deciding(context, actor, id, async (open) => {
    const { fix, session } = open;
    const obstacle = approvalObstacle(actor, how, fix);
    if (obstacle) throw new Refusal('forbidden', obstacle);
    if (fix.status !== 'preview_ready' && fix.status !== 'pr_created')
      throw new Refusal('conflict', `The fix attempt is ${fix.status}, so it cannot be approved.`);
    if (diff_hash !== fix.preview?.diff_hash)
      throw new Refusal('conflict', "diff_hash: is not the hash of this attempt's diff. Read the diff again");
    if (fix.approval) return;
    const now = new Date();
    if (!isAfter(fix.expires_at, now))
      throw new Refusal('conflict', 'The fix attempt is expired, so it cannot be approved.');
    if (!fix.request) throw new Refusal('conflict', 'This is only a preview. Ask for its pull request first.');
    const { _id, email } = await context.store.users
      .findOne({ org: fix.org, _id: personOf(actor) ?? '' }, null, { session })
      .lean()
      .orFail();
    await endRivals(open);
    await open.save({
      approval: { by: refOf(actor), person: { id: _id, email }, how, at: now, diff_hash, note },
      next_at: now,
      error: undefined,
    });
    await open.audit('fix.approved', { how, diff_hash, note });
    await open.outdateNews();
    await open.wake('approve');
  });
}

/** An approver can reject any attempt, and whoever asked can withdraw their own. */
export async function rejectFix(
  context: Context,
  actor: Actor,
  id: string,
  { reason }: z.infer<typeof FixRejection>,
): Promise<FixDetail> {
  demand(actor, 'change');
  return deciding(context, actor, id, async (open) => {
    const { fix } = open;
    if (fix.by.id !== actor.id && !fix.askers.includes(personOf(actor) ?? '')) demand(actor, 'approve');
    if (fix.status === 'rejected') return;
    if (!fix.next_at) throw new Refusal('conflict', `The fix attempt is ${fix.status}, so it cannot be rejected.`);
    if (fix.pushed)
      throw new Refusal('conflict', 'The fix is approved and its push has begun. Close its pull request instead.');
    await open.save({
      status: 'rejected',
      rejection: { by: refOf(actor), at: new Date(), reason },
      next_at: undefined,
      error: undefined,
    });
    await open.audit('fix.rejected', { reason });
    await open.outdateNews();
    await open.wake('reject');
  });
}

/** Has its pull request looked at now, also after following it was given up. */
export async function refreshFix(context: Context, actor: Actor, id: string): Promise<FixDetail> {
  demand(actor, 'change');
  return deciding(context, actor, id, async (open) => {
    if (open.fix.pull_request?.state !== 'open')
      throw new Refusal('conflict', 'The fix attempt has no open pull request.');
    await open.save({ next_at: new Date(), failures: 0 });
    await open.wake('refresh');
  });
}

/** Notes that this key's client received the diff whole and unaltered, without which its word approves nothing. */
export async function noteShown({ store }: Context, actor: KeyActor, id: string, diffHash: string): Promise<void> {
  if (actor.approval === 'dashboard') return;
  await store.fixes.updateOne(
    { org: actor.org.id, _id: id, 'preview.diff_hash': diffHash },
    { $addToSet: { shown_to: actor.id } },
  );
}

/** Whether it is worth asking this key's user: their answer would count once they have seen the diff. */
export async function couldApprove(context: Context, actor: KeyActor, id: string): Promise<boolean> {
  const { askers } = await loadVisibleFix(context, actor, id);
  return approvalObstacle(actor, 'elicitation', { askers, shown_to: [actor.id] }) === undefined;
}
