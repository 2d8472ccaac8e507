import { CHANGED_SIGNAL, type RuleRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { Signals, timeUntil } from './support/signals.js';
import { showStatus } from './support/status.js';
import { BULK, SMALL, steps } from './support/steps.js';

const { applyRuleToFew } = steps(SMALL, {
  applyRuleToFew: 'Bring the findings in line with the rule, if they are few',
});
const { applyRule } = steps(BULK, { applyRule: 'Bring the findings in line with the rule' });

/** Applies a triage rule to the stored findings, and takes its effects back at its expiry or deletion. Scans apply it to new ones. */
export async function ruleWorkflow(ref: RuleRef): Promise<{ outcome: string }> {
  const signals = new Signals([CHANGED_SIGNAL]);
  signals.take();
  for (;;) {
    const { status, expires_at } = (await applyRuleToFew(ref)) ?? (await applyRule(ref));
    const until = status === 'active' ? expires_at : undefined;
    showStatus(status, until && 'expiry', until);
    if (until) await signals.wait(timeUntil(until), 'Until the rule expires');
    else if (!signals.take()) return { outcome: status };
    await continueAsNewIfLong(ref);
  }
}
