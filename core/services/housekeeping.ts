import type { Context } from './context.js';
import { expireAcceptances } from './findings/expire.js';
import { deleteOrphanedChunks, resumeScans } from './scans/recovery.js';
import { allOrganisations } from './tenancy/organisations.js';

const CHORES = [expireAcceptances, resumeScans, deleteOrphanedChunks];

/** Does from MongoDB alone whatever is overdue, so that nothing depends on one workflow staying alive. */
export async function keepHouse(context: Context): Promise<void> {
  const failures: unknown[] = [];
  for (const org of await allOrganisations(context)) {
    // One organisation's trouble must not hold up the others.
    for (const chore of CHORES) await chore(context, org).catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}
