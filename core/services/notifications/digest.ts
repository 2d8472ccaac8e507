import { systemActor, type Organisation } from '../../rules/access.js';
import { plural } from '../../rules/text.js';
import type { Context } from '../context.js';
import { findingTotals } from '../findings/counts.js';
import { findingQuery } from '../findings/filter.js';
import { commit } from '../outbox.js';
import { findingsFor, notify, outdate } from './notify.js';

const TOPIC = 'sla';

/** Tells an organisation what is overdue, if anything is. A repeat with the same `run` tells nothing. */
export async function sendDigest(context: Context, org: Organisation, run: string): Promise<void> {
  const actor = systemActor(org, 'fixpoint');
  const about = await findingsFor(context, org, await findingQuery(context, actor, { overdue: true }));
  if (about.count === 0) return;
  const { by_severity } = await findingTotals(context, actor, { overdue: true });
  const _id = context.vault.digest(org.id, `digest ${run}`).slice(0, 24);
  const news = {
    _id,
    event: 'sla.digest' as const,
    topic: TOPIC,
    title: `Overdue: ${plural(about.count, 'finding')}`,
    path: '/findings?overdue=true',
  };
  await commit(context, async (session) => {
    if (await context.store.notifications.exists({ org: org.id, _id }).session(session)) return;
    await outdate(context, org.id, TOPIC, session);
    await notify(context, org, { ...news, ...about, details: { by_severity } }, session);
  });
}
