import { ScheduleAlreadyRunning, ScheduleOverlapPolicy, type Client, type ScheduleSpec } from '@temporalio/client';

const SCHEDULES: { name: string; workflowType: string; spec: ScheduleSpec }[] = [
  { name: 'housekeeping', workflowType: 'housekeepingWorkflow', spec: { intervals: [{ every: '5 minutes' }] } },
];

/** Creates each schedule, or brings it up to date without undoing an operator's pause. */
export async function ensureSchedules(client: Client, taskQueue: string): Promise<void> {
  for (const { name, workflowType, spec } of SCHEDULES) {
    const scheduleId = `${taskQueue}/${name}`;
    const definition = {
      spec,
      action: { type: 'startWorkflow' as const, workflowType, taskQueue, workflowId: scheduleId },
      // The default window is a year, which would release a burst of runs after an outage.
      policies: { overlap: ScheduleOverlapPolicy.SKIP, catchupWindow: '5 minutes' } as const,
    };
    try {
      await client.schedule.create({ scheduleId, ...definition });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await client.schedule.getHandle(scheduleId).update(({ state }) => ({ ...definition, state }));
    }
  }
}
