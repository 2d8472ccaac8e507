import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  ScheduleOverlapPolicy,
  type Client,
  type ScheduleDescription,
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

export function scheduleNames({ feeds }: { feeds: boolean }): string[] {
  return Object.keys(SCHEDULES).filter((name) => feeds || name !== 'feeds');
}

export async function describeSchedule(
  client: Client,
  taskQueue: string,
  name: string,
): Promise<ScheduleDescription | undefined> {
  try {
    return await client.schedule.getHandle(`${taskQueue}/${name}`).describe();
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}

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
      // A new installation should not wait for its first feeds, nor a restored one for its unfinished work.
      const state = { triggerImmediately: name === 'feeds' || name === 'housekeeping' };
      if (scheduleNames({ feeds }).includes(name)) await client.schedule.create({ scheduleId, ...definition, state });
      else await handle.delete();
    } catch (error) {
      if (error instanceof ScheduleAlreadyRunning) await handle.update(({ state }) => ({ ...definition, state }));
      else if (!(error instanceof ScheduleNotFoundError)) throw error;
    }
  }
}
