import { z } from 'zod';
import { demand, refOf, type Actor } from '../../rules/access.js';
import { maskFor } from '../../rules/concealment.js';
import { EVIDENCE_KINDS } from '../../rules/evidence.js';
import { anyCase } from '../../rules/input.js';
import { LIMITS } from '../../rules/limits.js';
import { redactPersonalData } from '../../rules/personal-data.js';
import { Refusal } from '../../rules/refusal.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut, oneLine, unique } from '../../rules/text.js';
import type { ScanRef } from '../../rules/workflow-inputs.js';
import type { EvidenceRecord } from '../../store/models/evidence.js';
import type { ScanRecord } from '../../store/models/scans.js';
import { native, transaction, type Session } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { loadFinding } from '../findings/read.js';
import { loadScan } from '../scans/read.js';
import { publish, READERS, writeContent } from './content.js';
import { recordedExchange } from './reported.js';
import { evidenceView, type EvidenceView } from './view.js';

export const EvidenceUpload = z.strictObject({
  kind: anyCase(EVIDENCE_KINDS),
  name: z.string().max(200).optional().describe('A caption or a file name'),
});
type EvidenceUpload = z.infer<typeof EvidenceUpload>;

async function upload(
  context: Context,
  actor: Actor,
  place: Pick<EvidenceRecord, 'findings' | 'scan'>,
  { kind, name }: EvidenceUpload,
  body: AsyncIterable<Buffer>,
  mask: (text: string) => string,
): Promise<EvidenceRecord> {
  const planned = {
    ...place,
    org: actor.org.id,
    kind,
    by: refOf(actor),
    name: name && redactPersonalData(mask(oneLine(name))),
  };
  const evidence = await writeContent(context, planned, (write) => READERS[kind](body, write, mask));
  await transaction(context.store, async (session) => {
    await publish(context, evidence, session);
    const subjects = [evidence._id, ...place.findings, ...(place.scan ? [place.scan] : [])];
    await audit(
      context,
      actor,
      { action: 'evidence.uploaded', subjects, details: { kind, size: evidence.size } },
      session,
    );
  });
  return evidence;
}

export async function addFindingEvidence(
  context: Context,
  actor: Actor,
  id: string,
  input: EvidenceUpload,
  body: AsyncIterable<Buffer>,
): Promise<EvidenceView> {
  demand(actor, 'change');
  const finding = await loadFinding(context, actor, id);
  const uploads = { org: finding.org, findings: id, state: 'stored' as const, 'by.kind': { $ne: 'retest' as const } };
  if ((await context.store.evidence.countDocuments(uploads)) >= LIMITS.evidencePerFinding) {
    throw new Refusal('conflict', `A finding holds at most ${LIMITS.evidencePerFinding} uploads.`);
  }
  const mask = maskFor({ ...finding.details, ...recordedExchange(context, finding) });
  return evidenceView(actor.org, await upload(context, actor, { findings: [id] }, input, body, mask), finding);
}

/** For a finding that has no id yet. It claims the evidence with `evidence_ids` in a later step. */
export async function addScanEvidence(
  context: Context,
  actor: Actor,
  id: string,
  input: EvidenceUpload,
  body: AsyncIterable<Buffer>,
): Promise<EvidenceView> {
  demand(actor, 'change');
  if ((await loadScan(context, actor, id)).phase !== 'collecting')
    throw new Refusal('conflict', 'The scan is not open, so it takes no evidence.');
  return evidenceView(actor.org, await upload(context, actor, { findings: [], scan: id }, input, body, maskSecrets));
}

export async function demandScanEvidence({ store }: Context, { org, scan }: ScanRef, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const known = new Set(
    await store.evidence.distinct('_id', { org, scan, _id: { $in: ids }, state: { $ne: 'uploading' } }),
  );
  const unknown = ids.filter((id) => !known.has(id));
  if (unknown.length > 0)
    throw new Refusal('invalid', `evidence_ids: not uploaded to this scan: ${cut(unknown.join(', '), 300)}`);
}

export interface Attachment {
  finding: string;
  evidence: string[];
  /** Only now is it known which values are the finding's credentials. */
  mask: (text: string) => string;
}

export async function attachEvidence(
  { store }: Context,
  { org, _id: scan }: ScanRecord,
  attachments: Attachment[],
  session: Session,
): Promise<void> {
  if (attachments.length === 0) return;
  const named = { org, scan, state: 'stored' as const, _id: { $in: attachments.flatMap(({ evidence }) => evidence) } };
  const uploads = new Map(
    (await store.evidence.find(named, null, { session }).lean()).map((upload) => [upload._id, upload]),
  );
  for (const { finding, evidence, mask } of attachments) {
    for (const upload of evidence.flatMap((id) => uploads.get(id) ?? [])) {
      upload.findings = unique([...upload.findings, finding]);
      upload.excerpt &&= mask(upload.excerpt);
    }
  }
  const updates = [...uploads.values()].map(({ _id, findings, excerpt }) => ({
    updateOne: { filter: { org, _id }, update: { $set: { findings, excerpt } } },
  }));
  if (updates.length > 0) await native(store.evidence).bulkWrite(updates, { session });
}
