import { refOf } from '../../rules/access.js';
import { followPauseMs } from '../../rules/fixes.js';
import type { FixRef } from '../../rules/workflow-inputs.js';
import type { Outside, PullRequest } from '../connections/hosts.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { coveredBy, type OpenFix, withFix } from './record.js';
import { runStep } from './step.js';

/** Stores what the host says of the pull request, and moves the findings if that is news. */
export async function notePull(open: OpenFix, { number, url, state, mergedAt }: PullRequest): Promise<void> {
  const { context, fix, session } = open;
  const now = new Date();
  const { state: before, opened_at = now } = fix.pull_request ?? {};
  const next_at =
    state === 'open' ? new Date(now.getTime() + followPauseMs(now.getTime() - opened_at.getTime())) : undefined;
  await open.save({
    status: 'pr_created',
    pull_request: { number, url, state, opened_at },
    failures: 0,
    error: undefined,
    next_at,
  });
  if (state === before) return;
  const changes = new ChangeSet(context, fix.org, refOf(open.actor));
  // From the merge on, so that a scan that ran before we noticed it still counts.
  const at = mergedAt && mergedAt < now ? mergedAt : now;
  for (const finding of await context.store.findings
    .find({ org: fix.org, _id: { $in: coveredBy(fix) } }, 'standing tags', { session })
    .lean()) {
    changes.record(finding._id, { type: 'pull_request', from: before, to: state, note: url });
    changes.move(finding, { type: 'pull_request', at, state });
  }
  await changes.write(session);
  await open.audit(`fix.pull_request_${state === 'open' ? 'opened' : state}`, { url });
}

export function followPullRequest(context: Context, ref: FixRef, outside: Outside): Promise<void> {
  return runStep(context, ref, 'pr_created', outside, async ({ pull_request }, host) => {
    const pull = await host.getPull(pull_request?.number ?? 0);
    await withFix(context, ref, (open) => notePull(open, pull));
  });
}
