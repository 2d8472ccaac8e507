import type { Context } from '../core/services/context.js';
import { drainOutbox } from '../core/services/outbox.js';
import { log } from './log.js';
import type { Temporal } from './temporal.js';

const LOOK_EVERY_MS = 1000;

/** Carries the outbox to Temporal. Every API and worker process runs one. Returns the function that stops it. */
export function startDispatcher(context: Context, temporal: Temporal): () => Promise<void> {
  let draining = Promise.resolve();
  let queued = false;
  let failing = false;
  const drain = async (): Promise<void> => {
    queued = false;
    try {
      await drainOutbox(context, async (order) => {
        await temporal.deliver(order);
        failing = false;
      });
    } catch (error) {
      if (!failing) log.warn({ err: error }, 'Workflows cannot be started for now. They wait in the outbox.');
      failing = true;
    }
  };
  const wake = (): void => {
    if (!queued) draining = draining.then(drain);
    queued = true;
  };
  const timer = setInterval(wake, LOOK_EVERY_MS);
  context.events.on('outbox', wake);
  return async () => {
    clearInterval(timer);
    context.events.off('outbox', wake);
    await draining;
  };
}
