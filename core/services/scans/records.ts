import type { ActorRef } from '../../rules/access.js';
import { conceal, searchText } from '../../rules/concealment.js';
import type { FindingDetails } from '../../rules/finding.js';
import { IDENTITY_VERSION } from '../../rules/identity/identity.js';
import { rememberingMask } from '../../rules/secrets.js';
import { mapStrings, remembering, someString } from '../../rules/text.js';
import { maySpeak, speaksToAssistant } from '../../rules/untrusted.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { ScanRecord } from '../../store/models/scans.js';
import type { Context } from '../context.js';
import type { ScanRun } from './run.js';
import type { StagedFinding } from './staging.js';

export type ReportedFields = Pick<
  FindingRecord,
  'marks' | 'identity' | 'details' | 'recorded' | 'evidence_at' | 'search' | 'digest' | 'suspected_injection'
>;

/** What is done to every text of a batch. */
interface TextChecks {
  mask: (text: string) => string;
  speaksToAssistant: (text: string) => boolean;
}

export function textChecks(): TextChecks {
  const speaks = remembering(speaksToAssistant);
  return { mask: rememberingMask(), speaksToAssistant: (text) => maySpeak(text) && speaks(text) };
}

function holdsEvidence({ response, matched, exfiltrated }: FindingDetails): boolean {
  return Boolean(response?.body || response?.headers.length || matched || exfiltrated);
}

/** The part of a stored finding that comes from the report. */
export function reportedFields(
  { vault }: Context,
  { org, scanned_at }: ScanRecord,
  staged: StagedFinding,
  checks: TextChecks,
): ReportedFields {
  const { mask } = checks;
  const { details, identity } = staged.body;
  const { open, recorded } = conceal(details, mask);
  const isSuspect =
    someString(open, checks.speaksToAssistant) || checks.speaksToAssistant(staged.extras.suppression ?? '');
  const exchange = JSON.stringify(recorded);
  return {
    marks: staged.marks,
    identity: { version: IDENTITY_VERSION, inputs: mapStrings(identity, mask) },
    details: open,
    recorded: exchange === '{}' ? undefined : vault.seal(org, exchange),
    evidence_at: holdsEvidence(open) ? scanned_at : undefined,
    search: searchText(open),
    digest: staged.digest,
    suspected_injection: isSuspect || undefined,
  };
}

export function scanActor({ scan, report }: ScanRun): ActorRef {
  return { kind: 'scan', id: scan._id, name: report.tools.join(', ') };
}
