import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { AppError } from '../common/errors.js';
import { anyCaseEnum, DateTimeInput, Flag, Name } from '../common/input.js';
import { requirePermission, requireProduct, toActorRef, type Actor } from '../common/permissions.js';
import { oneLine, truncate } from '../common/text.js';
import { CLOCK_SKEW_MS, isAfter } from '../common/time.js';
import { PRODUCTS } from '../common/vocabulary.js';
import type { ScanRef } from '../common/workflows.js';
import { ensureConfig, ensureTargets, placeOfUpload } from '../findings/index.js';
import { isTrackedBranch } from '../findings/rules/branch.js';
import { FORMATS, rejectEmptyReport } from '../formats/registry.js';
import { SheetOptions, sheetOptionsOf } from '../formats/spreadsheet/options.js';
import { audit } from '../platform/audit.js';
import type { Context } from '../platform/context.js';
import { commit, workflowId } from '../platform/outbox.js';
import { newId } from '../platform/schema.js';
import { isDuplicateKey, type Session } from '../platform/store.js';
import { maskSecrets } from '../redaction/secrets.js';
import { ChunkStream } from './chunks.js';
import { announceComparison } from './events.js';
import { ZERO_COUNTS, type ScanRecord } from './models.js';
import { archivedConfigError, enqueueScan } from './queue.js';
import { scanView, type ScanView } from './view.js';

const CHUNK_BYTES = 1024 * 1024;

export const ScanOptions = z.strictObject({
  config: Name.describe('Created on first use'),
  application: Name.optional().describe('The application that the config joins, if it is part of none yet'),
  format: anyCaseEnum(FORMATS).optional().describe('Detected when absent'),
  product: anyCaseEnum(PRODUCTS).optional().describe("Overrides the format's own product"),
  target: Name.optional().describe(
    "A target's name or origin. The scan touches only findings uploaded with the same target",
  ),
  partial: Flag.default(false).describe('The scan did not cover everything, so it closes nothing by absence'),
  complete: Flag.optional().describe(
    'Your word that the scan covered all that this tool reported before in this config and target',
  ),
  filename: z.string().max(1000).optional().describe("The report's name, to show with the scan"),
  ref: Name.optional().describe("A scan of another ref than the config's branch is only compared"),
  commit: Name.optional(),
  scanned_at: DateTimeInput.optional().describe('When the tool ran. By default, now'),
  ...SheetOptions.shape,
});
export type ScanOptions = z.infer<typeof ScanOptions>;

export function uploadStreamOf(context: Context, ref: ScanRef): ChunkStream {
  return new ChunkStream(context, { org: ref.org, scan: ref.scan, stream: 'upload' });
}

/** Opens a part of a scan's upload, as often as it is called. */
export type UploadReader = () => AsyncIterable<Buffer>;

/** One for each part. An upload of a single piece is fetched only once. */
export function uploadReadersOf(context: Context, { org, _id, bytes, steps = 1 }: ScanRecord): UploadReader[] {
  const upload = uploadStreamOf(context, { org, scan: _id });
  return Array.from({ length: steps }, (_, part): UploadReader => {
    if (bytes > CHUNK_BYTES) return () => upload.read(part);
    let whole: Promise<Buffer> | undefined;
    return async function* () {
      yield await (whole ??= buffer(upload.read(part)));
    };
  });
}

/** Stores a body as one part of a scan's upload. */
export async function storeUploadPart(
  upload: ChunkStream,
  part: number,
  body: AsyncIterable<Buffer> | Iterable<Buffer>,
  session?: Session,
): Promise<{ bytes: number; sha256: string }> {
  const hash = createHash('sha256');
  let held: Buffer[] = [];
  let [bytes, stored, position] = [0, 0, 0];
  const flush = async (): Promise<void> => {
    const whole = Buffer.concat(held);
    const pieces = Array.from({ length: Math.ceil(whole.length / CHUNK_BYTES) }, (_, index) => ({
      part,
      position: position++,
      bytes: whole.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
    }));
    [held, stored] = [[], bytes];
    await upload.write(pieces, session);
  };
  for await (const chunk of body) {
    hash.update(chunk);
    held.push(chunk);
    bytes += chunk.length;
    if (bytes - stored >= 4 * CHUNK_BYTES) await flush();
  }
  await flush();
  return { bytes, sha256: hash.digest('hex') };
}

export function validateScanTime(field: string, time: Date | undefined): void {
  if (isAfter(time, new Date(Date.now() + CLOCK_SKEW_MS)))
    throw new AppError('invalid', `${field}: must not be in the future`);
}

/** Refuses what can be refused before the body is read. */
export async function validateScanRequest(context: Context, actor: Actor, options: ScanOptions): Promise<void> {
  requirePermission(actor, 'change');
  if (options.product) requireProduct(actor, options.product);
  if (options.complete && options.partial) throw new AppError('invalid', 'complete: cannot be combined with partial');
  validateScanTime('scanned_at', options.scanned_at);
  if ((await placeOfUpload(context, actor, options)).config?.archived) throw archivedConfigError(options.config);
}

async function newScan(context: Context, actor: Actor, id: string, options: ScanOptions): Promise<ScanRecord> {
  const org = actor.org.id;
  const config = await ensureConfig(context, actor, options);
  const [target] = (await ensureTargets(context, org, options.target ? [options.target] : [])).values();
  // Until the report is read, the config's last scan is the best guess. It lets a failure show under its product.
  const previous = await context.store.scans
    .findOne({ org, config: config._id }, { products: 1 })
    .sort({ created_at: -1 })
    .lean();
  const now = new Date();
  const { format, product, partial, ref, scanned_at = now } = options;
  return {
    _id: id,
    org,
    config: config._id,
    config_name: config.name,
    status: 'running',
    phase: 'collecting',
    workflow_id: workflowId('scan', actor.org, id, config.name),
    by: toActorRef(actor),
    // Only a spreadsheet has columns to name, so naming them says what it is.
    format: format ?? (options.columns ? 'generic' : undefined),
    sheet_options: sheetOptionsOf(options),
    product,
    products: product ? [product] : (previous?.products ?? []),
    target,
    partial,
    complete: options.complete,
    filename: truncate(oneLine(maskSecrets(options.filename ?? '')), 255) || undefined,
    ref,
    commit: options.commit,
    compare_only: !isTrackedBranch(ref, config.branch),
    bytes: 0,
    progress: { done: 0, total: 0 },
    counts: ZERO_COUNTS,
    skipped: [],
    notes: [],
    scanned_at: isAfter(scanned_at, now) ? now : scanned_at,
    created_at: now,
    touched_at: now,
  };
}

interface NewScanInput {
  id: string;
  options: ScanOptions;
  idempotencyKey?: string;
  notes?: string[];
  closesNothing?: boolean;
  /** Absent for a step-by-step scan, which stays open. */
  upload?: { bytes: number; sha256: string };
}

/** Stores the scan, or returns the earlier one that has the same idempotency key. */
export async function createScan(
  context: Context,
  actor: Actor,
  { id, options, idempotencyKey: key, upload, notes = [], closesNothing }: NewScanInput,
): Promise<ScanRecord> {
  const { store, vault } = context;
  const request = vault.digest(actor.org.id, JSON.stringify([{ ...options, filename: undefined }, upload]));
  const scan: ScanRecord = {
    ...(await newScan(context, actor, id, options)),
    ...(upload ? { bytes: upload.bytes } : { steps: 0 }),
    notes,
    closes_nothing: closesNothing || undefined,
    idempotency: key ? { key, request } : undefined,
  };
  try {
    return await commit(context, async (session) => {
      await store.scans.create([scan], { session });
      const details = { ...options, bytes: upload?.bytes };
      await audit(
        context,
        actor,
        { action: upload ? 'scan.uploaded' : 'scan.opened', subjects: [id], details },
        session,
      );
      if (upload) return enqueueScan(context, actor.org, scan, session);
      await announceComparison(context, actor.org, scan, session);
      return scan;
    });
  } catch (error) {
    if (!key || !isDuplicateKey(error)) throw error;
    await store.chunks.deleteMany({ org: scan.org, scan: id });
    const earlier = await store.scans
      .findOne({ org: scan.org, config: scan.config, 'idempotency.key': key })
      .lean()
      .orFail();
    if (earlier.idempotency?.request === request) return earlier;
    throw new AppError('conflict', 'Idempotency-Key: was already used for another report or other parameters');
  }
}

type UploadPlan = Pick<NewScanInput, 'options' | 'idempotencyKey' | 'notes' | 'closesNothing'> & { actor: Actor };

async function storeAndQueue<Plan extends UploadPlan>(
  context: Context,
  org: string,
  body: AsyncIterable<Buffer>,
  makePlan: () => Plan | Promise<Plan>,
): Promise<{ scan: ScanView; plan: Plan }> {
  const ref = { org, scan: newId() };
  let upload, plan;
  try {
    upload = await storeUploadPart(uploadStreamOf(context, ref), 0, body);
    plan = await makePlan();
    if (upload.bytes === 0) rejectEmptyReport(plan.options.format);
  } catch (error) {
    await context.store.chunks.deleteMany(ref);
    throw error;
  }
  return { scan: scanView(await createScan(context, plan.actor, { ...plan, id: ref.scan, upload })), plan };
}

export async function uploadScan(
  context: Context,
  actor: Actor,
  options: ScanOptions,
  body: AsyncIterable<Buffer>,
  idempotencyKey?: string,
): Promise<ScanView> {
  await validateScanRequest(context, actor, options);
  return (await storeAndQueue(context, actor.org.id, body, () => ({ actor, options, idempotencyKey }))).scan;
}

/** For an upload whose options are known only once its body has been read. */
export async function uploadScanBeforeOptions<Plan extends UploadPlan>(
  context: Context,
  actor: Actor,
  body: AsyncIterable<Buffer>,
  makePlan: () => Promise<Plan>,
): Promise<{ scan: ScanView; plan: Plan }> {
  requirePermission(actor, 'change');
  return storeAndQueue(context, actor.org.id, body, async () => {
    const plan = await makePlan();
    await validateScanRequest(context, plan.actor, plan.options);
    return plan;
  });
}
