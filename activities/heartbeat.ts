import { Context as ActivityContext } from '@temporalio/activity';

const EVERY_MS = 2000;

/** Runs `work` while telling Temporal that this worker is alive. */
export async function withHeartbeat<T>(work: () => Promise<T>): Promise<T> {
  const activity = ActivityContext.current();
  const timer = setInterval(() => activity.heartbeat(), EVERY_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
