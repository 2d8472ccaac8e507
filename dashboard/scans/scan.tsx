import type { ReactElement } from 'react';
import { Link, useParams } from 'react-router';
import { STATES } from '../../core/rules/vocabulary.js';
import { useMay } from '../app/session.js';
import { api, at } from '../data/client.js';
import { useRead } from '../data/queries.js';
import type { Addition, Scan } from '../data/types.js';
import { inboxPath } from '../inbox/address.js';
import { SeverityBadge } from '../ui/badges.js';
import { Confirm } from '../ui/dialog.js';
import { Facts, Screen, Section, Stat, TwoLines } from '../ui/layout.js';
import { WorkflowLink } from '../ui/links.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { PagedTable, Table, type Columns } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { number, PRODUCT_NAMES, words } from '../ui/words.js';
import { isUnderWay, ScanProgress } from './progress.js';

const SKIPPED: Columns<Scan['skipped'][number]> = {
  Where: (skip) => <code>{skip.at}</code>,
  Why: ({ reason }) => reason,
};
const ADDITIONS: Columns<Addition> = {
  Severity: ({ severity }) => <SeverityBadge severity={severity} />,
  Finding: ({ title, resource, line }) => <TwoLines main={title} detail={line ? `${resource}:${line}` : resource} />,
  Change: ({ change }) => words(change),
};

function Counts({ scan: { id, counts, compare_only } }: { scan: Scan }): ReactElement {
  const linked = (filter: string): string | undefined =>
    compare_only ? undefined : inboxPath({ [filter]: id, state: STATES.join().toLowerCase() });
  return (
    <div className="stats">
      <Stat label="Findings" value={number(counts.findings)} />
      <Stat label="New" value={number(counts.new)} to={linked('first_scan')} />
      <Stat
        label="Regressed"
        value={number(counts.regressed)}
        to={linked('regressed_in')}
        alarming={counts.regressed > 0}
      />
      <Stat label="Resolved" value={number(counts.resolved)} />
      <Stat label="Not failing" value={number(counts.not_failing)} />
      <Stat label="Skipped" value={number(counts.skipped)} alarming={counts.skipped > 0} />
    </div>
  );
}

function Details({ scan }: { scan: Scan }): ReactElement {
  const { id, config, status, phase, duration_ms } = scan;
  const cancel = useMay('change') && phase !== 'done' && phase !== 'applying' && (
    <Confirm verb="Stop" subject="this scan" act={() => api.post(at`/scans/${id}/cancel`)} done="The scan is stopped.">
      It ends as failed, and changes no finding.
    </Confirm>
  );
  const facts = {
    Status: <ScanProgress scan={scan} />,
    Config: <Link to={inboxPath({ config })}>{config}</Link>,
    Format: scan.format,
    Tools: scan.tools.join(', '),
    Products: scan.products.map((product) => PRODUCT_NAMES[product]).join(', '),
    Ref: scan.ref,
    Commit: scan.commit,
    Partial: scan.partial && 'Yes',
    Ran: <Time at={scan.scanned_at} exact />,
    'Uploaded by': scan.by.name,
    Took: duration_ms !== null && `${(duration_ms / 1000).toFixed(1)} s`,
    Temporal: <WorkflowLink id={scan.workflow_id} />,
  };
  return (
    <Screen title={`Scan of ${config}`} parent={{ name: 'Scans', to: '/scans' }} actions={cancel}>
      {scan.error && <Notice tone="error">{scan.error}</Notice>}
      {status === 'completed' && <Counts scan={scan} />}
      {scan.notes.map((note, index) => (
        <Notice key={index}>{note}</Notice>
      ))}
      <Section title="Details" boxed>
        <Facts facts={facts} />
      </Section>
      {scan.compare_only && status === 'completed' && (
        <Section title="What it would add">
          <PagedTable
            label="Additions"
            path={at`/scans/${id}/additions`}
            columns={ADDITIONS}
            empty={<Empty title="Nothing" />}
          />
        </Section>
      )}
      {scan.skipped.length > 0 && (
        <Section title="Skipped records">
          <Table label="Skipped records" columns={SKIPPED} rows={scan.skipped} />
        </Section>
      )}
    </Screen>
  );
}

export default function ScanPage(): ReactElement {
  const { id = '' } = useParams();
  const query = useRead<Scan>(at`/scans/${id}`, undefined, { pollWhile: isUnderWay });
  return <Loaded query={query}>{(scan) => <Details scan={scan} />}</Loaded>;
}
