import { z } from 'zod';
import type { Actor } from '../../rules/access.js';
import { literalPattern } from '../../rules/text.js';
import type { Context } from '../context.js';
import { visibleTo } from '../findings/filter.js';
import { FindingSummary } from '../findings/schemas.js';
import { NOT_IN_SUMMARY, summaries } from '../findings/view.js';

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
  const records = await context.store.findings.find({ ...visibleTo(actor), _id: { $in: ids } }, NOT_IN_SUMMARY).lean();
  const byId = new Map((await summaries(context, actor, records)).map((finding) => [finding.id, finding]));
  return ids
    .flatMap((id) => byId.get(id) ?? [])
    .map((finding) => FindingBrief.parse({ ...finding, resource: finding.resource.name }));
}

/** A filter for any of these words, in any letter case. */
export function anyOf(field: string, words: string[] | undefined): object {
  return words ? { [field]: { $in: words.map((word) => new RegExp(`^${literalPattern(word)}$`, 'i')) } } : {};
}

export function containing(text: string): RegExp {
  return new RegExp(literalPattern(text.trim()), 'i');
}
