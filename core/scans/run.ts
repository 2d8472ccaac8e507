import { loadOrganisation } from '../access/index.js';
import type { Organisation } from '../common/permissions.js';
import { isAfter } from '../common/time.js';
import type { ScanRef } from '../common/workflows.js';
import type { FindingRecord, ScopeRecord } from '../findings/index.js';
import type { CoverageKey } from '../findings/rules/proof/coverage-key.js';
import type { AbsenceVerdict, Coverage } from '../findings/rules/proof/coverage.js';
import { MIGRATED_SUBJECT } from '../findings/rules/proof/subject.js';
import type { Context } from '../platform/context.js';
import { loadCoverage } from './coverage.js';
import type { CheckedReport, ScanRecord } from './models.js';
import { findUnfinishedScan } from './queue.js';
import { loadScannedScopes } from './scopes.js';

type Missing = { scope: string; coverageKey: CoverageKey } & Partial<Pick<FindingRecord, 'migrated' | 'lifecycle'>>;

/** A checked scan, with its scopes as they were before it. */
export class ScanRun {
  private readonly coverageByScan = new Map<string, Coverage>();

  constructor(
    private readonly context: Context,
    readonly org: Organisation,
    readonly scan: ScanRecord,
    readonly report: CheckedReport,
    readonly scopes: Map<string, ScopeRecord>,
  ) {}

  get position(): number {
    return this.scan.sequence ?? 0;
  }

  /** A filter for its findings or checks. */
  get inScope(): { org: string; scope: { $in: string[] } } {
    return { org: this.scan.org, scope: { $in: [...this.scopes.keys()] } };
  }

  scopeOf({ scope }: { scope: string }): ScopeRecord {
    return this.scopes.get(scope) as ScopeRecord;
  }

  /** Read only when something is missing from the report, since it may list every file of a repository. */
  coverage(): Promise<Coverage> {
    return this.coverageOf(this.scan._id);
  }

  /** Of this scan or of a scope's newest. Without one it covers nothing. */
  async coverageOf(id = ''): Promise<Coverage> {
    const { context, scan, coverageByScan } = this;
    const known = coverageByScan.get(id);
    if (known) return known;
    const record = id === scan._id ? scan : await context.store.scans.findOne({ org: scan.org, _id: id }).lean();
    const coverage = await loadCoverage(context, record);
    coverageByScan.set(id, coverage);
    return coverage;
  }

  /** Returns what it means that the report leaves out something of this scope and coverage key. */
  async absenceResolver(): Promise<(missing: Missing) => AbsenceVerdict> {
    const coverage = await this.coverage();
    return (missing) => {
      const { tool, subject } = this.scopeOf(missing);
      if (subject.kind === 'migrated') return this.judgeMigrated(coverage, tool, missing);
      return coverage.judgeAbsence(tool, subject, missing.coverageKey);
    };
  }

  /** The report may well have a migrated finding that it was not recognised in. One that was closed keeps its date. */
  private judgeMigrated(
    coverage: Coverage,
    tool: string,
    { migrated, lifecycle, coverageKey }: Missing,
  ): AbsenceVerdict {
    if (this.scan.partial || lifecycle?.status === 'resolved') return { verdict: 'unmentioned' };
    const isVouched = this.scan.complete && coverage.tools.includes(tool);
    const subject = migrated?.subject ?? (isVouched ? MIGRATED_SUBJECT : undefined);
    if (subject) return coverage.judgeAbsence(tool, subject, coverageKey);
    return { verdict: 'unproven', reason: 'it was migrated, and too little is known of it to tell that it is gone' };
  }

  /** Reads the coverage of the scans that ran after this one and were applied before it. */
  async loadLaterScans(): Promise<void> {
    for (const { covered_by: newest } of this.scopes.values())
      if (newest && isAfter(newest.at, this.scan.scanned_at)) await this.coverageOf(newest.scan);
  }

  /** The id of such a scan, if it covered this key. */
  supersedingScanId(scope: ScopeRecord, coverageKey: () => CoverageKey): string | undefined {
    const id = scope.covered_by?.scan ?? '';
    const coverage = isAfter(scope.covered_by?.at, this.scan.scanned_at) ? this.coverageByScan.get(id) : undefined;
    return coverage?.judgeAbsence(scope.tool, scope.subject, coverageKey()).verdict === 'gone' ? id : undefined;
  }
}

/** Gives nothing for a scan that has ended or is not checked yet. */
export async function scanRunOf(context: Context, scan: ScanRecord | null): Promise<ScanRun | undefined> {
  if (!scan?.checked) return undefined;
  const [org, scanned] = await Promise.all([loadOrganisation(context, scan.org), loadScannedScopes(context, scan)]);
  const run = new ScanRun(context, org, scan, scan.checked, new Map(scanned.map(({ scope }) => [scope._id, scope])));
  await run.loadLaterScans();
  return run;
}

export async function loadScanRun(context: Context, ref: ScanRef): Promise<ScanRun | undefined> {
  return scanRunOf(context, await findUnfinishedScan(context, ref));
}
