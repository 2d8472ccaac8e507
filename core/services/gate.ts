import { z } from 'zod';
import { demand, type Actor } from '../rules/access.js';
import { anyCase, Flag, Name, numeric } from '../rules/input.js';
import { Refusal } from '../rules/refusal.js';
import { plural } from '../rules/text.js';
import { rankOf, SEVERITIES, severityAt, STATUSES_OF } from '../rules/vocabulary.js';
import type { AdditionRecord, ScanRecord } from '../store/models/scans.js';
import { findConfig } from './configs.js';
import type { Context } from './context.js';
import { visibleTo } from './findings/filter.js';
import { listFeeds } from './intel/lookup.js';
import { UNFINISHED } from './scans/queue.js';
import { loadScan } from './scans/read.js';

const LISTED = 50;

export const GateQuery = z.strictObject({
  config: Name.optional(),
  scan: Name.optional().describe('Counts only what this scan added or brought back, also for another branch'),
  fail_on: anyCase(SEVERITIES).optional().describe('Fails on this severity or a higher one'),
  kev: Flag.optional().describe('Fails on a known exploited vulnerability of any severity'),
  min_epss: numeric(z.number().min(0).max(1))
    .optional()
    .describe('Fails on this EPSS score or a higher one, of any severity'),
  strict: Flag.optional().describe(
    'A scan that skipped a record cannot pass, since the record may have been a finding',
  ),
});
type GateQuery = z.infer<typeof GateQuery>;

export const GateView = z.object({
  result: z.enum(['pass', 'fail', 'unknown']),
  reason: z.string(),
  pending: z.boolean().describe('A scan is under way, so asking again will give an answer'),
  scan_id: z.string().nullable(),
  count: z.int(),
  skipped: z.int().describe('Records of the scan that could not be used'),
  findings: z
    .array(
      z.object({
        id: z.string().nullable(),
        severity: z.enum(SEVERITIES),
        title: z.string(),
        resource: z.string(),
        kev: z.boolean(),
        epss: z.number().nullable(),
      }),
    )
    .describe(`The ${LISTED} most severe`),
});
export type GateView = z.infer<typeof GateView>;
type Offenders = Pick<GateView, 'count' | 'findings'>;

function criteria({ kev, min_epss }: GateQuery, bySeverity: object | undefined): object {
  return {
    $or: [bySeverity, kev && { kev: true }, min_epss !== undefined && { epss: { $gte: min_epss } }].filter(Boolean),
  };
}

async function offendingFindings(
  { store }: Context,
  actor: Actor,
  scan: ScanRecord,
  query: GateQuery,
): Promise<Offenders> {
  // The expiry is read here, so that the gate does not depend on a timer having fired.
  const open = {
    $or: [{ 'standing.status': { $in: STATUSES_OF.NEW } }, { 'standing.expires_at': { $lte: new Date() } }],
  };
  const added = { $or: [{ first_scan: scan._id }, { regressed_in: scan._id }, { 'standing.since': scan.scanned_at }] };
  const failing = criteria(query, query.fail_on && { rank: { $gte: rankOf(query.fail_on) } });
  const filter = { ...visibleTo(actor), config: scan.config, $and: [open, failing, ...(query.scan ? [added] : [])] };
  const listed = await store.findings
    .find(filter, 'rank kev epss details.title details.resource')
    .sort({ rank: -1, _id: 1 })
    .limit(LISTED)
    .lean();
  return {
    count: await store.findings.countDocuments(filter),
    findings: listed.map(({ _id: id, rank, kev = false, epss = null, details }) => ({
      id,
      severity: severityAt(rank),
      title: details.title,
      resource: details.resource.name,
      kev,
      epss,
    })),
  };
}

async function offendingAdditions(
  { store }: Context,
  { org, _id: scan }: ScanRecord,
  query: GateQuery,
): Promise<Offenders> {
  const filter = {
    org,
    scan,
    ...criteria(query, query.fail_on && { severity: { $in: SEVERITIES.slice(rankOf(query.fail_on)) } }),
  };
  const listed = await store.additions.aggregate<AdditionRecord>([
    { $match: filter },
    { $set: { rank: { $indexOfArray: [SEVERITIES, '$severity'] } } },
    { $sort: { rank: -1, _id: 1 } },
    { $limit: LISTED },
  ]);
  return {
    count: await store.additions.countDocuments(filter),
    findings: listed.map(({ finding: id = null, severity, title, resource, kev = false, epss = null }) => ({
      id,
      severity,
      title,
      resource,
      kev,
      epss,
    })),
  };
}

/** The scan that the answer rests on, or why there is none. One that is still under way comes first. */
async function decidingScan(context: Context, actor: Actor, query: GateQuery): Promise<ScanRecord | string> {
  const config = query.config === undefined ? undefined : await findConfig(context, actor, query.config);
  if (config === null) return 'There is no such config.';
  if (query.scan) {
    const scan = await loadScan(context, actor, query.scan);
    return config && scan.config !== config._id ? 'The scan is of another config.' : scan;
  }
  if (!config) throw new Refusal('invalid', 'config: is required, unless scan is given');
  const own = { org: config.org, config: config._id, compare_only: false, sequence: { $exists: true } };
  const { scans } = context.store;
  return (
    (await scans.findOne({ ...own, status: UNFINISHED }).lean()) ??
    (await scans.findOne(own).sort({ created_at: -1 }).lean()) ??
    'The config has no scan of its own branch.'
  );
}

function skipsOf(count: number): string {
  return `The scan skipped ${plural(count, 'record')}.`;
}

/** Why finding nothing would not show that there is nothing. */
async function doubtAbout(
  context: Context,
  { checked, counts }: ScanRecord,
  { kev, min_epss, strict }: GateQuery,
): Promise<string | undefined> {
  if (checked?.doubt) return `The scan may have missed findings: ${checked.doubt}.`;
  if (strict && counts.skipped > 0) return skipsOf(counts.skipped);
  const missing = (await listFeeds(context)).find(
    ({ name, entries }) => !entries && (name === 'kev' ? kev : min_epss !== undefined),
  );
  return missing && `No ${missing.name.toUpperCase()} feed is loaded.`;
}

export async function gate(context: Context, actor: Actor, query: GateQuery): Promise<GateView> {
  demand(actor, 'read');
  if (!query.fail_on && !query.kev && query.min_epss === undefined)
    throw new Refusal('invalid', 'Give at least one of fail_on, kev and min_epss.');
  const scan = await decidingScan(context, actor, query);
  const unknown = {
    result: 'unknown' as const,
    pending: false,
    scan_id: typeof scan === 'string' ? null : scan._id,
    count: 0,
    skipped: typeof scan === 'string' ? 0 : scan.counts.skipped,
    findings: [],
  };
  if (typeof scan === 'string') return { ...unknown, reason: scan };
  if (scan.status === 'failed') return { ...unknown, reason: `The scan failed. ${scan.error ?? ''}` };
  if (scan.status !== 'completed') return { ...unknown, pending: true, reason: 'The scan has not ended.' };

  const offenders = await (scan.compare_only
    ? offendingAdditions(context, scan, query)
    : offendingFindings(context, actor, scan, query));
  const reason = `${plural(offenders.count, query.scan ? 'added finding' : 'open finding')} at or above the limit.`;
  if (offenders.count > 0) return { ...unknown, ...offenders, result: 'fail', reason };
  const doubt = await doubtAbout(context, scan, query);
  if (doubt) return { ...unknown, reason: doubt };
  return { ...unknown, result: 'pass', reason: unknown.skipped ? `${reason} ${skipsOf(unknown.skipped)}` : reason };
}
