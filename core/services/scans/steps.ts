import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { decodedSource } from '../../formats/reading/source.js';
import { IMPORTERS, refuseEmptyReport } from '../../formats/registry.js';
import { demand, type Actor } from '../../rules/access.js';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import type { ScanRecord } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import { transaction } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { demandScanEvidence } from '../evidence/upload.js';
import { commit } from '../outbox.js';
import { endScan } from './finish.js';
import { enqueue } from './queue.js';
import { getScan, loadScan } from './read.js';
import { Remarks } from './remarks.js';
import { admitScan, createScan, ScanOptions, storePart, uploadOf } from './upload.js';
import { scanView, type ScanView } from './view.js';

export const OpenScan = ScanOptions.omit({ format: true, filename: true });
export const Completion = z.strictObject({
  partial: z.boolean().default(false).describe('The agent did not get through everything'),
});
export const StepResult = z.object({
  findings: z.int(),
  retests: z.int(),
  skipped: z.array(z.object({ at: z.string(), reason: z.string() })),
  notes: z.array(z.string()).describe('What it does not understand in findings that it keeps'),
});
type StepResult = z.infer<typeof StepResult>;

export async function openScan(
  context: Context,
  actor: Actor,
  input: z.infer<typeof OpenScan>,
  idempotencyKey?: string,
): Promise<ScanView> {
  const options = { ...input, format: 'fixpoint' as const };
  await admitScan(context, actor, options);
  return scanView(await createScan(context, actor, { id: newId(), options, idempotencyKey }));
}

/** Read at once, so that the agent learns of a bad record while it can still send a better one. */
async function previewStep(step: Buffer): Promise<{ result: StepResult; evidence: string[] }> {
  if (step.length === 0) refuseEmptyReport('fixpoint');
  const result: Omit<StepResult, 'notes'> = { findings: 0, retests: 0, skipped: [] };
  const remarks = new Remarks();
  const evidence: string[] = [];
  for await (const items of IMPORTERS.fixpoint.read(() => Readable.from([step.toString()]))) {
    for (const item of items) {
      if (item.type === 'record') {
        result.findings += 1;
        evidence.push(...item.findings.flatMap((finding) => finding.evidence ?? []));
      }
      if (item.type === 'remark') remarks.add(item);
      if (item.type === 'verdict') result.retests += 1;
      if (item.type === 'skipped' && result.skipped.length < LIMITS.listedSkips)
        result.skipped.push({ at: item.at, reason: item.reason });
    }
  }
  return { result: { ...result, notes: remarks.notes }, evidence };
}

export async function addStep(
  context: Context,
  actor: Actor,
  id: string,
  body: AsyncIterable<Buffer>,
): Promise<StepResult> {
  demand(actor, 'change');
  const { org } = await loadScan(context, actor, id);
  const step = await buffer(decodedSource(() => body, LIMITS.stepBytes)());
  const { result, evidence } = await previewStep(step);
  await demandScanEvidence(context, { org, scan: id }, evidence);
  await transaction(context.store, async (session) => {
    const update = { $inc: { steps: 1, bytes: step.length }, $set: { touched_at: new Date() } };
    const before = await context.store.scans
      .findOneAndUpdate({ org, _id: id, phase: 'collecting' }, update, { session })
      .lean();
    if (before?.steps === undefined)
      throw new Refusal('conflict', 'The scan is not open, so it takes no more findings.');
    if (before.steps >= LIMITS.stepsPerScan || before.bytes + step.length > LIMITS.reportBytes) {
      throw new Refusal(
        'too_large',
        `A scan takes at most ${LIMITS.stepsPerScan} steps and ${describeBytes(LIMITS.reportBytes)}.`,
      );
    }
    await storePart(uploadOf(context, { org, scan: id }), before.steps, [step], session);
  });
  return result;
}

/** Queues an open scan. Doing so twice is harmless. */
export async function closeCollection(
  context: Context,
  actor: Actor,
  { org, _id }: ScanRecord,
  change: Partial<ScanRecord>,
): Promise<void> {
  await commit(context, async (session) => {
    // An agent that did not get through everything takes back its word that the scan is complete.
    const open = await context.store.scans
      .findOneAndUpdate(
        { org, _id, phase: 'collecting' },
        { ...change, ...(change.partial && { complete: false }) },
        { session },
      )
      .lean();
    if (!open) return;
    await enqueue(context, actor.org, open, session);
    await audit(context, actor, { action: 'scan.submitted', subjects: [_id], details: { steps: open.steps } }, session);
  });
}

export async function completeScan(
  context: Context,
  actor: Actor,
  id: string,
  { partial }: z.infer<typeof Completion>,
): Promise<ScanView> {
  demand(actor, 'change');
  const scan = await loadScan(context, actor, id);
  await closeCollection(context, actor, scan, { partial: partial || scan.partial });
  return getScan(context, actor, id);
}

export async function cancelScan(context: Context, actor: Actor, id: string): Promise<ScanView> {
  demand(actor, 'change');
  const { org } = await loadScan(context, actor, id);
  if (!(await endScan(context, { org, scan: id }, { error: `Cancelled by ${actor.name}.`, by: actor }))) {
    throw new Refusal('conflict', 'The scan has ended or is already changing findings, so it cannot be cancelled.');
  }
  return getScan(context, actor, id);
}
