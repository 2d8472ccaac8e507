import type { ConnectionRef } from '../../rules/workflow-inputs.js';
import type { ConnectionRecord } from '../../store/models/connections.js';
import { type Context, isDatabaseError } from '../context.js';
import { calling, causeOf, failureOf } from './calls.js';
import type { Endpoint, Outside } from './hosts.js';

type Outcome = Omit<ConnectionRecord['check'], 'at'>;

/** Only reads, so a token that lacks a scope for writing shows at the first write. */
async function probe(outside: Outside, endpoint: Endpoint): Promise<Outcome> {
  const { defaultBranch, canPush } = await outside.tracker(endpoint).describe();
  if (endpoint.provider === 'jira') return { status: 'ok', detail: 'The project and its issue type exist.' };
  if (canPush === false)
    return {
      status: 'failed',
      detail: 'The token can read the repository but cannot push to it, so it serves only for tickets.',
    };
  if (defaultBranch && (await outside.codeHost(endpoint).head(defaultBranch)))
    return { status: 'ok', detail: `The default branch is ${defaultBranch}.`, default_branch: defaultBranch };
  return { status: 'ok', detail: 'The repository has no commits.' };
}

export async function runCheck(context: Context, ref: ConnectionRef, outside: Outside): Promise<void> {
  const { connections } = context.store;
  const own = { org: ref.org, _id: ref.connection };
  const asked = (await connections.findOne(own).lean())?.check;
  if (asked?.status !== 'pending') return;
  const outcome = await calling(context, ref, (endpoint) => probe(outside, endpoint)).catch(
    (error: unknown): Outcome => {
      if (isDatabaseError(error)) throw error;
      return { status: 'failed', detail: causeOf(failureOf(error, outside).message) };
    },
  );
  // A check that was asked for meanwhile may be of a new token.
  await connections.updateOne({ ...own, 'check.at': asked.at }, { check: { ...outcome, at: new Date() } });
}
