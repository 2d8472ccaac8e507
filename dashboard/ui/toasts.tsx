import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { useSyncExternalStore, type ReactElement } from 'react';

interface Toast {
  text: string;
  tone: 'done' | 'error';
}

const SHOWN_MS = 5000;
const listeners = new Set<() => void>();
let current: Toast | undefined;

function show(next: Toast | undefined): void {
  current = next;
  for (const listener of listeners) listener();
}

/** An error stays until it is dismissed or replaced. */
export function toast(text: string, tone: Toast['tone'] = 'done'): void {
  const made = { text, tone };
  show(made);
  if (tone === 'done') setTimeout(() => current === made && show(undefined), SHOWN_MS);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function Toasts(): ReactElement {
  const shown = useSyncExternalStore(subscribe, () => current);
  return (
    <div className="toasts" role="status">
      {shown && (
        <div className={`toast ${shown.tone}`}>
          {shown.tone === 'done' ? <CircleCheck /> : <CircleAlert />}
          <span>{shown.text}</span>
          <button className="icon" aria-label="Dismiss" onClick={() => show(undefined)}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
