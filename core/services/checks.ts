import { z } from 'zod';
import { demand, type Actor } from '../rules/access.js';
import { CHECK_STATUSES } from '../rules/finding.js';
import { anyCase, commaList, Name } from '../rules/input.js';
import { literalPattern } from '../rules/text.js';
import { PRODUCTS, SEVERITIES } from '../rules/vocabulary.js';
import { IN_FORCE } from '../store/models/checks.js';
import { configIds } from './configs.js';
import type { Context } from './context.js';
import { pageOf, Paging, type Page } from './paging.js';

export const CheckQuery = Paging.extend({
  config: commaList(Name).optional(),
  status: commaList(anyCase(CHECK_STATUSES)).optional(),
  framework: Name.toLowerCase().optional().describe('The start of a framework tag, such as `cis` or `pci-4.0`'),
});
export const CheckView = z.object({
  tool: z.string(),
  product: z.enum(PRODUCTS),
  rule: z.string(),
  title: z.string(),
  status: z.enum(CHECK_STATUSES),
  severity: z.enum(SEVERITIES),
  resource: z.object({
    type: z.string(),
    name: z.string(),
    uid: z.string().optional(),
    provider: z.string().optional(),
    account: z.string().optional(),
    region: z.string().optional(),
  }),
  framework_tags: z.array(z.string()),
});

export async function listChecks(
  context: Context,
  actor: Actor,
  query: z.infer<typeof CheckQuery>,
): Promise<Page<z.infer<typeof CheckView>>> {
  demand(actor, 'read');
  const { id: org, products } = actor.org;
  const filter = {
    org,
    product: { $in: products },
    ...IN_FORCE,
    ...(query.config && { config: { $in: await configIds(context, org, query.config) } }),
    ...(query.status && { status: { $in: query.status } }),
    ...(query.framework && { framework_tags: new RegExp(`^${literalPattern(query.framework)}`) }),
  };
  return pageOf(context.store.checks.find(filter).sort({ scope: 1, key: 1 }).lean(), query, (check) => check);
}
