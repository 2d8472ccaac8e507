import { systemActor, type Organisation } from '../../rules/access.js';
import { unique } from '../../rules/text.js';
import { ago, DAY_MS, HOUR_MS } from '../../rules/time.js';
import type { Sweep } from '../../rules/workflow-inputs.js';
import type { EvidenceRecord } from '../../store/models/evidence.js';
import { native, transaction, type Session } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { sweepReportFiles } from '../reports/sweep.js';
import { UNFINISHED } from '../scans/queue.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { reportedEvidence, withoutEvidence } from './reported.js';

const BATCH = 200;
/** A batch of findings ends early at this size, since one may hold megabytes. */
const BATCH_BYTES = 16 * 1024 * 1024;
/** Longer than any request may take. */
const UPLOAD_ABANDONED_MS = 3 * HOUR_MS;

interface Sweepable {
  cutoff: Date;
  held: string[];
  files: object;
  findings: object;
  orphans: object;
}

/** The filters for all that a sweep would remove now. The preview uses them too. */
export async function sweepable(
  { store }: Context,
  { id: org, retention_days }: Organisation,
  session?: Session,
): Promise<Sweepable> {
  const cutoff = ago(retention_days * DAY_MS);
  const held = await store.findings.distinct('_id', { org, 'legal_hold.at': { $exists: true } }, { session });
  const openScans = await store.scans.distinct('_id', { org, status: UNFINISHED }, { session });
  const unclaimed = { state: 'stored', findings: { $size: 0 }, scan: { $nin: openScans } };
  return {
    cutoff,
    held,
    files: { org, state: 'stored', created_at: { $lt: cutoff }, findings: { $nin: held, $ne: [] } },
    findings: { org, evidence_at: { $lt: cutoff }, legal_hold: { $exists: false } },
    orphans: { org, $or: [{ state: 'uploading', created_at: { $lt: ago(UPLOAD_ABANDONED_MS) } }, unclaimed] },
  };
}

type Step = (
  context: Context,
  due: Sweepable,
  session: Session,
) => Promise<{ removed: EvidenceRecord[]; worked: boolean }>;

function markFiles(which: 'files' | 'orphans'): Step {
  return async ({ store }, due, session) => {
    const removed = await store.evidence.find(due[which], { excerpt: 0 }, { session, limit: BATCH }).lean();
    const update = { $set: { state: 'sweeping' as const, swept_at: new Date() }, $unset: { excerpt: 1, name: 1 } };
    await store.evidence.updateMany({ ...due[which], _id: { $in: removed.map(({ _id }) => _id) } }, update, {
      session,
    });
    return { removed, worked: removed.length > 0 };
  };
}

const stripFindings: Step = async (context, due, session) => {
  const { store } = context;
  const removed: EvidenceRecord[] = [];
  const updates = [];
  let bytes = 0;
  for await (const finding of native(store.findings).find(due.findings, { session, limit: BATCH })) {
    const reported = reportedEvidence(context, finding);
    removed.push(
      ...reported.map(({ record: { excerpt, ...record } }) => ({
        ...record,
        state: 'swept' as const,
        swept_at: new Date(),
      })),
    );
    updates.push({
      updateOne: { filter: { org: finding.org, _id: finding._id }, update: withoutEvidence(context, finding) },
    });
    if ((bytes += finding.recorded?.length() ?? 0) > BATCH_BYTES) break;
  }
  const remains = removed.map((record) => ({
    replaceOne: { filter: { org: record.org, _id: record._id }, replacement: record, upsert: true },
  }));
  if (updates.length > 0) await native(store.findings).bulkWrite(updates, { session });
  if (remains.length > 0) await native(store.evidence).bulkWrite(remains, { session });
  return { removed, worked: updates.length > 0 };
};

/** Blobs are outside transactions, so they go after their records say so. A crash in between is made good here. */
async function deleteBlobs({ store, blobs }: Context, org: string): Promise<boolean> {
  const ids = (await store.evidence.find({ org, state: 'sweeping' }, '_id', { limit: BATCH }).lean()).map(
    ({ _id }) => _id,
  );
  if (ids.length === 0) return false;
  await blobs.delete(ids);
  await store.evidence.deleteMany({
    org,
    _id: { $in: ids },
    $or: [{ findings: { $size: 0 } }, { sha256: { $exists: false } }],
  });
  await store.evidence.updateMany({ org, _id: { $in: ids } }, { state: 'swept' });
  return true;
}

/** Does one batch. Returns how many items it removed, or nothing when there was no work. */
async function sweepOrganisation(context: Context, org: Organisation): Promise<number | undefined> {
  if (await deleteBlobs(context, org.id)) return 0;
  await context.store.versions.deleteMany({ org: org.id, kept_from: { $lt: ago(org.retention_days * DAY_MS) } });
  const reportFiles = await sweepReportFiles(context, org);
  if (reportFiles !== undefined) return reportFiles;
  return transaction(context.store, async (session) => {
    const due = await sweepable(context, org, session);
    for (const step of [markFiles('files'), markFiles('orphans'), stripFindings]) {
      const { removed, worked } = await step(context, due, session);
      if (!worked) continue;
      const items = removed.map(({ _id: id, kind, size, sha256 }) => ({ id, kind, size, sha256 }));
      const subjects = unique(removed.flatMap(({ _id, findings }) => [_id, ...findings]));
      await audit(
        context,
        systemActor(org, 'fixpoint'),
        { action: 'evidence.swept', subjects, details: { retention_days: org.retention_days, items } },
        session,
      );
      return removed.length;
    }
    return undefined;
  });
}

/** Does the sweep's next batch, and returns where it then stands. Without `at`, it has ended. */
export async function advanceSweep(context: Context, { only, at = '', removed = 0 }: Sweep): Promise<Sweep> {
  const remaining = context.store.orgs
    .find({ _id: only ?? { $gte: at } }, '_id')
    .sort({ _id: 1 })
    .limit(BATCH + 1);
  for (const [index, { _id }] of (await remaining.lean()).entries()) {
    const count = index < BATCH ? await sweepOrganisation(context, await loadOrganisation(context, _id)) : 0;
    if (count !== undefined) return { only, at: _id, removed: removed + count };
  }
  return { only, removed };
}
