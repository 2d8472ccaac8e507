import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { DATABASE_WORK } from './options.js';

// The next scheduled run is the real retry.
const { downloadFeed } = proxyActivities<Activities>({ ...DATABASE_WORK, retry: { maximumAttempts: 3 } });
const { applyFeeds } = proxyActivities<Activities>(DATABASE_WORK);

/** Fetches EPSS and KEV, and updates findings from whatever is then loaded. A feed that fails keeps its last data. */
export async function feedsWorkflow(): Promise<{ failed: string[]; changed: number }> {
  const failed: string[] = [];
  for (const name of ['kev', 'epss'] as const) await downloadFeed(name).catch(() => failed.push(name));
  return { failed, changed: await applyFeeds() };
}
