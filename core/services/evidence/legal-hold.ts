import { z } from 'zod';
import { demand, refOf, type Actor } from '../../rules/access.js';
import { Note } from '../../rules/input.js';
import type { EvidenceRecord } from '../../store/models/evidence.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { transaction } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { loadFinding } from '../findings/read.js';
import { publish, writeContent } from './content.js';
import { reportedEvidence } from './reported.js';

export const LegalHold = z.strictObject({ reason: Note.min(1) });

/** The next scan would replace what the last one reported, so a hold keeps copies. */
async function copyReported(context: Context, finding: FindingRecord): Promise<EvidenceRecord[]> {
  const copies: EvidenceRecord[] = [];
  for (const { record, content } of reportedEvidence(context, finding)) {
    const { org, findings, kind, by, name = '', created_at, sha256, media_type, excerpt } = record;
    if (await context.store.evidence.exists({ org, findings: finding._id, state: 'stored', sha256 })) continue;
    const copy = { org, findings, kind, by, name: `${name}, kept by a legal hold`, created_at };
    copies.push(await writeContent(context, copy, (write) => write(content).then(() => ({ media_type, excerpt }))));
  }
  return copies;
}

/** Places a hold or, with no reason, lifts it. */
export async function setLegalHold(context: Context, actor: Actor, id: string, reason?: string): Promise<void> {
  demand(actor, 'administer');
  const finding = await loadFinding(context, actor, id);
  if (reason === undefined && !finding.legal_hold) return;
  const copies = reason === undefined ? [] : await copyReported(context, finding);
  await transaction(context.store, async (session) => {
    const changes = new ChangeSet(context, finding.org, refOf(actor));
    changes.set(id, { legal_hold: reason === undefined ? null : { reason, by: refOf(actor), at: new Date() } });
    changes.record(id, { type: 'legal_hold', to: reason === undefined ? 'lifted' : 'placed', note: reason });
    await changes.write(session);
    await context.store.evidence.updateMany(
      { org: finding.org, findings: id, state: 'stored' },
      { $inc: { revision: 1 } },
      { session },
    );
    for (const copy of copies) await publish(context, copy, session);
    const action = reason === undefined ? 'finding.hold_lifted' : 'finding.hold_placed';
    await audit(context, actor, { action, subjects: [id], details: { reason } }, session);
  });
}
