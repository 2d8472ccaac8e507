import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 10_000;

/** Gives a worker a moment, since most callers want the outcome and not a promise of it. Returns the last reading either way. */
export async function briefly<T>(
  read: () => Promise<T>,
  isSettled: (value: T) => boolean,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const end = Date.now() + patienceMs;
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 500)) {
    const value = await read();
    if (isSettled(value) || Date.now() > end) return value;
    await sleep(pause);
  }
}
