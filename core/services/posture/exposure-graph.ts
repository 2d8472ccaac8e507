import { z } from 'zod';
import { awsKey, imagePlace, placeNamed, repositoryPlace, webPlace } from '../../posture/places.js';
import { NodeRef, Sketch } from '../../posture/sketch.js';
import { type Actor, demand } from '../../rules/access.js';
import { Refusal } from '../../rules/refusal.js';
import { parseWebAddress } from '../../rules/web-address.js';
import type { AssetRecord } from '../../store/models/posture.js';
import type { Context } from '../context.js';
import { assetSummary, AssetSummary } from './assets.js';
import { Coverage, currentPosture } from './freshness.js';

export const ExposureGraph = Sketch.extend({
  asset: AssetSummary,
  from_internet: z.array(NodeRef).describe('The shortest known route, if there is one'),
  to_crown_jewel: z.array(NodeRef),
  ...Coverage.shape,
});

/** By its id, or by any name or address that a finding or a person would use for it. */
async function assetNamed({ store }: Context, org: string, resource: string): Promise<AssetRecord> {
  const host = parseWebAddress(resource)?.host;
  const spellings = [
    awsKey(resource),
    placeNamed(resource)?.key,
    imagePlace(resource).key,
    repositoryPlace(resource).key,
    host && webPlace(host).key,
  ].flatMap((key) => key ?? []);
  const handle = resource.toLowerCase();
  for (const filter of [
    { _id: resource },
    { 'facts.handles': handle, gone_at: null },
    { 'facts.handles': { $in: spellings }, gone_at: null },
  ]) {
    const matches = await store.assets
      .find({ org, ...filter })
      .limit(11)
      .lean();
    // A Service, its workload and their service account often share a name, and people mean the workload.
    const running = matches.filter(({ facts }) => facts.kind === 'compute');
    const isOneApp =
      running.length === 1 &&
      matches.every(
        ({ facts }) =>
          facts.kind === 'image' ||
          (facts.namespace !== undefined &&
            facts.namespace === running[0]?.facts.namespace &&
            facts.account === running[0].facts.account),
      );
    const [match, another] = isOneApp ? running : matches;
    if (another)
      throw new Refusal(
        'conflict',
        `resource: fits several assets. Give one id: ${matches
          .slice(0, 10)
          .map(({ _id, facts }) => `${_id} (${facts.uid ?? facts.type})`)
          .join(', ')}`,
      );
    if (match) return match;
  }
  throw new Refusal(
    'not_found',
    'The asset was not found. For a file, give its repository. Or search the assets, and give an id.',
  );
}

/** The asset with its direct neighbours. */
export async function exposureGraph(
  context: Context,
  actor: Actor,
  resource: string,
): Promise<z.infer<typeof ExposureGraph>> {
  demand(actor, 'read');
  const posture = await currentPosture(context, actor.org.id);
  const asset = await assetNamed(context, actor.org.id, resource);
  if (asset.gone_at) throw new Refusal('gone', `The asset was retired at ${asset.gone_at.toISOString()}.`);
  const { graph, from_internet = [], to_crown_jewel = [] } = asset.facts;
  return { asset: assetSummary(asset), ...graph, from_internet, to_crown_jewel, ...posture };
}
