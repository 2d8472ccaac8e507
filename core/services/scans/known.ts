import { fileOf } from '../../rules/identity/identity.js';
import type { Known } from '../../rules/identity/pairing.js';
import { isLive, STATE_FIELDS, type FindingState } from '../../rules/proof/sighting.js';
import { spotOf, type Spot } from '../../rules/proof/spot.js';
import { stateOf } from '../../rules/vocabulary.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { native, projectionOf, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import type { ScanRun } from './run.js';

const FIELDS = ['scope', 'key', 'marks', 'digest', 'sighting', 'identity', 'rank'] as const;
const DETAILS = [
  'finding_type',
  'category',
  'rule_id',
  'resource',
  'package.ecosystem',
  'snippet',
  'title',
  'scanner_tags',
];
const PROJECTION = projectionOf([...FIELDS, ...STATE_FIELDS, ...DETAILS.map((field) => `details.${field}`)]);

/** A stored finding, with only what pairing and the status rules need. */
export interface KnownFinding extends Pick<FindingRecord, '_id' | (typeof FIELDS)[number]>, FindingState, Known {
  spot: Spot;
  file: string;
  title: string;
}

export async function knownFindings(
  { store }: Context,
  run: ScanRun,
  filter: { key: { $gte: string; $lt: string } | { $in: string[] } } | { _id: { $in: string[] } },
  session?: Session,
): Promise<KnownFinding[]> {
  const records = await native(store.findings)
    .find({ ...run.inScope, ...filter }, { session, batchSize: 10_000, hint: '_id' in filter ? '_id_' : undefined })
    .project<FindingRecord>(PROJECTION)
    .toArray();
  return records.map((record) => {
    const { details, identity, standing } = record;
    return Object.assign(record, {
      live: isLive(record),
      decided: ['MUTED', 'ACCEPTED'].includes(stateOf(standing.status)),
      spot: spotOf(identity.inputs, details),
      file: fileOf(identity.inputs) ?? '',
      code: details.snippet,
      title: details.title,
    });
  });
}
