import { Refusal } from './refusal.js';
import { CLOCK_SKEW_MS, DAY_MS, isAfter } from './time.js';

function oneYearAfter(now: Date): Date {
  const date = new Date(now);
  date.setUTCFullYear(date.getUTCFullYear() + 1);
  return date;
}

/** A date with no time lasts to the end of that day, in UTC. */
export function endOf(moment: string): Date {
  return new Date(Date.parse(moment) + (moment.includes('T') ? 0 : DAY_MS - 1));
}

/** When an acceptance made at `now` ends. */
export function acceptanceExpiry(asked: string | undefined, now: Date): Date {
  const latest = oneYearAfter(now);
  if (asked === undefined) return latest;
  const start = new Date(asked);
  const end = endOf(asked);
  if (!isAfter(end, now)) throw new Refusal('invalid', 'expires_at: must be in the future');
  if (start.getTime() > latest.getTime() + CLOCK_SKEW_MS) {
    throw new Refusal('invalid', `expires_at: must be at most one year ahead (${latest.toISOString()})`);
  }
  return isAfter(end, latest) ? latest : end;
}
