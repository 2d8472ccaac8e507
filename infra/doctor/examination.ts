import { messageOf } from '../../core/rules/refusal.js';
import { maskSecrets } from '../../core/rules/secrets.js';
import { within } from '../deadline.js';

const CHECK_WITHIN_MS = 10_000;

export interface Diagnosis {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
}

/** What is well, or what to look into. A check fails by throwing. */
export type Verdict = string | { warn: string };

export class Examination {
  readonly diagnoses: Diagnosis[] = [];

  /** Returns whether the checks that depend on this one can run. */
  async check(check: string, examine: () => Verdict | Promise<Verdict>): Promise<boolean> {
    const [status, detail] = await within(CHECK_WITHIN_MS, Promise.resolve().then(examine)).then(
      (verdict) => (typeof verdict === 'string' ? (['ok', verdict] as const) : (['warn', verdict.warn] as const)),
      (error: unknown) => ['fail', maskSecrets(messageOf(error))] as const,
    );
    this.diagnoses.push({ check, status, detail });
    return status !== 'fail';
  }
}
