import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { DATABASE_WORK } from './options.js';

// It gives up before the next day's run, which it would otherwise block.
const { sendDigests } = proxyActivities<Activities>({ ...DATABASE_WORK, scheduleToCloseTimeout: '20 hours' });

export async function slaDigestWorkflow(): Promise<void> {
  await sendDigests();
}
