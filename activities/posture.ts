import type { OrgRef } from '../core/rules/workflow-inputs.js';
import type { Context } from '../core/services/context.js';
import { isLargeEstate } from '../core/services/posture/load.js';
import { withHeartbeat } from './heartbeat.js';
import { stepsHere, type RunStep } from './heavy-steps.js';

export interface PostureActivities {
  /** Returns how many milliseconds it took. */
  rebuildPosture: (ref: OrgRef) => Promise<number>;
}

export function postureActivities(context: Context, apart: RunStep): PostureActivities {
  return {
    rebuildPosture: (ref) =>
      withHeartbeat(async () =>
        ((await isLargeEstate(context, ref.org)) ? apart : stepsHere(context))('rebuildPosture', ref),
      ),
  };
}
