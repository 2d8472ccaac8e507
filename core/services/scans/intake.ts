import type { ReportedFinding, ReportItem, Verdict } from '../../formats/importer.js';
import { reservedForApprovers, type Organisation } from '../../rules/access.js';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut } from '../../rules/text.js';
import type { Product } from '../../rules/vocabulary.js';
import { AliasLearner } from '../../store/aliases.js';
import { ChunkStream } from '../../store/chunks.js';
import type { ConfigRecord } from '../../store/models/catalogue.js';
import type { CheckedReport, ScanRecord } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import type { Context } from '../context.js';
import { CheckWriter } from './check-results.js';
import { Remarks } from './remarks.js';
import { scopeId } from './scopes.js';
import { StagingWriter } from './staging.js';
import { Tally } from './tally.js';

const VERDICTS_PER_LOOKUP = 1000;
const OVERSIZE = `makes a finding larger than ${describeBytes(LIMITS.findingBytes)}`;

/** Reads a whole report into staging. It changes no finding, so a report that fails at its last byte has done no harm. */
export class Intake {
  readonly tally = new Tally();
  readonly remarks = new Remarks();
  readonly products = new Set<Product>();
  /** What the report says that it is, for when it has no finding to tell by. */
  product?: Product;
  private readonly tools = new Set<string>();
  // Each attempt writes its own streams, so one that was given up on cannot spoil the next.
  private readonly stream = `staged-${newId()}`;
  private readonly staging: StagingWriter;
  private readonly checks: CheckWriter;
  private readonly aliases: AliasLearner;
  private verdicts: Verdict[] = [];
  private failure?: string;

  constructor(
    private readonly context: Context,
    private readonly org: Organisation,
    private readonly config: ConfigRecord,
    private readonly scan: ScanRecord,
  ) {
    const chunks = new ChunkStream(context, { org: org.id, scan: scan._id, stream: this.stream });
    this.staging = new StagingWriter(chunks, (text) => context.vault.digest(org.id, text));
    this.checks = new CheckWriter(context, scan, this.stream);
    this.aliases = new AliasLearner(context.store, org.id);
  }

  async read(report: AsyncIterable<ReportItem[]>, step?: number): Promise<void> {
    // Even after a failure, or a late write could outlast the deletion of the scan's data.
    await this.stage(report, step).finally(() => Promise.allSettled([this.staging.settle(), this.checks.settle()]));
  }

  private async stage(report: AsyncIterable<ReportItem[]>, step?: number): Promise<void> {
    for await (const items of report) {
      for (const item of items) {
        if (step !== undefined && 'at' in item) item.at = `step ${step + 1}, ${item.at}`;
        this.take(item);
        if (this.verdicts.length >= VERDICTS_PER_LOOKUP) await this.stageVerdicts();
        if (this.staging.isFull) await this.staging.flush();
        if (this.checks.isFull) await this.checks.flush();
      }
    }
  }

  async finish(): Promise<CheckedReport> {
    await this.stageVerdicts();
    await this.staging.finish();
    await this.checks.finish();
    await this.aliases.save(this.scan._id);
    const { staging, checks, stream } = this;
    const { records, skipped } = this.tally.counts;
    return {
      stream,
      entries: Math.max(staging.entries, checks.entries),
      bytes: staging.bytes + checks.bytes,
      may_have_renames: staging.mayHaveRenames,
      tools: [...this.tools],
      doubt: this.failure ?? (records > 0 && skipped === records ? 'all its records were skipped' : undefined),
      ...this.tally.coverage,
    };
  }

  private take(item: ReportItem): void {
    switch (item.type) {
      case 'record':
      case 'joined':
        this.addRecord(item.at, item.findings, item.type === 'record');
        break;
      case 'tool':
        this.addTool(item.tool);
        this.product ??= item.product;
        break;
      case 'not_failing':
        this.tally.count('not_failing');
        break;
      case 'check':
        if (this.admit(item.finding)) this.checks.addResult(item.status, item.finding);
        break;
      case 'set_aside':
        if (this.admit(item.finding)) this.staging.addFinding(item.finding, true);
        break;
      case 'skipped':
        this.tally.skip(item);
        break;
      case 'remark':
        this.remarks.add(item);
        break;
      case 'gap':
        this.tally.gap(item);
        if (!item.rule && !item.file && !item.inherent) this.failure ??= cut(maskSecrets(item.reason), 500);
        break;
      case 'verdict':
        this.verdicts.push(item);
    }
  }

  private addTool(tool: string): void {
    if (this.tools.add(tool).size > LIMITS.toolsPerReport) {
      throw new Refusal('too_large', `The report holds more than ${LIMITS.toolsPerReport} tools.`);
    }
  }

  /** Applies the scan's and the organisation's settings. Returns whether the organisation has the finding's product. */
  private admit(finding: ReportedFinding): boolean {
    const { details } = finding;
    details.product = this.scan.product ?? details.product;
    // A comment in the source must not do what only an approver may.
    if (!this.config.trust_suppressions || reservedForApprovers(this.org, details.severity))
      finding.suppression = undefined;
    if (!this.org.products.includes(details.product)) return false;
    this.addTool(finding.tool);
    this.products.add(details.product);
    this.aliases.add(details);
    return true;
  }

  private addRecord(at: string, findings: ReportedFinding[], isCounted: boolean): void {
    const unentitled = findings.find((finding) => !this.admit(finding));
    const staged = unentitled ? 0 : findings.filter((finding) => this.staging.addFinding(finding)).length;
    const reason = unentitled ? `the organisation lacks the ${unentitled.details.product} product` : OVERSIZE;
    if (isCounted && staged === 0 && findings.length > 0) this.tally.skip({ at, reason });
    else if (isCounted) this.tally.count('reported');
    else if (unentitled) throw new Refusal('forbidden', `The scan cannot be kept: ${reason}.`);
    if (staged < findings.length) this.tally.gap({ reason: `${at}: ${reason}` });
  }

  private async stageVerdicts(): Promise<void> {
    const { context, scan, verdicts } = this;
    if (verdicts.length === 0) return;
    this.verdicts = [];
    const scopes = [...this.tools].map((tool) => scopeId(scan, tool));
    const filter = { org: scan.org, _id: { $in: verdicts.map(({ id }) => id) }, scope: { $in: scopes } };
    const keys = new Map(
      (await context.store.findings.find(filter, { key: 1 }).lean()).map(({ _id, key }) => [_id, key]),
    );
    for (const verdict of verdicts) {
      const key = keys.get(verdict.id);
      if (key) {
        this.tally.counts.retests += 1;
        this.staging.addVerdict(key, verdict);
      } else
        this.tally.skip({
          at: verdict.at,
          reason: 'id: is no finding of this config, tool and target',
          isVerdict: true,
        });
    }
  }
}
