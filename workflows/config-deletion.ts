import type { ConfigRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { showStatus } from './support/status.js';
import { fail, onFailure, QUICK, SMALL, steps } from './support/steps.js';

const { deleteConfigBatch } = steps(SMALL, { deleteConfigBatch: 'Delete one batch of findings, checks or scans' });
const { failConfigDeletion } = steps(QUICK, { failConfigDeletion: 'Record the failure' });

/** Deletes a config's findings, checks and scans in batches, and then the config. */
export async function configDeletionWorkflow(ref: ConfigRef): Promise<{ outcome: 'deleted' }> {
  showStatus('running', 'batches');
  let left;
  while ((left = await onFailure(deleteConfigBatch(ref), () => failConfigDeletion(ref))) === 'more')
    await continueAsNewIfLong(ref);
  showStatus(left);
  if (left === 'held') fail('LegalHold', 'A legal hold was placed on a finding meanwhile. The config stays archived.');
  return { outcome: 'deleted' };
}
