import { later } from '../../rules/time.js';
import type { FindingRecord, ScopeRecord } from '../../store/models/findings.js';

export function lastSeen(
  finding: Pick<FindingRecord, 'present' | 'last_seen'>,
  scope: Pick<ScopeRecord, 'seen_at'> | undefined,
): Date {
  return finding.present ? later(finding.last_seen, scope?.seen_at) : finding.last_seen;
}

/** `lastSeen` as a MongoDB expression, for sorting. */
export function lastSeenExpression(scopes: ScopeRecord[]): object {
  const position = { $indexOfArray: [scopes.map(({ _id }) => _id), '$scope'] };
  // An unknown scope has position -1, which picks the null at the end.
  const scopeTime = { $arrayElemAt: [[...scopes.map(({ seen_at }) => seen_at ?? null), null], position] };
  return { $cond: ['$present', { $max: ['$last_seen', scopeTime] }, '$last_seen'] };
}
