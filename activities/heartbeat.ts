import { Context as ActivityContext } from '@temporalio/activity';
import { Gauge, Histogram } from 'prom-client';

const EVERY_MS = 2000;

const durations = new Histogram({
  name: 'fixpoint_activity_duration_seconds',
  help: 'Attempts at activities',
  labelNames: ['activity', 'outcome'],
  buckets: [0.05, 0.25, 1, 5, 30, 120, 600],
});
const running = new Gauge({ name: 'fixpoint_activities_in_flight', help: 'Activities that this worker is running' });

/** Runs `work` while telling Temporal that this worker is alive, and the metrics what it is doing. */
export async function withHeartbeat<T>(work: () => Promise<T>): Promise<T> {
  const activity = ActivityContext.current();
  const timer = setInterval(() => activity.heartbeat(), EVERY_MS);
  const end = durations.startTimer({ activity: activity.info.activityType });
  let outcome = 'failed';
  running.inc();
  try {
    const result = await work();
    outcome = 'ok';
    return result;
  } finally {
    clearInterval(timer);
    running.dec();
    end({ outcome });
  }
}
