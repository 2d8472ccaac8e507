import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  ScheduleOverlapPolicy,
  type Client,
  type ScheduleSpec,
} from '@temporalio/client';
import type { Duration } from '@temporalio/common';

/** The default catch-up window is a year, which would release a burst of runs after an outage. */
const SCHEDULES: Record<string, { workflowType: string; spec: ScheduleSpec; catchupWindow: Duration }> = {
  housekeeping: {
    workflowType: 'housekeepingWorkflow',
    spec: { intervals: [{ every: '5 minutes' }] },
    catchupWindow: '5 minutes',
  },
  'sla-digest': { workflowType: 'slaDigestWorkflow', spec: { calendars: [{ hour: 7 }] }, catchupWindow: '12 hours' },
  retention: { workflowType: 'retentionWorkflow', spec: { calendars: [{ hour: 3 }] }, catchupWindow: '23 hours' },
  feeds: {
    workflowType: 'feedsWorkflow',
    spec: { calendars: [{ hour: [2, 14] }], jitter: '1 hour' },
    catchupWindow: '11 hours',
  },
};

/** Creates each schedule, or brings it up to date without undoing an operator's pause. */
export async function ensureSchedules(client: Client, taskQueue: string, { feeds }: { feeds: boolean }): Promise<void> {
  for (const [name, { workflowType, spec, catchupWindow }] of Object.entries(SCHEDULES)) {
    const scheduleId = `${taskQueue}/${name}`;
    const handle = client.schedule.getHandle(scheduleId);
    const definition = {
      spec,
      action: { type: 'startWorkflow' as const, workflowType, taskQueue, workflowId: scheduleId },
      policies: { overlap: ScheduleOverlapPolicy.SKIP, catchupWindow },
    };
    try {
      if (name === 'feeds' && !feeds) await handle.delete();
      // A new installation should not wait half a day for its first feeds.
      else await client.schedule.create({ scheduleId, ...definition, state: { triggerImmediately: name === 'feeds' } });
    } catch (error) {
      if (error instanceof ScheduleAlreadyRunning) await handle.update(({ state }) => ({ ...definition, state }));
      else if (!(error instanceof ScheduleNotFoundError)) throw error;
    }
  }
}
