import { z } from 'zod';
import { MINUTE_MS } from './time.js';

export const FIX_STATUSES = [
  'queued',
  'preview_ready',
  'pr_created',
  'failed',
  'rejected',
  'expired',
  'stale',
] as const;
export type FixStatus = (typeof FIX_STATUSES)[number];

export const PULL_STATES = ['open', 'merged', 'closed'] as const;
export type PullState = (typeof PULL_STATES)[number];

export const DEFAULT_APPROVAL_DAYS = 7;
export const DEFAULT_APPROVAL_REMINDER_DAYS = [5, 1];

export const FixChange = z.object({
  kind: z.enum(['dependency', 'code']),
  file: z.string(),
  findings: z.array(z.string()),
  package: z.string().optional(),
  from: z.string().optional(),
  to: z.string().optional(),
  major: z.boolean().optional().describe('Whether the new version may break its users'),
});
export type FixChange = z.infer<typeof FixChange>;

/** A pull request is looked at often while it is new, and every quarter of an hour in the end. */
export function followPauseMs(ageMs: number): number {
  return Math.min(Math.max(ageMs / 10, 5000), 15 * MINUTE_MS);
}
