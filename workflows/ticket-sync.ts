import { CHANGED_SIGNAL, type ConnectionRef } from '../core/common/workflows.js';
import { continueAsNewIfLong } from './support/history.js';
import { Signals, timeUntil } from './support/signals.js';
import { showStatus } from './support/status.js';
import { OUTBOUND, steps } from './support/steps.js';

const { findChangedTickets, syncTickets } = steps(OUTBOUND, {
  findChangedTickets: 'List the tickets that have changed, or whose findings have',
  syncTickets: 'Bring a batch of tickets and their findings in step',
});

/** Follows all the tickets of one connection, for as long as it has any. Both directions take turns here, so neither echoes the other. */
export async function ticketSyncWorkflow(ref: ConnectionRef): Promise<{ outcome: 'stopped' }> {
  const changes = new Signals([CHANGED_SIGNAL]);
  for (;;) {
    changes.take();
    showStatus('following', 'tracker');
    let sync = await findChangedTickets(ref);
    while (sync.due > 0) {
      sync = await syncTickets(ref);
      if (sync.due > 0) await continueAsNewIfLong(ref);
    }
    if (sync.status !== 'stopped') {
      showStatus(sync.status, 'change', sync.next_at);
      await changes.wait(timeUntil(sync.next_at), 'Until the next look at the tracker');
    } else if (!changes.take()) {
      showStatus('stopped');
      return { outcome: 'stopped' };
    }
    await continueAsNewIfLong(ref);
  }
}
