import type { ReportedFinding, ReportItem, Verdict } from '../../formats/importer.js';
import { decodedSource, type ReportSource } from '../../formats/reading/source.js';
import { chooseFormat, IMPORTERS, type ReportFormat } from '../../formats/registry.js';
import { reservedForApprovers, type Organisation } from '../../rules/access.js';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';
import type { Product } from '../../rules/vocabulary.js';
import type { ScanRef } from '../../rules/workflow-inputs.js';
import { ChunkStream } from '../../store/chunks.js';
import type { ConfigRecord } from '../../store/models/catalogue.js';
import type { CheckedReport, ScanRecord } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import type { Context } from '../context.js';
import { loadOrganisation } from '../tenancy/organisations.js';
import { endScan } from './finish.js';
import { UNFINISHED, unfinishedScan } from './queue.js';
import { scopeId } from './scopes.js';
import { StagingWriter } from './staging.js';
import { Tally } from './tally.js';
import { uploadOf } from './upload.js';

const VERDICTS_PER_LOOKUP = 1000;
const PROGRESS_EVERY_MS = 1000;
const OVERSIZE = `makes a finding larger than ${describeBytes(LIMITS.findingBytes)}`;

/** Reads a whole report into staging. It changes no finding, so a report that fails at its last byte has done no harm. */
class ReportCheck {
  readonly tally = new Tally();
  readonly products = new Set<Product>();
  private readonly tools = new Set<string>();
  // Each attempt writes its own stream, so one that was given up on cannot spoil the next.
  private readonly stream = `staged-${newId()}`;
  private readonly staging: StagingWriter;
  private verdicts: Verdict[] = [];
  private hasCode = false;

  constructor(
    private readonly context: Context,
    private readonly org: Organisation,
    private readonly config: ConfigRecord,
    private readonly scan: ScanRecord,
  ) {
    const chunks = new ChunkStream(context, { org: org.id, scan: scan._id, stream: this.stream });
    this.staging = new StagingWriter(chunks, (text) => context.vault.digest(org.id, text));
  }

  async read(report: AsyncIterable<ReportItem[]>, step?: number): Promise<void> {
    for await (const items of report) {
      for (const item of items) {
        if (step !== undefined && 'at' in item) item.at = `step ${step + 1}, ${item.at}`;
        if (item.type === 'record') this.addRecord(item.at, item.findings);
        else if (item.type === 'tool') this.addTool(item.tool);
        else if (item.type === 'not_failing') this.tally.count('not_failing');
        else if (item.type === 'skipped') this.tally.skip(item);
        else if (item.type === 'gap') this.tally.gap(item);
        else if (this.verdicts.push(item) >= VERDICTS_PER_LOOKUP) await this.stageVerdicts();
        if (this.staging.isFull) await this.staging.flush();
      }
    }
  }

  async finish(): Promise<CheckedReport> {
    await this.stageVerdicts();
    await this.staging.finish();
    const { entries, bytes } = this.staging;
    return {
      stream: this.stream,
      entries,
      bytes,
      has_code: this.hasCode,
      tools: [...this.tools],
      ...this.tally.coverage,
    };
  }

  private addTool(tool: string): void {
    if (this.tools.add(tool).size > LIMITS.toolsPerReport) {
      throw new Refusal('too_large', `The report holds more than ${LIMITS.toolsPerReport} tools.`);
    }
  }

  private addRecord(at: string, findings: ReportedFinding[]): void {
    for (const { details } of findings) {
      details.product = this.scan.product ?? details.product;
      if (!this.org.products.includes(details.product)) {
        this.tally.skip({ at, reason: `the organisation lacks the ${details.product} product` });
        return;
      }
    }
    let staged = 0;
    for (const finding of findings) {
      // A comment in the source must not do what only an approver may.
      const trusted = this.config.trust_suppressions && !reservedForApprovers(this.org, finding.details.severity);
      if (!trusted) finding.suppression = undefined;
      this.addTool(finding.tool);
      this.products.add(finding.details.product);
      this.hasCode ||= finding.identity.kind === 'code';
      if (this.staging.addFinding(finding)) staged += 1;
    }

    if (staged === 0 && findings.length > 0) this.tally.skip({ at, reason: OVERSIZE });
    else this.tally.count('reported');
    if (staged < findings.length) this.tally.gap({ reason: `${at} ${OVERSIZE}` });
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

/** The upload's parts as sources that record how far they have been read. */
function sourcesOf(context: Context, scan: ScanRecord): ReportSource[] {
  const upload = uploadOf(context, { org: scan.org, scan: scan._id });
  let [furthest, reportedAt] = [0, Date.now()];
  return Array.from({ length: scan.steps ?? 1 }, (_, part) => {
    let start: number | undefined;
    return decodedSource(async function* () {
      let position = (start ??= furthest);
      for await (const piece of upload.read(part)) {
        furthest = Math.max(furthest, (position += piece.length));
        if (Date.now() - reportedAt > PROGRESS_EVERY_MS) {
          reportedAt = Date.now();
          await context.store.scans.updateOne(
            { org: scan.org, _id: scan._id, phase: 'checking' },
            { 'progress.done': position },
          );
        }
        yield piece;
      }
    });
  });
}

function standingGap(scan: ScanRecord, config: ConfigRecord, format: ReportFormat): string | undefined {
  if (scan.partial) return 'it is partial';
  if (scan.product === 'runtime') return 'runtime events do not repeat';
  if (config.absence_closes === false) return 'the config has absence_closes off';
  if (!config.absence_closes && !IMPORTERS[format].exhaustive) {
    return "an agent may not have tried it: send a re-test verdict, or turn on the config's absence_closes";
  }
  return undefined;
}

async function readReport(context: Context, scan: ScanRecord): Promise<Partial<ScanRecord>> {
  const org = await loadOrganisation(context, scan.org);
  const config = await context.store.configs.findOne({ org: scan.org, _id: scan.config }).lean().orFail();
  const sources = sourcesOf(context, scan);
  const stated = scan.format as ReportFormat | undefined;
  const stepwise = scan.steps !== undefined;
  const format = !stepwise && sources[0] ? await chooseFormat(sources[0], stated) : 'fixpoint';
  const importer = IMPORTERS[format];
  const check = new ReportCheck(context, org, config, scan);
  const reason = sources.length === 0 ? 'it received nothing' : standingGap(scan, config, format);
  if (reason) check.tally.gap({ reason });
  for (const [step, source] of sources.entries()) await check.read(importer.read(source), stepwise ? step : undefined);
  const checked = await check.finish();
  const { counts, skipped, notes } = check.tally;
  const products = [check.products, scan.products, [importer.product]]
    .map((list) => [...list])
    .find((list) => list.length > 0);
  const comparison = `Only compared, since ${scan.ref ?? ''} is not the config's branch (${config.branch ?? 'main or master'}).`;
  return {
    format,
    checked,
    counts,
    skipped,
    products,
    notes: [...scan.notes, ...(scan.compare_only ? [comparison] : notes)],
  };
}

/** Returns whether the scan goes on. A report that cannot be trusted ends it as failed. */
export async function checkReport(context: Context, ref: ScanRef): Promise<boolean> {
  const scan = await unfinishedScan(context, ref);
  if (!scan || scan.checked) return scan !== null;
  const { scans } = context.store;
  const unchecked = { org: ref.org, _id: ref.scan, status: UNFINISHED, checked: { $exists: false } };
  const progress = { done: 0, total: scan.bytes };
  await scans.updateOne(unchecked, {
    status: 'running',
    phase: 'checking',
    progress,
    started_at: scan.started_at ?? new Date(),
  });
  try {
    await scans.updateOne(unchecked, {
      ...(await readReport(context, scan)),
      phase: 'waiting',
      progress: { done: 0, total: 0 },
    });
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await endScan(context, ref, { error: error.message });
    return false;
  }
}
