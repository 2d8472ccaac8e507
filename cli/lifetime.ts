import { log } from '../infra/log.js';

type Stop = () => Promise<void>;
export type OnStop = (stop: Stop) => void;

/** Runs a server until a signal, then stops its parts in the reverse of the order in which they started. */
export async function runUntilStopped(start: (onStop: OnStop) => Promise<void>): Promise<never> {
  const stops: Stop[] = [];
  const signalled = new Promise<void>((resolve) => {
    // Listening stays on, because npm passes on the Ctrl-C that the terminal has already sent us.
    for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, () => resolve());
  });
  try {
    await Promise.race([start((stop) => stops.push(stop)).then(() => signalled), signalled]);
  } finally {
    for (let stop = stops.pop(); stop; stop = stops.pop()) {
      await stop().catch((error: unknown) => log.warn({ err: error }, 'A part did not stop cleanly.'));
    }
  }
  process.exit(0);
}
