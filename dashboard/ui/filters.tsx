import { Search } from 'lucide-react';
import { useEffect, useRef, type ReactElement } from 'react';
import { useUrlState } from '../data/url-state.js';
import { Options, type Choices } from './fields.js';

const TYPING_PAUSE_MS = 250;

/** A search box that keeps its text in the URL. */
export function UrlSearch({ label, name = 'search' }: { label: string; name?: string }): ReactElement {
  const [{ [name]: value = '' }, change] = useUrlState();
  const input = useRef<HTMLInputElement>(null);
  const pause = useRef<number>(undefined);
  useEffect(() => {
    // The URL lags behind the typing, so it only wins when something else has changed it.
    if (input.current && pause.current === undefined) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(pause.current), []);
  return (
    <span className="search">
      <Search />
      <input
        ref={input}
        type="search"
        name={name}
        aria-label={label}
        placeholder={label}
        maxLength={500}
        autoComplete="off"
        onChange={({ target }) => {
          clearTimeout(pause.current);
          pause.current = window.setTimeout(() => {
            pause.current = undefined;
            change({ [name]: target.value }, { replace: value !== '' });
          }, TYPING_PAUSE_MS);
        }}
      />
    </span>
  );
}

interface UrlSelectProps {
  label: string;
  name: string;
  choices: Choices;
  /** Other parameters that change with it. */
  also?: Record<string, null>;
}

/** A drop-down that keeps its choice in the URL. The first choice should be the empty one. */
export function UrlSelect({ label, name, choices, also }: UrlSelectProps): ReactElement {
  const [{ [name]: value = '' }, change] = useUrlState();
  return (
    <select aria-label={label} value={value} onChange={({ target }) => change({ ...also, [name]: target.value })}>
      <Options choices={choices} />
    </select>
  );
}
