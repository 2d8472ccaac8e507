import type { Context } from '../core/services/context.js';
import { keepHouse } from '../core/services/housekeeping.js';
import { evidenceActivities, type EvidenceActivities } from './evidence.js';
import { feedActivities, type FeedActivities } from './feeds.js';
import { fixActivities, type FixActivities } from './fixes.js';
import { withHeartbeat } from './heartbeat.js';
import { reviewActivities, type ReviewActivities } from './reviews.js';
import { scanActivities, type ScanActivities } from './scans.js';

export interface Activities
  extends ScanActivities, ReviewActivities, EvidenceActivities, FeedActivities, FixActivities {
  keepHouse: () => Promise<void>;
}

export function createActivities(context: Context): Activities {
  return {
    ...scanActivities(context),
    ...reviewActivities(context),
    ...evidenceActivities(context),
    ...feedActivities(context),
    ...fixActivities(context),
    keepHouse: () => withHeartbeat(() => keepHouse(context)),
  };
}
