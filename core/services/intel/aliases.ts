import { isDeepStrictEqual } from 'node:util';
import type { Organisation } from '../../rules/access.js';
import { withKnownCves } from '../../rules/aliases.js';
import { searchText } from '../../rules/concealment.js';
import { unique } from '../../rules/text.js';
import { ALIASES_AT_ONCE, knownCves } from '../../store/aliases.js';
import { journal } from '../../store/journal.js';
import { SEVERAL_NAMES, WITHOUT_CVE } from '../../store/models/findings.js';
import type { ScanRecord } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import { native, setOrUnset, type Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { requestRebuild } from '../posture/freshness.js';
import { exploitIntel } from './lookup.js';

// Gives findings the CVEs that other reports named for their advisories. It leaves their digest and identity alone.
// A scan stores its aliases and findings before it looks here, so of two that run side by side, one sees both.

const AT_ONCE = 500;

async function updateFindings(
  context: Context,
  organisation: Organisation,
  ids: string[],
  session: Session,
): Promise<void> {
  const { store } = context;
  const org = organisation.id;
  const findings = await native(store.findings)
    .find({ org, _id: { $in: ids } }, { projection: { details: 1 }, session, hint: '_id_' })
    .toArray();
  const cvesFor = await knownCves(
    store,
    org,
    unique(findings.flatMap(({ details }) => details.aliases ?? [])),
    session,
  );
  const changed = findings.flatMap(({ _id, details: before }) => {
    const names = withKnownCves(before, cvesFor);
    return isDeepStrictEqual(names.learned_cves, before.learned_cves) ? [] : { _id, details: { ...before, ...names } };
  });
  if (changed.length === 0) return;
  const intelOf = await exploitIntel(
    context,
    changed.map(({ details }) => details),
    session,
  );
  const updates = changed.map(({ _id, details }) => {
    const { epss = null, kev = null } = intelOf(details);
    return {
      updateOne: { filter: { _id, org }, update: setOrUnset({ details, search: searchText(details), epss, kev }) },
    };
  });
  await native(store.findings).bulkWrite(updates, { ordered: false, session });
  await journal(store, org, { findings: changed.map(({ _id }) => _id), history: [] }, session);
  await requestRebuild(context, organisation, session);
}

async function updateAdditions(
  context: Context,
  { id: org }: Organisation,
  ids: string[],
  session: Session,
): Promise<void> {
  const { store } = context;
  const additions = await native(store.additions)
    .find({ org, _id: { $in: ids } }, { session, hint: '_id_' })
    .toArray();
  const cvesFor = await knownCves(store, org, unique(additions.flatMap(({ aliases = [] }) => aliases)), session);
  const learners = additions
    .filter(({ cve_id, before_learning }) => !cve_id || before_learning)
    .map(({ _id, aliases, epss, kev, before_learning = { epss, kev } }) => ({
      _id,
      before_learning,
      subject: { ...before_learning, ...withKnownCves({ aliases }, cvesFor) },
    }));
  if (learners.length === 0) return;
  const intelOf = await exploitIntel(
    context,
    learners.map(({ subject }) => subject),
    session,
  );
  const updates = learners.map(({ _id, before_learning, subject }) => {
    const { epss = null, kev = null } = intelOf(subject);
    const update = setOrUnset({ cve_id: subject.cve_id ?? null, before_learning, epss, kev });
    return { updateOne: { filter: { _id, org }, update } };
  });
  await native(store.additions).bulkWrite(updates, { ordered: false, session });
}

/** Read to the end first, since what is done with them moves records in the index that is being read. */
async function idBatches(records: AsyncIterable<{ _id: string }>): Promise<string[][]> {
  const batches: string[][] = [];
  let count = 0;
  for await (const { _id } of records) (batches[Math.floor(count++ / AT_ONCE)] ??= []).push(_id);
  return batches;
}

/** Updates whatever names these advisories, or only what this scan may have written. */
async function follow(
  context: Context,
  organisation: Organisation,
  advisories: string[],
  scan?: Pick<ScanRecord, '_id' | 'config'>,
): Promise<void> {
  const { store } = context;
  const [org, ids] = [organisation.id, { projection: { _id: 1 } }];
  const named = { org, ...(scan && { config: scan.config }), 'details.aliases': { $in: advisories } };
  const learned = { ...SEVERAL_NAMES, 'details.learned_cves': { $exists: true } };
  for (const kind of scan ? [WITHOUT_CVE] : [WITHOUT_CVE, learned]) {
    for (const batch of await idBatches(native(store.findings).find({ ...kind, ...named }, ids)))
      await commit(context, (session) => updateFindings(context, organisation, batch, session));
  }
  const additions = { org, aliases: { $in: advisories }, ...(scan && { scan: scan._id }) };
  for (const batch of await idBatches(native(store.additions).find(additions, ids)))
    await commit(context, (session) => updateAdditions(context, organisation, batch, session));
}

/** Lets the organisation's findings follow the aliases that were learned or forgotten since it last ran. */
export async function applyAliases(context: Context, organisation: Organisation): Promise<void> {
  const aliases = native(context.store.aliases);
  for (;;) {
    const changed = await aliases
      .find({ org: organisation.id, pending: { $exists: true } })
      .limit(ALIASES_AT_ONCE)
      .toArray();
    if (changed.length === 0) return;
    await follow(context, organisation, unique(changed.map(({ advisory }) => advisory)));
    await aliases.bulkWrite(
      changed.map(({ _id, pending, scans, lasting }) =>
        lasting || scans.length > 0
          ? { updateOne: { filter: { _id, pending }, update: { $unset: { pending: 1 } } } }
          : { deleteOne: { filter: { _id, pending } } },
      ),
      { ordered: false },
    );
  }
}

/** Call it when a scan has written its findings or additions, and before it shows as ended. It can be repeated. */
export async function applyAliasesToScan(context: Context, organisation: Organisation, id: string): Promise<void> {
  const { store } = context;
  const org = organisation.id;
  if (!(await store.aliases.exists({ org }))) return;
  await applyAliases(context, organisation);
  const scan = await store.scans.findOne({ org, _id: id }, 'config compare_only').lean();
  if (!scan) return;
  const distinct = (field: string): object[] => [{ $unwind: field }, { $group: { _id: field } }];
  const named = scan.compare_only
    ? native(store.additions).aggregate<{ _id: string }>([
        { $match: { org, scan: id, cve_id: null } },
        ...distinct('$aliases'),
      ])
    : native(store.findings).aggregate<{ _id: string }>([
        { $match: { org, config: scan.config, ...WITHOUT_CVE } },
        ...distinct('$details.aliases'),
      ]);
  for (const advisories of await idBatches(named)) {
    const cvesFor = await knownCves(store, org, advisories);
    const known = advisories.filter((advisory) => cvesFor(advisory).length > 0);
    if (known.length > 0) await follow(context, organisation, known, scan);
  }
}

/** Takes back what only this scan taught, also from the findings. It can be repeated. */
export async function forgetAliases(context: Context, organisation: Organisation, scan: string): Promise<void> {
  await context.store.aliases.updateMany(
    { org: organisation.id, scans: scan },
    { $pull: { scans: scan }, pending: newId() },
  );
  await applyAliases(context, organisation);
}
