import type { ReactElement } from 'react';

const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const UNITS = [
  ['year', 730 * 86_400, 365 * 86_400],
  ['month', 90 * 86_400, 30.4 * 86_400],
  ['day', 86_400, 86_400],
  ['hour', 3600, 3600],
  ['minute', 60, 60],
] as const;

function fromNow(moment: Date): string {
  const seconds = (moment.getTime() - Date.now()) / 1000;
  const [unit, , length] = UNITS.find(([, from]) => Math.abs(seconds) >= from) ?? [];
  if (!unit) return seconds > 5 ? 'in a moment' : 'just now';
  return RELATIVE.format(Math.round(seconds / length), unit);
}

/** "3 days ago", with the exact time on hovering. `exact` swaps the two. */
export function Time({ at, exact, none = '–' }: { at: string | null; exact?: boolean; none?: string }): ReactElement {
  if (!at) return <span className="muted">{none}</span>;
  const moment = new Date(at);
  const [near, full] = [fromNow(moment), EXACT.format(moment)];
  return (
    <time dateTime={at} title={exact ? near : full}>
      {exact ? full : near}
    </time>
  );
}
