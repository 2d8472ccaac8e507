import { z } from 'zod';
import { type Actor, demand, demandProduct } from '../../rules/access.js';
import { Name } from '../../rules/input.js';
import { literalPattern, unique } from '../../rules/text.js';
import type { Context } from '../context.js';
import { pageSchema } from '../paging.js';
import { anyOf } from '../text-filters.js';
import { Coverage, currentPosture } from './freshness.js';
import { ClusterName } from './inventory.js';

const LISTED = 200;

export const ClusterQuery = z.strictObject({
  cluster: ClusterName.optional(),
  namespace: Name.optional(),
  kind: Name.optional().describe('Such as Pod or Deployment'),
});

const Row = z.object({ cluster: z.string(), namespace: z.string().nullable(), kind: z.string(), count: z.int() });
export const ClusterInventory = pageSchema(Row).extend({
  total: z.int().describe('Of all objects that match'),
  clusters: z.array(z.string()),
  ...Coverage.shape,
});

/** Objects by cluster, namespace and kind. One that only a scanner names counts once, as the kind that it was given. */
export async function clusterInventory(
  context: Context,
  actor: Actor,
  { cluster, namespace, kind }: z.infer<typeof ClusterQuery>,
): Promise<z.infer<typeof ClusterInventory>> {
  demand(actor, 'read');
  demandProduct(actor, 'kspm');
  const posture = await currentPosture(context, actor.org.id);
  const own = { org: actor.org.id, gone_at: null, 'facts.provider': 'kubernetes' };
  const onlyScanned = { $cond: [{ $gte: ['$facts.penalty', 0] }, [{ kind: '$facts.type', count: 1 }], []] };
  const groups = await context.store.assets.aggregate<{ _id: Omit<z.infer<typeof Row>, 'count'>; count: number }>([
    {
      $match: {
        ...own,
        ...anyOf('facts.account', cluster ? [cluster] : undefined),
        ...anyOf('facts.namespace', namespace ? [namespace] : undefined),
      },
    },
    { $project: { 'facts.account': 1, 'facts.namespace': 1, object: { $ifNull: ['$facts.objects', onlyScanned] } } },
    { $unwind: '$object' },
    {
      $match: kind
        ? {
            'object.kind': new RegExp(
              `^(${literalPattern(kind)}|${literalPattern(kind.replace(/ies$/i, 'y').replace(/(?<=ss)es$|s$/i, ''))})$`,
              'i',
            ),
          }
        : {},
    },
    {
      $group: {
        _id: { cluster: '$facts.account', namespace: { $ifNull: ['$facts.namespace', null] }, kind: '$object.kind' },
        count: { $sum: '$object.count' },
      },
    },
    { $sort: { _id: 1 } },
  ]);
  const clusters = unique((await context.store.assets.distinct('facts.account', own)).map(String)).sort();
  const items = groups.slice(0, LISTED).map(({ _id, count }) => ({ ..._id, count }));
  return {
    items,
    count: groups.length,
    has_more: groups.length > LISTED,
    total: groups.reduce((sum, { count }) => sum + count, 0),
    clusters,
    ...posture,
  };
}
