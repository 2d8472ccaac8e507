import { z } from 'zod';
import { demand, refOf, type Actor } from '../../rules/access.js';
import { found, Refusal } from '../../rules/refusal.js';
import { transaction } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { loadFinding } from '../findings/read.js';
import { commit } from '../outbox.js';
import { pageOf, type Page, type Paging } from '../paging.js';
import { orderRetests } from './orders.js';
import { planReplay, requestDigest } from './plan.js';
import { retestView, type RetestView } from './view.js';

export async function requestRetest(context: Context, actor: Actor, id: string): Promise<RetestView> {
  demand(actor, 'change');
  const plan = await planReplay(context, await loadFinding(context, actor, id));
  if (typeof plan === 'string') throw new Refusal('conflict', plan);
  return commit(context, async (session) => {
    await orderRetests(context, actor.org, [id], { trigger: 'request', by: refOf(actor) }, session);
    await audit(context, actor, { action: 'retest.requested', subjects: [id] }, session);
    return retestView(
      await context.store.retests
        .findOne({ org: actor.org.id, finding: id, status: 'queued' }, null, { session })
        .lean()
        .orFail(),
    );
  });
}

export async function listRetests(
  context: Context,
  actor: Actor,
  id: string,
  paging: Paging,
): Promise<Page<RetestView>> {
  const { org } = await loadFinding(context, actor, id);
  return pageOf(context.store.retests.find({ org, finding: id }).sort({ _id: -1 }).lean(), paging, retestView);
}

export async function getRetest(context: Context, actor: Actor, id: string): Promise<RetestView> {
  const retest = found(await context.store.retests.findOne({ org: actor.org.id, _id: id }).lean(), 'The re-test');
  await loadFinding(context, actor, retest.finding);
  return retestView(retest);
}

export const CredentialConsent = z.strictObject({
  request_digest: z
    .string()
    .max(100)
    .optional()
    .describe("The finding's `request_digest` when you read it, to make sure that it has not changed since"),
});

/** Whoever reports a finding chooses its request, so only a person who has read it may lend it the target's credentials. */
export async function setFreshCredentials(
  context: Context,
  actor: Actor,
  id: string,
  consent?: z.infer<typeof CredentialConsent>,
): Promise<void> {
  demand(actor, 'see_credentials');
  const finding = await loadFinding(context, actor, id);
  const digest = requestDigest(context, finding);
  if (!digest) throw new Refusal('conflict', 'The finding has no recorded request.');
  if ((consent?.request_digest ?? digest) !== digest)
    throw new Refusal('conflict', 'request_digest: the request or its proof has changed. Read it again');
  await transaction(context.store, async (session) => {
    const changes = new ChangeSet(context, finding.org, refOf(actor));
    changes.set(id, { fresh_credentials: consent ? { digest, by: refOf(actor) } : null });
    await changes.write(session);
    await audit(
      context,
      actor,
      { action: consent ? 'retest.credentials_enabled' : 'retest.credentials_disabled', subjects: [id] },
      session,
    );
  });
}
