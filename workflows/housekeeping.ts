import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { DATABASE_WORK } from './options.js';

// The next scheduled run is the real retry.
const { keepHouse } = proxyActivities<Activities>({ ...DATABASE_WORK, retry: { maximumAttempts: 3 } });

export async function housekeepingWorkflow(): Promise<void> {
  await keepHouse();
}
