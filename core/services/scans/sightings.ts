import { reservedForApprovers } from '../../rules/access.js';
import { couldCarryDecision } from '../../rules/identity/renames.js';
import { withEvents } from '../../rules/occurrences.js';
import { lastSeen, type Seen, type Sighting } from '../../rules/proof/sighting.js';
import { spotOf } from '../../rules/proof/spot.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut } from '../../rules/text.js';
import { isAfter } from '../../rules/time.js';
import { severityAt, type Severity } from '../../rules/vocabulary.js';
import type { KnownFinding } from './known.js';
import type { ScanRun } from './run.js';
import type { StagedFinding } from './staging.js';

/** What the scan says of a finding that its report names. */
export function sightingOf(run: ScanRun, staged: StagedFinding, known?: KnownFinding): Sighting {
  const { suppression, events, set_aside, gone } = staged.extras;
  if (gone !== undefined) return { word: 'gone', reason: cut(maskSecrets(gone), 500) };
  const scope = run.scopeOf(staged);
  const seen: Seen = { word: set_aside ? 'set_aside' : 'reported', signature: staged.signature };
  const isReserved = (severity: Severity): boolean => reservedForApprovers(run.org, severity);
  if (isReserved(staged.signature.severity)) seen.is_reserved = true;
  // Intake has checked the reported severity, but a person may have raised this one.
  const isRaised = known !== undefined && !known.suppressed && isReserved(severityAt(known.rank));
  if (suppression !== undefined && !isRaised) seen.suppression = maskSecrets(suppression);
  if (known?.decided && known.key !== staged.key) seen.renamed_from = known.key;
  if (known?.decided === false && known.digest !== staged.digest && !couldCarryDecision(staged, known))
    seen.may_be_another = true;
  if (events) {
    const added = withEvents(known?.occurrences, events).count - (known?.occurrences?.count ?? 0);
    seen.events = { ...withEvents(undefined, events), added };
  }
  if (!isAfter(scope.seen_at, run.scan.scanned_at)) return seen;
  // If the later scan reported it too, the finding's own dates say so.
  const wasReported = known && isAfter(lastSeen(known, scope), run.scan.scanned_at);
  const spot = (): KnownFinding['spot'] => spotOf(staged.body.identity, staged.body.details);
  return { ...seen, late: true, overtaken_by: wasReported ? undefined : run.overtaker(scope, spot) };
}

export function isSameSighting({ sighting: { from, ...before } }: KnownFinding, now: Sighting): boolean {
  return !('may_be_another' in now) && JSON.stringify(before) === JSON.stringify(now);
}
