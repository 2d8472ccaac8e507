import { hash } from 'node:crypto';
import { Refusal } from '../../../core/rules/refusal.js';
import { cut, oneLine, plural } from '../../../core/rules/text.js';
import { defused } from '../../../core/rules/untrusted.js';
import { approveFix, couldApprove, noteShown, rejectFix } from '../../../core/services/fixes/decision.js';
import { requestFixes } from '../../../core/services/fixes/request.js';
import { type FixDetail, getFix } from '../../../core/services/fixes/view.js';
import { type Answer, type Question, QuestionsForUser, type ToolCall } from '../tool.js';
import { attemptOf, DIFF_CHARS, type FixAttempt } from './fix-attempt.js';

/** A decision that does not count leaves the attempt waiting, and the model is told why. */
async function decided(fix: FixDetail, decide: () => Promise<FixDetail>): Promise<FixAttempt> {
  try {
    return attemptOf(await decide());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const attempt = attemptOf(fix);
    return { ...attempt, hint: `This call did not count as the approval. ${error.message} ${attempt.hint}` };
  }
}

/** Only for a diff that the firewall leaves as it is, since the user must see what would be pushed. */
async function questionOn(fix: FixDetail, { context, actor }: ToolCall): Promise<Question | undefined> {
  const { id, awaiting_approval, diff, diff_hash, repository, base_branch, notes, finding_ids, skipped } = fix;
  if (
    !awaiting_approval ||
    !diff ||
    diff.length > DIFF_CHARS ||
    hash('sha256', defused(diff)) !== diff_hash ||
    !(await couldApprove(context, actor, id))
  )
    return undefined;
  const line = (text: string): string => cut(oneLine(defused(text)), 400);
  const heading = `Open a pull request against ${line(base_branch ?? '')} of ${line(repository)} with this diff? It fixes ${plural(finding_ids.length - skipped.length, 'finding')}. Declining rejects it.`;
  return {
    message: [heading, ...notes.slice(0, 20).map((note) => `Note: ${line(note)}`), '', diff].join('\n'),
    about: diff_hash,
  };
}

async function answered(
  id: string,
  { about: diff_hash, agrees }: Answer,
  { context, actor }: ToolCall,
): Promise<FixAttempt> {
  const fix = await getFix(context, actor, id);
  if (agrees === undefined || diff_hash === '' || !fix.awaiting_approval) return attemptOf(fix);
  if (!agrees)
    return decided(fix, () => rejectFix(context, actor, id, { reason: "Declined in the assistant's prompt." }));
  await noteShown(context, actor, id, diff_hash);
  return decided(fix, () => approveFix(context, actor, id, { diff_hash }, 'elicitation'));
}

/** Asks for the pull requests, and takes the approval from the client where an admin has chosen that for the key. */
export async function applyFixes(ids: string[], call: ToolCall): Promise<FixAttempt[]> {
  const { context, actor, user } = call;
  const attempts: FixAttempt[] = [];
  if (user.answers) {
    for (const [id, answer] of Object.entries(user.answers)) attempts.push(await answered(id, answer, call));
    return attempts;
  }
  const fixes = await requestFixes(context, actor, ids);
  if (actor.approval === 'elicitation' && user.canBeAsked) {
    const questions = await Promise.all(fixes.map(async (fix) => [fix.id, await questionOn(fix, call)] as const));
    // Those that are not asked about come back unanswered, so that the final result lists them too.
    if (questions.some(([, question]) => question))
      throw new QuestionsForUser(
        Object.fromEntries(questions.map(([id, question]) => [id, question ?? { about: '' }])),
      );
  }
  for (const fix of fixes) {
    const isTrusted = actor.approval === 'client' && fix.awaiting_approval;
    attempts.push(
      isTrusted
        ? await decided(fix, () => approveFix(context, actor, fix.id, { diff_hash: fix.diff_hash ?? '' }, 'client'))
        : attemptOf(fix),
    );
  }
  return attempts;
}
