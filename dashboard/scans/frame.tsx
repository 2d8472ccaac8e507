import type { ReactElement, ReactNode } from 'react';
import { Screen } from '../ui/layout.js';
import { PageTabs } from '../ui/tabs.js';

const TABS: [string, string][] = [
  ['/scans', 'Uploads'],
  ['/scans/configs', 'Configs'],
  ['/scans/sources', 'Coverage'],
];

export function ScansFrame({ actions, children }: { actions?: ReactNode; children: ReactNode }): ReactElement {
  return (
    <Screen title="Scans" actions={actions}>
      <PageTabs label="Scans" tabs={TABS} />
      {children}
    </Screen>
  );
}
