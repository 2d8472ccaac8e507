import type { ReactElement, ReactNode } from 'react';
import { Code } from './code.js';
import { Dialog, type Closable } from './dialog.js';
import { Notice } from './states.js';

interface SecretProps extends Closable {
  title: string;
  what: string;
  secret: string;
  children?: ReactNode;
}

export function SecretDialog({ title, what, secret, onClose, children }: SecretProps): ReactElement {
  return (
    <Dialog title={title} wide onClose={onClose}>
      <div className="form">
        <Notice tone="warning">Copy it now. It is shown only this once.</Notice>
        <Code title={what} text={secret} />
        {children}
        <footer>
          <button className="primary" onClick={onClose}>
            Done
          </button>
        </footer>
      </div>
    </Dialog>
  );
}
