import { X } from 'lucide-react';
import type { ReactElement } from 'react';
import { listOf, toggled, type UrlValues } from '../data/url-state.js';
import { words } from '../ui/words.js';
import { useInboxAddress } from './address.js';

const NAMES = new Map([
  ['state', 'Status'],
  ['status', 'Exact status'],
  ['first_scan', 'First reported by scan'],
  ['regressed_in', 'Regressed in'],
  ['reopened_in', 'Reopened in'],
  ['closed_by', 'Proved fixed by'],
  ['scan', 'In the subjects of scan'],
  ['kev_only', 'Known to be exploited'],
  ['min_epss', 'EPSS from'],
  ['sla_breached', 'SLA breached'],
]);
const VOCABULARY = ['severity', 'state', 'status', 'product'];

interface Chip {
  name: string;
  value: string;
  text: string;
}

/** One for each value of each filter. */
export function chipsOf(filters: UrlValues): Chip[] {
  return Object.entries(filters).flatMap(([name, all]) =>
    (name === 'search' ? [all] : listOf(all)).map((value) => {
      const label = NAMES.get(name) ?? words(name);
      const isFlag = value === 'true' && name !== 'search';
      return { name, value, text: isFlag ? label : `${label}: ${VOCABULARY.includes(name) ? words(value) : value}` };
    }),
  );
}

export function useClearFilters(): () => void {
  const { filters, change } = useInboxAddress();
  return () => change(Object.fromEntries([...Object.keys(filters), 'view'].map((name) => [name, null])));
}

export function Chips(): ReactElement {
  const { product, filters, change } = useInboxAddress();
  const clear = useClearFilters();
  const chips = chipsOf(filters).filter(({ name }) => name !== 'product' || !product);
  return (
    <div className="inline" role="group" aria-label="Active filters">
      {chips.map(({ name, value, text }, index) => (
        <button
          key={index}
          className="chip"
          aria-label={`Remove filter ${text}`}
          onClick={() => change({ [name]: name === 'search' ? null : toggled(filters[name], value) })}
        >
          <span className="cut">{text}</span>
          <X />
        </button>
      ))}
      {chips.length > 1 && (
        <button className="plain" onClick={clear}>
          Clear all
        </button>
      )}
      {!filters.state && !filters.status && <span className="muted">Muted findings are hidden.</span>}
    </div>
  );
}
