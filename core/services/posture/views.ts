import { z } from 'zod';
import type { Actor } from '../../rules/access.js';
import type { Context } from '../context.js';
import { visibleTo } from '../findings/filter.js';
import { FindingSummary } from '../findings/schemas.js';
import { fetchListed } from '../findings/search.js';
import { summaries } from '../findings/view.js';

export const FactorView = z.object({ factor: z.string(), points: z.number(), why: z.string() });

export const FindingBrief = FindingSummary.pick({
  id: true,
  product: true,
  finding_type: true,
  severity: true,
  status: true,
  title: true,
  cve_id: true,
  epss: true,
  kev: true,
}).extend({ resource: z.string() });
export type FindingBrief = z.infer<typeof FindingBrief>;

/** In the order of `ids`. */
export async function findingBriefs(context: Context, actor: Actor, ids: string[]): Promise<FindingBrief[]> {
  const findings = await summaries(context, actor, await fetchListed(context, visibleTo(actor), ids));
  return findings.map((finding) => FindingBrief.parse({ ...finding, resource: finding.resource.name }));
}
