import { setTimeout as sleep } from 'node:timers/promises';

/** Returns the first truthy result. The limit only ends a hang. */
export async function until(probe, limit = 500_000) {
  // Ever more slowly, or the tests that wait would take the processor from those that work.
  for (
    const start = Date.now();
    Date.now() < start + limit;
    await sleep(Math.min(70 + (Date.now() - start) / 5, 600))
  ) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Never true: ${probe}`);
}

/** For a request that names a moment a few seconds off. If a stall lets that moment pass, `send` names a new one. */
export async function inTime(send, tries = 3) {
  try {
    return await send();
  } catch (error) {
    if (tries === 1 || !error.message.includes('must be in the future')) throw error;
    return inTime(send, tries - 1);
  }
}

export const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
export const daysAgo = (days) => inSeconds(-days * 86_400);
export const secondsAsDays = (seconds) => seconds / 86_400;
export const passed = (moment) => until(() => Date.now() > Date.parse(moment));
