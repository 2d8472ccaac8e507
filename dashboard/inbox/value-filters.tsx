import { useState, type ReactElement } from 'react';
import { unique } from '../../core/rules/text.js';
import { useRead } from '../data/queries.js';
import type { Page, Target } from '../data/types.js';
import { listOf, toggled } from '../data/url-state.js';
import { Popover } from '../ui/popover.js';
import { Loaded } from '../ui/states.js';
import { number } from '../ui/words.js';
import { useInboxAddress } from './address.js';
import { useFacet } from './pills.js';

const SHOWN = 100;

interface Choice {
  value: string;
  remark: string;
}

function Choices({ name, choices }: { name: string; choices: Choice[] }): ReactElement {
  const { filters, change } = useInboxAddress();
  const chosen = listOf(filters[name]?.toLowerCase());
  return (
    <div className="choices">
      {choices.length === 0 && <span className="muted">Nothing matches.</span>}
      {choices.slice(0, SHOWN).map(({ value, remark }) => (
        <label key={value + remark} className="check">
          <input
            type="checkbox"
            checked={chosen.includes(value.toLowerCase())}
            onChange={() => change({ [name]: toggled(filters[name], value) })}
          />
          <span className="cut">{value}</span>
          <span className="count">{remark}</span>
        </label>
      ))}
      {choices.length > SHOWN && <span className="muted">Type to find the others.</span>}
    </div>
  );
}

function holds(text: string, typed: string): boolean {
  return text.toLowerCase().includes(typed.trim().toLowerCase());
}

function FacetChoices({ name, typed }: { name: string; typed: string }): ReactElement {
  return (
    <Loaded query={useFacet(name)}>
      {({ items }) => (
        <Choices
          name={name}
          choices={items.flatMap(({ key, count }) =>
            key && holds(key, typed) ? { value: key, remark: number(count) } : [],
          )}
        />
      )}
    </Loaded>
  );
}

/** Targets by name, and the tags that they carry. Either one is a value of the filter. */
function TargetChoices({ typed }: { typed: string }): ReactElement {
  const targets = useRead<Page<Target>>('/targets', { search: typed.trim(), limit: 500 }, { keep: true });
  const groups = useFacet('target').data?.items;
  const choicesOf = ({ items }: Page<Target>): Choice[] => {
    const tags = unique(items.flatMap((target) => target.tags))
      .filter((tag) => holds(tag, typed))
      .sort();
    const counts = new Map(groups?.map(({ key, count }) => [key, count]));
    return [
      ...tags.map((value) => ({ value, remark: 'tag' })),
      ...items.map(({ name }) => ({ value: name, remark: groups ? number(counts.get(name) ?? 0) : '' })),
    ];
  };
  return <Loaded query={targets}>{(page) => <Choices name="target" choices={choicesOf(page)} />}</Loaded>;
}

export function ValueFilter({ name, label }: { name: string; label: string }): ReactElement {
  const [typed, setTyped] = useState('');
  const count = listOf(useInboxAddress().filters[name]).length;
  const prompt = name === 'target' ? 'Find a target or tag' : `Find a ${label.toLowerCase()}`;
  return (
    <Popover label={count > 0 ? `${label} · ${count}` : label} active={count > 0}>
      {() => (
        <>
          <input
            aria-label={prompt}
            placeholder={prompt}
            maxLength={200}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          {name === 'target' ? <TargetChoices typed={typed} /> : <FacetChoices name={name} typed={typed} />}
        </>
      )}
    </Popover>
  );
}
