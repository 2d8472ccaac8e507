import { RenameFinder, type Marked } from '../../rules/identity/pairing.js';
import { maskSecrets } from '../../rules/secrets.js';
import { transaction } from '../../store/store.js';
import type { Context } from '../context.js';
import { ChangeSet } from '../findings/change-set.js';
import { provedAbsent } from './absence.js';
import { matchAll, type KnownFinding, type ScanRun } from './matching.js';
import { unfinishedScan } from './queue.js';
import { scanActor } from './records.js';
import { bodyOf } from './staging.js';

const RENAMES_PER_TRANSACTION = 2000;

/** A finding can have moved only if the last scan had it and this one shows it gone from its old file. */
export async function departed(context: Context, run: ScanRun, missing: KnownFinding[]): Promise<KnownFinding[]> {
  return provedAbsent(
    context,
    run,
    missing.filter(({ present }) => present),
  );
}

/** Gives findings of renamed files their new keys, so that the batches then pair them like any others. */
export async function followRenames(context: Context, run: ScanRun, batches: number): Promise<void> {
  const finder = new RenameFinder<Marked & { key: string; file: string }, KnownFinding>();
  for await (const { added, missing } of matchAll(context, run, batches)) {
    const arrivals = added.map((staged) => ({
      marks: staged.marks,
      key: staged.key,
      file: maskSecrets(bodyOf(staged).details.resource.name),
    }));
    finder.collect(arrivals, await departed(context, run, missing));
  }
  const renames = finder.pairs();
  const { org, _id: scan } = run.scan;
  for (let start = 0; start < renames.length; start += RENAMES_PER_TRANSACTION) {
    const arrivalOf = new Map(
      renames.slice(start, start + RENAMES_PER_TRANSACTION).map(([arrival, { _id }]) => [_id, arrival]),
    );
    await transaction(context.store, async (session) => {
      if (!(await unfinishedScan(context, { org, scan }, session))) return;
      const changes = new ChangeSet(context, org, scanActor(run));
      const filter = { org, _id: { $in: [...arrivalOf.keys()] } };
      for (const old of await context.store.findings
        .find(filter, { key: 1, 'details.resource': 1 }, { session })
        .lean()) {
        const arrival = arrivalOf.get(old._id);
        if (!arrival || arrival.key === old.key) continue;
        changes.set(old._id, { key: arrival.key, marks: arrival.marks });
        changes.record(old._id, { type: 'moved', from: old.details.resource.name, to: arrival.file });
      }
      await changes.write(session);
    });
  }
}
