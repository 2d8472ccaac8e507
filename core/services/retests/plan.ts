import type { Headers, Proof, RecordedRequest } from '../../rules/finding.js';
import { enabledPart, replayObstacle } from '../../rules/replay-request.js';
import { hasProof } from '../../rules/replay-verdict.js';
import type { ReplaySettings } from '../../store/models/catalogue.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { Context } from '../context.js';
import { recordedExchange } from '../evidence/reported.js';
import { freshCredentials, replayOf } from './settings.js';

export interface ReplayPlan {
  target: string;
  settings: ReplaySettings;
  request: RecordedRequest;
  proof?: Proof;
  /** Empty unless a person has enabled them for this very request and proof. */
  fresh: Headers;
}

/** Changes whenever what a re-test would send or look for does. */
export function requestDigest(context: Context, finding: FindingRecord): string | undefined {
  const { request, proof } = recordedExchange(context, finding);
  return request && context.vault.digest(finding.org, JSON.stringify([enabledPart(request), proof]));
}

/** How the finding would be replayed now, or why it may not be. */
export async function planReplay(context: Context, finding: FindingRecord): Promise<ReplayPlan | string> {
  const { org, target } = finding;
  const { request, proof } = recordedExchange(context, finding);
  if (!request) return 'The finding has no recorded request.';
  const settings = target && replayOf(await context.store.targets.findOne({ org, _id: target }).lean());
  if (!settings) return "Replay is off for the finding's target. An admin turns it on with PATCH /targets/:id/replay.";
  const isEnabled = finding.fresh_credentials?.digest === requestDigest(context, finding);
  const fresh = isEnabled ? freshCredentials(context, org, settings) : [];
  return (
    replayObstacle(request, settings) ?? {
      target,
      settings,
      request,
      proof: hasProof(proof) ? proof : undefined,
      fresh,
    }
  );
}
