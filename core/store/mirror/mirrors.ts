import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '../../rules/time.js';
import { isDatabaseOutage } from '../outages.js';
import type { Store } from '../store.js';
import { Mirror } from './mirror.js';
import type { FindingTable } from './table.js';

/** How long after a mirror began to load or catch up its readers still wait for it, before they ask MongoDB. */
const PATIENCE_MS = 5000;
/** How long an organisation that did not fit is left to MongoDB. */
const TOO_LARGE_MS = 60 * MINUTE_MS;
/** A pool addresses its text with 32 bits, and grows by half. */
const LARGEST_TABLE = 2 ** 31;

class TooLarge extends Error {}
/** The room is taken by mirrors that are in use. */
class Crowded extends Error {}

export type Warn = (about: { org: string; err?: unknown }, message: string) => void;

interface Held {
  mirror?: Mirror;
  withSearch: boolean;
  pausedUntil: number;
  readAt: number;
  /** The most that a load which found no room had taken, so that it is not loaded again only to fail. */
  needs: number;
  running?: { done: Promise<FindingTable | undefined>; since: number };
  /** Shared by all who came while another was running, since that one may have missed their writes. */
  queued?: Promise<FindingTable | undefined>;
}

/** A process's mirrors, within a budget of memory. The organisation that was read longest ago makes room, unless it is still in use. */
export class Mirrors {
  private readonly held = new Map<string, Held>();

  constructor(
    private readonly budgetBytes: number,
    private readonly warn: Warn = () => undefined,
  ) {}

  get bytes(): number {
    return [...this.held.values()].reduce((sum, { mirror }) => sum + (mirror?.table.bytes ?? 0), 0);
  }

  /** The table with every change that was committed before this call, or nothing if it cannot be had soon. */
  async current(store: Store, org: string): Promise<FindingTable | undefined> {
    const held = this.held.get(org) ?? { withSearch: true, pausedUntil: 0, readAt: 0, needs: 0 };
    held.readAt = Date.now();
    this.held.delete(org);
    this.held.set(org, held);
    if (Date.now() < held.pausedUntil) return undefined;
    const start = (): Promise<FindingTable | undefined> => {
      const done = this.refresh(store, org, held).finally(() => (held.running = undefined));
      [held.running, held.queued] = [{ done, since: Date.now() }, undefined];
      return done;
    };
    const table = held.queued ?? (held.running ? (held.queued = held.running.done.then(start, start)) : start());
    const timer = new AbortController();
    const patience = Math.max(0, (held.running?.since ?? Date.now()) + PATIENCE_MS - Date.now());
    return Promise.race([table, sleep(patience, undefined, timer)]).finally(() => timer.abort(null));
  }

  private makeRoom(own: Held): void {
    const size = own.mirror?.table.bytes ?? 0;
    if (size > Math.min(this.budgetBytes, LARGEST_TABLE)) throw new TooLarge();
    own.needs = Math.max(own.needs, size);
    let excess = this.bytes - size + own.needs - this.budgetBytes;
    for (const other of this.held.values()) {
      if (excess <= 0) return;
      if (other.running ?? Date.now() - other.readAt < MINUTE_MS) continue;
      excess -= other.mirror?.table.bytes ?? 0;
      other.mirror = undefined;
    }
    if (excess > 0) throw new Crowded();
  }

  private giveUp(org: string, held: Held, error: unknown, wasLoaded: boolean): void {
    // An old table holds texts that nothing uses any more, so a new one may fit.
    if (wasLoaded || error instanceof TooLarge) held.needs = 0;
    if (!(error instanceof TooLarge)) {
      held.pausedUntil = Date.now() + MINUTE_MS;
      if (error instanceof Crowded)
        this.warn({ org }, 'Other mirrors fill FIXPOINT_MIRROR_MB, so MongoDB answers for a minute.');
      else this.warn({ org, err: error }, 'A mirror failed, so MongoDB answers for a minute.');
      return;
    }
    if (wasLoaded) return;
    this.warn(
      { org },
      `A mirror is too large, so MongoDB answers ${held.withSearch ? 'its searches' : 'for an hour'}.`,
    );
    if (!held.withSearch) held.pausedUntil = Date.now() + TOO_LARGE_MS;
    held.withSearch = !held.withSearch;
  }

  private async refresh(store: Store, org: string, held: Held): Promise<FindingTable | undefined> {
    while (Date.now() >= held.pausedUntil) {
      const mirror = (held.mirror ??= new Mirror(org, held.withSearch, () => this.makeRoom(held)));
      const { isLoaded } = mirror;
      try {
        const isCurrent = await mirror.catchUp(store);
        held.needs = 0;
        if (isCurrent) return mirror.table;
      } catch (error) {
        if (isDatabaseOutage(error)) throw error;
        this.giveUp(org, held, error, isLoaded);
      }
      held.mirror = undefined;
    }
    return undefined;
  }
}
