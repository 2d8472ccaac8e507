import { hash } from 'node:crypto';
import type { ScanRecord } from '../../store/models/scans.js';

/** Derived, so that scans find their scope without a look-up or a race to create it. */
export function scopeId({ org, config, target }: ScanRecord, tool: string): string {
  return hash('sha256', JSON.stringify([org, config, tool, target])).slice(0, 24);
}
