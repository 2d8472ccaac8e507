import { setTimeout as sleep } from 'node:timers/promises';

const POLL_TIMEOUT_MS = 10_000;

/** Gives a worker a moment, since most callers want the outcome and not a promise of it. Returns the last reading either way. */
export async function pollUntil<T>(
  read: () => Promise<T>,
  isSettled: (value: T) => boolean,
  patienceMs = POLL_TIMEOUT_MS,
): Promise<T> {
  for (const start = Date.now(); ;) {
    const value = await read();
    const waited = Date.now() - start;
    if (isSettled(value) || waited >= patienceMs) return value;
    await sleep(Math.min(10 + waited / 10, 500));
  }
}
