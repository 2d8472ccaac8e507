import { CHANGED_SIGNAL, type OrgRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { Signals } from './support/signals.js';
import { POSTURE, SMALL, steps } from './support/steps.js';

const { rebuildSmallPosture } = steps(SMALL, { rebuildSmallPosture: 'Rebuild the asset graph, if it is small' });
const { rebuildPosture } = steps(POSTURE, { rebuildPosture: 'Rebuild the asset graph' });

/** Rebuilds one organisation's assets, issues and attack paths until no change is left. Changes that come during a rebuild share the next. */
export async function postureWorkflow(ref: OrgRef): Promise<{ outcome: 'rebuilt' }> {
  const changes = new Signals([CHANGED_SIGNAL]);
  changes.take();
  for (;;) {
    if ((await rebuildSmallPosture(ref)) === null) await rebuildPosture(ref);
    if (!changes.take()) return { outcome: 'rebuilt' };
    await continueAsNewIfLong(ref);
  }
}
