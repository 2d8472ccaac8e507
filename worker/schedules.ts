import { ScheduleAlreadyRunning, ScheduleOverlapPolicy, type Client, type ScheduleSpec } from '@temporalio/client';
import type { Duration } from '@temporalio/common';

const SCHEDULES: { name: string; workflowType: string; spec: ScheduleSpec; catchupWindow: Duration }[] = [
  {
    name: 'housekeeping',
    workflowType: 'housekeepingWorkflow',
    spec: { intervals: [{ every: '5 minutes' }] },
    catchupWindow: '5 minutes',
  },
  {
    name: 'sla-digest',
    workflowType: 'slaDigestWorkflow',
    spec: { calendars: [{ hour: 7 }] },
    catchupWindow: '12 hours',
  },
  {
    name: 'retention',
    workflowType: 'retentionWorkflow',
    spec: { calendars: [{ hour: 3 }] },
    catchupWindow: '23 hours',
  },
];

/** Creates each schedule, or brings it up to date without undoing an operator's pause. */
export async function ensureSchedules(client: Client, taskQueue: string): Promise<void> {
  for (const { name, workflowType, spec, catchupWindow } of SCHEDULES) {
    const scheduleId = `${taskQueue}/${name}`;
    const definition = {
      spec,
      action: { type: 'startWorkflow' as const, workflowType, taskQueue, workflowId: scheduleId },
      // The default window is a year, which would release a burst of runs after an outage.
      policies: { overlap: ScheduleOverlapPolicy.SKIP, catchupWindow },
    };
    try {
      await client.schedule.create({ scheduleId, ...definition });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await client.schedule.getHandle(scheduleId).update(({ state }) => ({ ...definition, state }));
    }
  }
}
