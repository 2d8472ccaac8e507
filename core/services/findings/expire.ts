import { refOf, systemActor, type Organisation } from '../../rules/access.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { ChangeSet } from './change-set.js';

const BATCH = 1000;

/** Reopens the accepted findings whose time is up. */
export async function expireAcceptances(context: Context, org: Organisation): Promise<void> {
  const actor = systemActor(org, 'fixpoint');
  for (let full = true; full;) {
    full = await commit(context, async (session) => {
      const now = new Date();
      const due = await context.store.findings
        .find(
          { org: org.id, 'standing.expires_at': { $lte: now } },
          { standing: 1, tags: 1 },
          { session, limit: BATCH },
        )
        .lean();
      if (due.length === 0) return false;
      const changes = new ChangeSet(context, org.id, refOf(actor));
      for (const finding of due) changes.move(finding, { type: 'clock', at: now });
      await changes.write(session);
      await audit(context, actor, { action: 'finding.acceptance_expired', subjects: changes.changedIds }, session);
      return due.length === BATCH;
    });
  }
}
