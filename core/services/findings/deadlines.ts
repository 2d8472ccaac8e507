import type { Organisation } from '../../rules/access.js';
import { slaMs } from '../../rules/sla.js';
import { rankOf, SEVERITIES, severityAt, STATUSES_OF } from '../../rules/vocabulary.js';
import type { FindingTable } from '../../store/mirror/table.js';

// The rule `deadlines` in MongoDB's terms. Nothing is stored, so a new policy or severity holds at once.

const RUNNING = { 'standing.status': { $in: STATUSES_OF.NEW } };

export function breachedFilter({ sla_days }: Organisation, now: Date): object {
  const bySeverity = SEVERITIES.flatMap((severity) => {
    const allowed = slaMs(sla_days[severity]);
    return allowed === undefined
      ? []
      : { rank: rankOf(severity), 'standing.clock.start': { $lt: new Date(now.getTime() - allowed) } };
  });
  return bySeverity.length > 0 ? { ...RUNNING, $or: bySeverity } : { rank: { $in: [] } };
}

export function overdueFilter(org: Organisation, now: Date): object {
  return { ...RUNNING, $or: [{ due_at: { $lt: now } }, { due_at: { $exists: false }, ...breachedFilter(org, now) }] };
}

/** The due date in milliseconds, for sorting. Findings that have none come last. */
export function dueExpression({ sla_days }: Organisation): object {
  const allowed = { $arrayElemAt: [SEVERITIES.map((severity) => slaMs(sla_days[severity]) ?? null), '$rank'] };
  const due = { $toLong: { $ifNull: ['$due_at', { $add: ['$standing.clock.start', allowed] }] } };
  return { $ifNull: [{ $cond: ['$standing.clock.stopped', null, due] }, Number.MAX_SAFE_INTEGER] };
}

/** `dueExpression` for a mirror's rows. */
export function dueKey({ columns }: FindingTable, { sla_days }: Organisation): (row: number) => number {
  const isStopped = columns['standing.clock.stopped'].numbers((stopped) => Number(stopped !== null));
  const chosen = columns.due_at.numbers((due) => Number(due ?? NaN));
  const start = columns['standing.clock.start'].numbers(Number);
  const allowed = columns.rank.numbers((rank) => slaMs(sla_days[severityAt(Number(rank))]) ?? Infinity);
  return (row) => {
    if (isStopped(row)) return Number.MAX_SAFE_INTEGER;
    const due = chosen(row);
    return Number.isNaN(due) ? Math.min(start(row) + allowed(row), Number.MAX_SAFE_INTEGER) : due;
  };
}
