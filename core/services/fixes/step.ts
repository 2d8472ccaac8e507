import type { FixStatus } from '../../rules/fixes.js';
import type { FixRef } from '../../rules/workflow-inputs.js';
import type { FixRecord } from '../../store/models/fixes.js';
import { calling, causeOf, failureOf, retryAt } from '../connections/calls.js';
import { type CodeHost, type Outside, OutsideFailure } from '../connections/hosts.js';
import { type Context, isDatabaseError } from '../context.js';
import { loadFix, withFix } from './record.js';

/** Someone is waiting for a preview, and asking again costs nothing. An approval is worth days of patience. */
const PREVIEW_TRIES = 4;

/** Runs a step that calls the host, if the attempt is still at it. A failure sets the time of the next try, or ends the attempt. */
export async function runStep(
  context: Context,
  ref: FixRef,
  status: FixStatus,
  outside: Outside,
  work: (fix: FixRecord, host: CodeHost) => Promise<void>,
): Promise<void> {
  const fix = await loadFix(context, ref);
  if (fix?.status !== status || !fix.next_at) return;
  try {
    await calling(context, fix, (endpoint) => work(fix, outside.codeHost(endpoint)));
  } catch (error) {
    if (isDatabaseError(error)) throw error;
    const failure = failureOf(error, outside);
    await withFix(context, ref, async (open) => {
      if (open.fix.status !== status) return;
      const [failures, cause] = [open.fix.failures + 1, causeOf(failure.message)];
      // A pull request outlives a token, so there is time to replace one that is refused.
      const judged = status === 'pr_created' ? new OutsideFailure('busy', cause, failure.retryAfterMs) : failure;
      const next_at = status === 'queued' && failures >= PREVIEW_TRIES ? undefined : retryAt(judged, failures);
      if (next_at ?? status === 'pr_created')
        await open.save({
          failures,
          next_at,
          error: next_at ? cause : `The pull request is no longer followed. ${cause}`,
        });
      else await open.end('failed', cause);
    });
  }
}
