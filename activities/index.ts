import { type OrgRef } from '../core/rules/workflow-inputs.js';
import type { Context } from '../core/services/context.js';
import { keepHouse } from '../core/services/housekeeping.js';
import { rebuildPosture } from '../core/services/posture/rebuild.js';
import { evidenceActivities, type EvidenceActivities } from './evidence.js';
import { feedActivities, type FeedActivities } from './feeds.js';
import { fixActivities, type FixActivities } from './fixes.js';
import { withHeartbeat } from './heartbeat.js';
import { temporalSchedules } from './report-schedules.js';
import { reportActivities, type ReportActivities } from './reports.js';
import { reviewActivities, type ReviewActivities } from './reviews.js';
import { scanActivities, type ScanActivities } from './scans.js';

export interface Activities
  extends ScanActivities, ReviewActivities, EvidenceActivities, FeedActivities, FixActivities, ReportActivities {
  keepHouse: () => Promise<void>;
  /** Returns how many milliseconds it took. */
  rebuildPosture: (ref: OrgRef) => Promise<number>;
}

export function createActivities(context: Context): Activities {
  return {
    ...scanActivities(context),
    ...reviewActivities(context),
    ...evidenceActivities(context),
    ...feedActivities(context),
    ...fixActivities(context),
    ...reportActivities(context),
    rebuildPosture: (ref) => withHeartbeat(() => rebuildPosture(context, ref)),
    keepHouse: () => withHeartbeat(() => keepHouse(context, temporalSchedules())),
  };
}
