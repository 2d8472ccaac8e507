import type { Context } from '../core/services/context.js';
import { keepHouse } from '../core/services/housekeeping.js';
import { withHeartbeat } from './heartbeat.js';
import { scanActivities, type ScanActivities } from './scans.js';

export interface Activities extends ScanActivities {
  keepHouse: () => Promise<void>;
}

export function createActivities(context: Context): Activities {
  return { ...scanActivities(context), keepHouse: () => withHeartbeat(() => keepHouse(context)) };
}
