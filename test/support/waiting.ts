import { setTimeout as sleep } from 'node:timers/promises';

/** Returns the first truthy result. The limit only ends a hang. */
export async function until(probe, limit = 150_000) {
  for (const end = Date.now() + limit; Date.now() < end; await sleep(40)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Never true: ${probe}`);
}
