import { conceal } from '../../rules/concealment.js';
import { RenameFinder, type Marked } from '../../rules/identity/pairing.js';
import { transition } from '../../rules/lifecycle.js';
import type { AdditionRecord, ScanCounts } from '../../store/models/scans.js';
import { native } from '../../store/store.js';
import type { Context } from '../context.js';
import { exploitIntel } from '../intel/lookup.js';
import { matchBatch, stagedIn, type KnownFinding, type ScanRun } from './matching.js';
import { reportedEvent } from './records.js';
import { departed } from './renames.js';
import { bodyOf, type StagedFinding } from './staging.js';

const IDS_PER_DELETE = 10_000;

/** Lists what a scan of another branch would add, and changes no finding. */
export async function compareScan(context: Context, run: ScanRun, batches: number): Promise<Partial<ScanCounts>> {
  const { org, _id: scan } = run.scan;
  const { additions } = context.store;
  let [findings, listed] = [0, 0];
  const addition = (
    staged: StagedFinding,
    change: AdditionRecord['change'],
    finding?: string,
  ): AdditionRecord & Marked => {
    const { product, severity, title, category, resource, cve_id, aliases, epss, kev } = conceal(
      bodyOf(staged).details,
    ).open;
    // Numbered, so that an attempt that overlaps with its retry collides instead of listing twice.
    const _id = `${scan}/${String(listed++).padStart(8, '0')}`;
    return {
      _id,
      org,
      scan,
      change,
      finding,
      product,
      severity,
      title,
      category,
      resource: resource.name,
      line: resource.line,
      cve_id,
      aliases,
      epss,
      kev,
      marks: staged.marks,
    };
  };

  await additions.deleteMany({ org, scan });
  const finder = new RenameFinder<Marked & { _id: string }, KnownFinding>();
  for (let index = 0; index < batches; index += 1) {
    const batch = { index, of: batches };
    const { pairs, added, missing, unchanged } = await matchBatch(
      context,
      run,
      batch,
      await stagedIn(context, run, batch),
    );
    findings += unchanged + pairs.length + added.length;
    const fresh = added.filter(({ suppression }) => suppression === undefined).map((staged) => addition(staged, 'new'));
    const returning = pairs.flatMap(([staged, known]) => {
      const move = transition(known.standing, reportedEvent(run, staged, known));
      if (move?.to.status !== 'open') return [];
      return [addition(staged, move.cause === 'regression' ? 'regressed' : 'reopened', known._id)];
    });
    const records = [...fresh, ...returning].map(({ marks, ...record }) => record);
    const intelOf = await exploitIntel(context, records);
    if (records.length > 0)
      await native(additions).insertMany(records.map((record) => ({ ...record, ...intelOf(record) })));
    finder.collect(
      fresh.map(({ _id, marks }) => ({ _id, marks })),
      await departed(context, run, missing),
    );
  }
  const renamed = finder.pairs().map(([{ _id }]) => _id);
  for (let start = 0; start < renamed.length; start += IDS_PER_DELETE) {
    await additions.deleteMany({ org, _id: { $in: renamed.slice(start, start + IDS_PER_DELETE) } });
  }
  const count = (change: AdditionRecord['change']): Promise<number> => additions.countDocuments({ org, scan, change });
  return { findings, new: await count('new'), regressed: await count('regressed'), reopened: await count('reopened') };
}
