import type { IdentityInputs } from '../../rules/identity/identity.js';
import type { ReportedFinding } from '../importer.js';

const COMPARED = ['kind', 'rule', 'file', 'fingerprint', 'snippet', 'method', 'host', 'path', 'package', 'place'];

/** Gives a finding its identity of format version 1, unless that names it in the same way. */
export function withFormer(finding: ReportedFinding, formerly: IdentityInputs): ReportedFinding {
  const now: Record<string, unknown> = finding.identity;
  const then: Record<string, unknown> = formerly;
  finding.formerly = COMPARED.some((name) => now[name] !== then[name]) ? formerly : undefined;
  return finding;
}
