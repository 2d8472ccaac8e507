import { groupBy } from '../../rules/grouping.js';
import { IDENTITY_VERSION, type Identity } from '../../rules/identity/identity.js';
import { pairUp } from '../../rules/identity/pairing.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { commit } from '../outbox.js';
import { knownFindings, type KnownFinding } from './known.js';
import { matchBatch, stagedIn } from './matching.js';
import { scanActor } from './records.js';
import type { ScanRun } from './run.js';

// Format version 1 did not store all that identity now rests on, such as a SARIF category. So no migration can give
// those findings their subject and key: the first scan that reports one does, by the identity that it had then.

const AT_ONCE = 2000;

interface Claim extends Identity {
  label: string;
  scope: string;
  title?: string;
  now: Identity;
}

export interface Adoption {
  /** Of the staged finding. */
  label: string;
  known: KnownFinding;
  identity: Identity & { scope: string };
}

function mayAdopt({ scopes, report }: ScanRun): boolean {
  return [...scopes.values()].some(
    ({ subject, origin }) => subject.kind === 'unknown' || (origin && report.has_former),
  );
}

/** The stored findings that the report names, but that pairing would miss. */
export async function findAdoptions(context: Context, run: ScanRun, batches: number): Promise<Adoption[]> {
  if (!mayAdopt(run)) return [];
  const claims: Claim[] = [];
  const taken = new Set<string>();
  for (let index = 0; index < batches; index += 1) {
    const batch = { index, of: batches };
    const { pairs, added, aside } = await matchBatch(context, run, batch, await stagedIn(context, run, batch));
    for (const [, { _id }] of [...pairs, ...aside.pairs]) taken.add(_id);
    for (const staged of [...added, ...aside.added]) {
      const { key, marks, label, scope, extras } = staged;
      // A check's number may have gone to another check since.
      const title = extras.former && marks.kind === 'resource' ? staged.body.details.title : undefined;
      claims.push({ ...(extras.former ?? { key, marks }), label, scope, title, now: { key, marks } });
    }
  }
  const adoptions: Adoption[] = [];
  const groups = [...groupBy(claims, ({ key, scope }) => [key + scope]).values()];
  for (let start = 0; start < groups.length; start += AT_ONCE) {
    const some = groups.slice(start, start + AT_ONCE);
    const stored = await knownFindings(context, run, { key: { $in: some.map(([claim]) => claim?.key ?? '') } });
    const byKey = groupBy(stored, ({ key, identity }) => [identity.version < IDENTITY_VERSION ? key : undefined]);
    for (const group of some) {
      const { key, scope } = group[0] as Claim;
      const isFree = (known: KnownFinding): boolean =>
        !taken.has(known._id) && (known.scope === scope || run.scopeOf(known).subject.kind === 'unknown');
      for (const [{ label, title, now }, known] of pairUp(group, (byKey.get(key) ?? []).filter(isFree)).pairs) {
        if (title !== undefined && title !== known.title) continue;
        taken.add(known._id);
        adoptions.push({ label, known, identity: { ...now, scope } });
      }
    }
  }
  return adoptions;
}

/** Gives them the identity that the report gives them, so that the scan's batches pair them like any other. */
export async function adoptOutdated(context: Context, run: ScanRun, batches: number): Promise<void> {
  const adoptions = await findAdoptions(context, run, batches);
  for (let start = 0; start < adoptions.length; start += AT_ONCE)
    await commit(context, (session) => {
      const changes = new ChangeSet(context, run.scan.org, scanActor(run));
      for (const { known, identity } of adoptions.slice(start, start + AT_ONCE)) changes.set(known._id, identity);
      return changes.write(session);
    });
}
