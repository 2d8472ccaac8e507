import { readEpss } from '../../formats/feeds/epss.js';
import type { Keep } from '../../formats/feeds/feed.js';
import { readKev } from '../../formats/feeds/kev.js';
import { readHead } from '../../formats/reading/head.js';
import { decodedSource } from '../../formats/reading/source.js';
import type { Organisation } from '../../rules/access.js';
import { LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut } from '../../rules/text.js';
import { ago, DAY_MS } from '../../rules/time.js';
import { journal } from '../../store/journal.js';
import type { FeedName, FeedRecord } from '../../store/models/feeds.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { newId } from '../../store/schema.js';
import { isDuplicateKey, native, setOrUnset } from '../../store/store.js';
import type { Context } from '../context.js';
import { commit } from '../outbox.js';
import { requestRebuild } from '../posture/freshness.js';
import { allOrganisations } from '../tenancy/organisations.js';
import { exploitIntel, isKevLoaded, NO_KEV_FEED } from './lookup.js';

export type { FeedName };
const FINDINGS_AT_ONCE = 2000;
/** The feeds only grow, so one that has shrunk below this share was cut off. */
const LEAST_SHARE = 0.9;

async function dropGeneration({ store }: Context, generation: string): Promise<void> {
  await store.feedEntries.deleteMany({ _id: { $gte: `${generation}/`, $lt: `${generation}0` } });
}

/** A generation's id starts with the second in which its load began, so old ones that nothing names are a crash's remains. */
async function dropAbandoned({ store }: Context): Promise<void> {
  const inUse = await store.feeds.distinct('generation');
  const $lt = Math.floor(ago(DAY_MS).getTime() / 1000).toString(16);
  await store.feedEntries.deleteMany({
    _id: { $lt },
    $and: inUse.map((generation) => ({
      $or: [{ _id: { $lt: `${generation}/` } }, { _id: { $gte: `${generation}0` } }],
    })),
  });
}

/**
 * Replaces a feed's data with all of this file, or keeps it as it is. A download names the feed that it `expects`,
 * and is trusted less than an operator's file: it may not be older or much smaller than what we have.
 */
export async function loadFeed(
  context: Context,
  raw: () => AsyncIterable<Buffer>,
  expects?: FeedName,
): Promise<FeedRecord> {
  const { feeds, feedEntries } = context.store;
  const source = decodedSource(raw, LIMITS.feedBytes);
  const name = (await readHead(source)).text.startsWith('{') ? 'kev' : 'epss';
  if (expects && name !== expects) throw new Refusal('invalid', `The answer is not the ${expects} feed.`);
  const generation = newId();
  let entries = 0;
  const keep: Keep = async (batch) => {
    entries += batch.length;
    const records = batch.map(({ cve, ...entry }) => ({ _id: `${generation}/${cve}`, ...entry }));
    if (records.length === 0) return;
    await native(feedEntries)
      .insertMany(records, { ordered: false })
      .catch((error: unknown) => {
        if (!isDuplicateKey(error)) throw error;
      });
  };
  let loaded;
  try {
    const { date, isWhole } = await (name === 'kev' ? readKev : readEpss)(source, keep);
    const old = await feeds.findById(name).lean();
    if (entries === 0) throw new Refusal('invalid', 'The feed has no entries.');
    if ((expects || !isWhole) && entries < LEAST_SHARE * (old?.entries ?? 0)) {
      throw new Refusal(
        'invalid',
        `The feed looks cut off: it has ${entries} entries, and the last one had ${old?.entries ?? 0}.`,
      );
    }
    if (expects && date && old?.date && date < old.date)
      throw new Refusal('invalid', `The feed is of ${date}, and we have that of ${old.date}.`);
    loaded = { generation, date, entries, loaded_at: new Date() };
  } catch (error) {
    await dropGeneration(context, generation);
    throw error instanceof Refusal ? new Refusal(error.kind, error.message.replace(/^The report/, 'The feed')) : error;
  }
  const replaced = await feeds
    .findOneAndUpdate({ _id: name }, setOrUnset({ ...loaded, date: loaded.date ?? null, error: null }), {
      upsert: true,
    })
    .lean();
  if (replaced?.generation) await dropGeneration(context, replaced.generation);
  await dropAbandoned(context);
  return { _id: name, ...loaded };
}

export async function noteFeedError({ store }: Context, name: FeedName, error: string): Promise<void> {
  await store.feeds.updateOne({ _id: name }, { error: cut(maskSecrets(error), 300) }, { upsert: true });
}

async function refreshFindings(
  context: Context,
  organisation: Organisation,
  findings: FindingRecord[],
): Promise<number> {
  const org = organisation.id;
  const intelOf = await exploitIntel(
    context,
    findings.map(({ details }) => details),
  );
  const updates = findings.flatMap(({ _id, digest, details, epss, kev }) => {
    const now = intelOf(details);
    // Whatever has rewritten the finding or its aliases meanwhile has looked it up itself.
    return now.epss === epss && now.kev === kev
      ? []
      : {
          updateOne: {
            filter: { _id, org, digest, 'details.aliases': details.aliases },
            update: setOrUnset({ epss: now.epss ?? null, kev: now.kev ?? null }),
          },
        };
  });
  if (updates.length === 0) return 0;
  const { store } = context;
  await commit(context, async (session) => {
    await native(store.findings).bulkWrite(updates, { ordered: false, session });
    await journal(store, org, { findings: updates.map(({ updateOne }) => updateOne.filter._id), history: [] }, session);
    await requestRebuild(context, organisation, session);
  });
  return updates.length;
}

/** Brings every finding that has a CVE up to date with the feeds. Returns how many changed. */
export async function applyFeeds(context: Context): Promise<number> {
  const projection = {
    digest: 1,
    epss: 1,
    kev: 1,
    'details.cve_id': 1,
    'details.aliases': 1,
    'details.epss': 1,
    'details.kev': 1,
  };
  let changed = 0;
  const hasKev = await isKevLoaded(context);
  for (const organisation of await allOrganisations(context)) {
    const org = organisation.id;
    const batch: FindingRecord[] = [];
    for await (const finding of native(context.store.findings).find(
      { org, 'details.cve_id': { $exists: true } },
      { projection, batchSize: FINDINGS_AT_ONCE },
    )) {
      if (batch.push(finding) >= FINDINGS_AT_ONCE)
        changed += await refreshFindings(context, organisation, batch.splice(0));
    }
    changed += await refreshFindings(context, organisation, batch);
    if (hasKev && (await context.store.posture.exists({ org, gaps: NO_KEV_FEED })))
      await commit(context, (session) => requestRebuild(context, organisation, session));
  }
  return changed;
}
