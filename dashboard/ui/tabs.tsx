import { useId, useState, type KeyboardEvent, type ReactElement, type ReactNode } from 'react';
import { NavLink } from 'react-router';

interface TabsProps {
  label: string;
  /** Each tab's name and panel. Only the chosen panel is mounted. */
  tabs: [name: string, panel: ReactNode][];
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs({ label, tabs }: TabsProps): ReactElement {
  const id = useId();
  const [wanted, choose] = useState<string>();
  const chosen = Math.max(
    tabs.findIndex(([name]) => name === wanted),
    0,
  );
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent<HTMLElement>): void => {
    const step = STEPS[key];
    if (!step) return;
    const next = (chosen + step + tabs.length) % tabs.length;
    choose(tabs[next]?.[0]);
    (currentTarget.children[next] as HTMLElement).focus();
  };
  return (
    <>
      <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map(([name], index) => (
          <button
            key={name}
            type="button"
            role="tab"
            id={`${id}-${index}`}
            aria-controls={id}
            aria-selected={index === chosen}
            tabIndex={index === chosen ? 0 : -1}
            onClick={() => choose(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div key={chosen} id={id} className="stack" role="tabpanel" aria-labelledby={`${id}-${chosen}`}>
        {tabs[chosen]?.[1]}
      </div>
    </>
  );
}

/** Tabs that are pages of their own. */
export function PageTabs({ label, tabs }: { label: string; tabs: [to: string, name: string][] }): ReactElement {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(([to, name]) => (
        <NavLink key={to} to={to} end>
          {name}
        </NavLink>
      ))}
    </nav>
  );
}
