import { z } from 'zod';
import { Refusal } from '../../../core/rules/refusal.js';
import { approveFix } from '../../../core/services/fixes/decision.js';
import { FixRequest, requestFixes } from '../../../core/services/fixes/request.js';
import type { FixDetail } from '../../../core/services/fixes/view.js';
import { defineTool, type ToolCall } from '../tool.js';
import { attemptOf, DIFF_CHARS, FixAttempt, noteDiffsShown } from './fix-attempt.js';

/** For a key that an admin trusts so, the call itself is its owner's approval. */
async function approvedIfTrusted(fix: FixDetail, { context, actor }: ToolCall): Promise<FixAttempt> {
  if (actor.approval !== 'client' || !fix.awaiting_approval) return attemptOf(fix);
  try {
    return attemptOf(await approveFix(context, actor, fix.id, { diff_hash: fix.diff_hash ?? '' }, 'client'));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const attempt = attemptOf(fix);
    return { ...attempt, hint: `This call did not count as the approval. ${error.message} ${attempt.hint}` };
  }
}

export const fixApply = defineTool({
  name: 'svc_fix_apply',
  title: 'Open a pull request with a fix',
  description:
    'Ask for one pull request per repository that fixes these findings. A person must approve the diff first. Nothing is ever merged.',
  access: 'write',
  effect: { destructive: true, idempotent: true, openWorld: true, needsUser: true },
  input: FixRequest,
  output: z.object({ attempts: z.array(FixAttempt) }),
  textLimit: DIFF_CHARS,
  async run({ ids }, call) {
    const attempts: FixAttempt[] = [];
    for (const fix of await requestFixes(call.context, call.actor, ids))
      attempts.push(await approvedIfTrusted(fix, call));
    return { attempts };
  },
  delivered: ({ attempts }, call) => noteDiffsShown(attempts, call),
});
