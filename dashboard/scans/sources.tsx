import type { ReactElement } from 'react';
import { useRead } from '../data/queries.js';
import type { Page, Source } from '../data/types.js';
import { StatusBadge } from '../ui/badges.js';
import { TwoLines } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table, type Columns } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { number, words } from '../ui/words.js';
import { ScansFrame } from './frame.js';

const COLUMNS: Columns<Source> = {
  Source: ({ name, kind }) => <TwoLines main={name} detail={words(kind)} />,
  Status: ({ status }) => <StatusBadge status={status} />,
  Configs: ({ configs }) => configs.join(', '),
  Open: ({ open_findings, findings }) => `${number(open_findings)} of ${number(findings)}`,
  'Last scan': ({ last_scan_at }) => <Time at={last_scan_at} />,
};

export default function Sources(): ReactElement {
  return (
    <ScansFrame>
      <Loaded query={useRead<Page<Source>>('/sources')}>
        {({ items }) =>
          items.length > 0 ? (
            <Table label="What scans cover" columns={COLUMNS} rows={items} />
          ) : (
            <Empty title="Nothing is covered yet">
              Accounts, repositories, registries and clusters appear here once they are scanned.
            </Empty>
          )
        }
      </Loaded>
    </ScansFrame>
  );
}
