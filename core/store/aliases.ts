import { aliasesIn, type Alias, type Names } from '../rules/aliases.js';
import { groupBy } from '../rules/grouping.js';
import type { AliasRecord } from './models/aliases.js';
import { newId } from './schema.js';
import { native, type Session, type Store } from './store.js';

export const ALIASES_AT_ONCE = 1000;
/** Beyond these an alias is lasting, so that daily scans do not write it for ever. */
const SCANS_LISTED = 5;

function isKnown(alias: AliasRecord | undefined): boolean {
  return Boolean(alias?.lasting ?? alias?.scans.length);
}

/** Gathers the aliases that one organisation's findings show, and then stores them. Saving again changes nothing. */
export class AliasLearner {
  private readonly seen = new Map<string, Alias>();

  constructor(
    private readonly store: Store,
    private readonly org: string,
  ) {}

  add(names: Names): void {
    for (const alias of aliasesIn(names)) this.seen.set(`${this.org}/${alias.advisory}/${alias.cve}`, alias);
  }

  /** Without a scan, they are lasting. */
  async save(scan?: string): Promise<void> {
    const { org } = this;
    const aliases = native(this.store.aliases);
    const seen = [...this.seen];
    for (let start = 0; start < seen.length; start += ALIASES_AT_ONCE) {
      const batch = seen.slice(start, start + ALIASES_AT_ONCE);
      const found = await aliases.find({ _id: { $in: batch.map(([id]) => id) } }).toArray();
      const stored = new Map(found.map((alias) => [alias._id, alias]));
      const updates = batch.flatMap(([_id, alias]) => {
        const before = stored.get(_id);
        if (before?.lasting || (scan && before?.scans.includes(scan))) return [];
        const scans = scan && (before?.scans.length ?? 0) < SCANS_LISTED ? [scan] : [];
        const pending = { pending: newId() };
        const update = {
          $set: { org, ...alias, ...(scans.length === 0 && { lasting: true }), ...(!isKnown(before) && pending) },
          $addToSet: { scans: { $each: scans } },
        };
        return { updateOne: { filter: { _id }, update, upsert: true } };
      });
      if (updates.length > 0) await aliases.bulkWrite(updates, { ordered: false });
    }
  }
}

/** Looks up all these advisories at once. */
export async function knownCves(
  store: Store,
  org: string,
  advisories: string[],
  session?: Session,
): Promise<(advisory: string) => string[]> {
  const aliases = await native(store.aliases)
    .find({ org, advisory: { $in: advisories } }, { session })
    .toArray();
  const byAdvisory = groupBy(aliases.filter(isKnown), ({ advisory }) => [advisory]);
  return (advisory) => byAdvisory.get(advisory)?.map(({ cve }) => cve) ?? [];
}

/** A migration that learns from the findings that are already stored. They follow at the next scan or housekeeping. */
export async function learnStoredAliases(store: Store): Promise<void> {
  for (const org of await store.orgs.distinct('_id')) {
    const learner = new AliasLearner(store, org);
    const findings = native(store.findings).find(
      { org, 'details.cve_id': { $exists: true } },
      { projection: { 'details.cve_id': 1, 'details.aliases': 1, 'details.learned_cves': 1 } },
    );
    for await (const { details } of findings) learner.add(details);
    await learner.save();
  }
}
