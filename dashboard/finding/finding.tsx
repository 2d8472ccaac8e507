import type { ReactElement, ReactNode } from 'react';
import { Link } from 'react-router';
import type { Product } from '../../core/rules/vocabulary.js';
import { useMay } from '../app/session.js';
import { at } from '../data/client.js';
import { useRead, useRefreshAfter } from '../data/queries.js';
import type { FindingDetail } from '../data/types.js';
import { SeverityBadge, StatusBadge } from '../ui/badges.js';
import { Loaded, Notice } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { Time } from '../ui/time.js';
import { words } from '../ui/words.js';
import { Activity } from './activity.js';
import { EvidenceTab } from './evidence.js';
import { Marks, placeOf } from './marks.js';
import { Proof } from './proof.js';
import { Remediation, RemedyButtons } from './remediation.js';
import { Reproduce } from './reproduce.js';
import { isRetesting, LastRetest, RetestButton } from './retest.js';
import { Summary } from './summary.js';
import { TriageButtons, useTriage } from './triage.js';

const TABS = { Summary, Reproduce, Evidence: EvidenceTab, Remediation, History: Activity };

interface FindingProps {
  id: string;
  heading: (title: string, product: Product) => ReactNode;
  onTriaged?: () => void;
}

function Standing({ finding }: { finding: FindingDetail }): ReactNode {
  const { state, status, justification, expires_at } = finding;
  if (state !== 'MUTED' && state !== 'ACCEPTED') return null;
  return (
    <Notice>
      <strong>{words(status)}</strong>
      {expires_at && (
        <>
          {' '}
          until <Time at={expires_at} exact /> (<Link to="/reviews">reviews</Link>)
        </>
      )}
      {justification && <p className="prose">{justification}</p>}
    </Notice>
  );
}

function Whole({ finding, heading, onTriaged }: { finding: FindingDetail } & Omit<FindingProps, 'id'>): ReactElement {
  const mayChange = useMay('change');
  const triage = useTriage(onTriaged);
  useRefreshAfter(isRetesting(finding));
  return (
    <article className="finding stack">
      <header className="stack tight">
        {heading(finding.title, finding.product)}
        <code className="place">{placeOf(finding)}</code>
        <div className="inline">
          <SeverityBadge severity={finding.severity} />
          <StatusBadge status={finding.status} />
          <Marks finding={finding} />
        </div>
      </header>
      {mayChange && (
        <div className="actions">
          <TriageButtons triage={triage} ids={[finding.id]} state={finding.state}>
            {finding.request && <RetestButton finding={finding} />}
            <RemedyButtons finding={finding} />
          </TriageButtons>
        </div>
      )}
      <Standing finding={finding} />
      <Proof finding={finding} />
      {finding.suspected_injection && (
        <Notice tone="warning">Some of this text tries to instruct an AI assistant. Do not paste it into one.</Notice>
      )}
      {finding.last_retest && finding.last_retest.id !== finding.closure?.id && (
        <LastRetest retest={finding.last_retest} />
      )}
      <Tabs
        label="Parts of the finding"
        tabs={Object.entries(TABS).map(([name, Panel]) => [name, <Panel key={finding.id} finding={finding} />])}
      />
      {triage.dialog}
    </article>
  );
}

/** Going from one finding to the next keeps the chosen tab. */
export function Finding({ id, ...props }: FindingProps): ReactElement {
  const query = useRead<FindingDetail>(at`/findings/${id}`, undefined, { keep: true, pollWhile: isRetesting });
  return (
    // While the last finding still shows, its buttons must not be taken for the next one's.
    <div inert={query.isPlaceholderData}>
      <Loaded query={query}>{(finding) => <Whole finding={finding} {...props} />}</Loaded>
    </div>
  );
}
