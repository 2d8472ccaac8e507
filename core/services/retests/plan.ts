import type { Proof } from '../../rules/finding.js';
import { enabledPart, replayObstacle } from '../../rules/replay-request.js';
import { hasProof, type Trial } from '../../rules/replay-verdict.js';
import type { ReplaySettings } from '../../store/models/catalogue.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { Context } from '../context.js';
import { recordedExchange } from '../evidence/reported.js';
import { freshCredentials, replayOf } from './settings.js';

export interface ReplayPlan extends Omit<Trial, 'proof'> {
  target: string;
  settings: ReplaySettings;
  proof?: Proof;
}

/** Changes whenever what a re-test would send or look for does. */
export function requestDigest(context: Context, finding: FindingRecord): string | undefined {
  const { request, proof } = recordedExchange(context, finding);
  return request && context.vault.digest(finding.org, JSON.stringify([enabledPart(request), proof]));
}

/** How the finding would be replayed now, or why it may not be. */
export async function planReplay(context: Context, finding: FindingRecord): Promise<ReplayPlan | string> {
  const { org, target } = finding;
  const { request, response, proof } = recordedExchange(context, finding);
  if (!request) return 'The finding has no recorded request.';
  const settings = target && replayOf(await context.store.targets.findOne({ org, _id: target }).lean());
  if (!settings) return "Replay is off for the finding's target. An admin turns it on with PATCH /targets/:id/replay.";
  const isEnabled = finding.fresh_credentials?.digest === requestDigest(context, finding);
  const stored = freshCredentials(context, org, settings);
  return (
    replayObstacle(request, settings) ?? {
      target,
      settings,
      request,
      response,
      proof: hasProof(proof) ? proof : undefined,
      stored,
      fresh: isEnabled ? stored : [],
    }
  );
}
