import { ASSET_KINDS, EDGE_TYPES, type Item } from '../../posture/model.js';
import { cloudPlace, placeNamed } from '../../posture/places.js';
import { anyCase, Flag, parseInput } from '../../rules/input.js';
import { anyCaseObject, optional, PathText, ShortText } from '../fields.js';
import { Labels, listOf } from './item.js';

const Text = optional(ShortText);
const Asset = anyCaseObject({
  id: PathText,
  kind: optional(anyCase(ASSET_KINDS)),
  type: Text,
  name: Text,
  provider: Text,
  account: Text,
  region: Text,
  tags: Labels,
  hosts: listOf(ShortText),
  public: optional(Flag),
  privileged: optional(Flag),
  crown_jewel: optional(Flag),
});
const Edge = anyCaseObject({ from: PathText, to: PathText, type: anyCase(EDGE_TYPES), why: Text });

const STATED = 'The inventory says so.';

export function ownAsset(value: unknown): Item {
  const { id, kind, type, name, provider, account, region, tags, hosts, crown_jewel, ...flags } = parseInput(
    Asset,
    value,
  );
  const place =
    placeNamed(id) ??
    cloudPlace({
      type: type ?? kind ?? 'resource',
      name: name ?? id,
      uid: id,
      provider: provider?.toLowerCase(),
      account,
      region,
    });
  return {
    id: place.key,
    place: { ...place, kind: kind ?? place.kind },
    tags,
    hosts: hosts.map((host) => ({ host: host.toLowerCase() })),
    crown_jewel,
    exposure: flags.public ? STATED : undefined,
    privileged: flags.privileged ? STATED : undefined,
  };
}

export function ownEdge(value: unknown): Item {
  const { from, to, type, why = STATED } = parseInput(Edge, value);
  return {
    id: `edge ${from} ${type} ${to}`,
    links: [{ type, from: placeNamed(from) ?? from, to: placeNamed(to) ?? to, why }],
  };
}
