import { fileOf, rulesOf } from '../../rules/identity/identity.js';
import { isAfter } from '../../rules/time.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { lastSeen } from '../findings/last-seen.js';
import type { KnownFinding, ScanRun } from './matching.js';
import { coverageTest } from './tally.js';

/** Whether a scan that ran after this one has already spoken about the finding. */
export function isSuperseded({ scan, scopes }: ScanRun, finding: KnownFinding): boolean {
  const scope = scopes.get(finding.scope);
  const moments = [lastSeen(finding, scope), finding.gone_at, scope?.complete_at];
  return moments.some((moment) => isAfter(moment, scan.scanned_at));
}

/** Those of the findings missing from the report whose absence shows that they are gone. */
export async function provedAbsent(
  context: Context,
  run: ScanRun,
  missing: KnownFinding[],
  session?: Session,
): Promise<KnownFinding[]> {
  const { scan, report } = run;
  const candidates = report.closes
    ? missing.filter((finding) => finding.standing.status !== 'fixed' && !isSuperseded(run, finding))
    : [];
  if (candidates.length === 0 || report.uncovered_rules.length + report.uncovered_files.length === 0) return candidates;
  const filter = { org: scan.org, _id: { $in: candidates.map(({ _id }) => _id) } };
  const records = await context.store.findings.find(filter, { identity: 1, 'details.rule_id': 1 }, { session }).lean();
  const isCovered = coverageTest(report);
  const covered = records.filter(({ identity: { inputs }, details }) =>
    isCovered([...rulesOf(inputs), details.rule_id ?? ''], fileOf(inputs)),
  );
  const ids = new Set(covered.map(({ _id }) => _id));
  return candidates.filter(({ _id }) => ids.has(_id));
}
