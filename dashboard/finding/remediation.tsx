import { Wrench } from 'lucide-react';
import type { ReactElement } from 'react';
import { at } from '../data/client.js';
import { useRead } from '../data/queries.js';
import type { FindingDetail, FixSummary, Page, Ticket } from '../data/types.js';
import { StatusBadge } from '../ui/badges.js';
import { Code } from '../ui/code.js';
import { Facts, Section } from '../ui/layout.js';
import { OutsideLink, WorkflowLink } from '../ui/links.js';
import { Table, type Columns } from '../ui/table.js';
import { FIX_COLUMNS } from '../work/fix-columns.js';
import { usePreviewFix } from './preview-fix.js';
import { isQueued, TicketButton } from './ticket.js';

const TICKET_COLUMNS: Columns<Ticket> = {
  Ticket: ({ url, key, error }) => (url ? <OutsideLink href={url}>{key ?? url}</OutsideLink> : (error ?? '–')),
  Tracker: ({ connection }) => connection,
  Status: ({ status }) => <StatusBadge status={status} />,
  Actions: ({ workflow_id }) => <WorkflowLink id={workflow_id} />,
};

export function RemedyButtons({ finding }: { finding: FindingDetail }): ReactElement {
  const preview = usePreviewFix();
  return (
    <>
      {finding.remediation.auto_fix_available && (
        <button aria-busy={preview.isPending} onClick={() => preview.mutate([finding.id])}>
          <Wrench />
          Preview a fix
        </button>
      )}
      <TicketButton finding={finding} />
    </>
  );
}

export function Remediation({ finding }: { finding: FindingDetail }): ReactElement {
  const { text, fixed_version, links, auto_fix_obstacle: obstacle } = finding.remediation;
  const fixes = useRead<Page<FixSummary>>('/fixes', { finding: finding.id }).data?.items ?? [];
  const tickets =
    useRead<Page<Ticket>>(at`/findings/${finding.id}/tickets`, undefined, { pollWhile: isQueued }).data?.items ?? [];
  return (
    <>
      <p className={text ? 'prose' : 'muted'}>{text ?? 'The report gives no advice.'}</p>
      <Facts
        facts={{
          'Affected versions': finding.package?.versions?.join(', '),
          'Fixed in': fixed_version,
          References: links.length > 0 && (
            <ul>
              {links.map((link, index) => (
                <li key={index}>
                  <OutsideLink href={link} />
                </li>
              ))}
            </ul>
          ),
          'Automatic fix': obstacle ?? 'Available. A preview changes nothing in the repository.',
        }}
      />
      {finding.suggested_fix.map(({ file, start_line, after }, index) => (
        <Code key={index} title={`Suggested for ${file}${start_line ? `:${start_line}` : ''}`} text={after} />
      ))}
      {fixes.length > 0 && (
        <Section title="Fix attempts">
          <Table label="Fix attempts" columns={FIX_COLUMNS} rows={fixes} />
        </Section>
      )}
      {tickets.length > 0 && (
        <Section title="Tickets">
          <Table label="Tickets" columns={TICKET_COLUMNS} rows={tickets} />
        </Section>
      )}
    </>
  );
}
