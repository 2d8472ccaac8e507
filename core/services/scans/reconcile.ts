import { maskFor } from '../../rules/concealment.js';
import { groupBy } from '../../rules/grouping.js';
import { newStanding, type LifecycleEvent } from '../../rules/lifecycle.js';
import { withEvents } from '../../rules/occurrences.js';
import { signatureOf } from '../../rules/signature.js';
import { isAfter } from '../../rules/time.js';
import { rankOf, severityAt, stateOf } from '../../rules/vocabulary.js';
import { parseWebAddress } from '../../rules/web-address.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { NO_COUNTS, type ScanCounts } from '../../store/models/scans.js';
import { newId } from '../../store/schema.js';
import type { Session } from '../../store/store.js';
import type { Context } from '../context.js';
import { keepReportedEvidence } from '../evidence/legal-hold.js';
import { attachEvidence, type Attachment } from '../evidence/upload.js';
import { ChangeSet, type Movable } from '../findings/change-set.js';
import { lastSeen } from '../findings/last-seen.js';
import { exploitIntel } from '../intel/lookup.js';
import { ensureTargets } from '../targets.js';
import { isSuperseded, provedAbsent } from './absence.js';
import { type KnownFinding, type Match, type ScanRun } from './matching.js';
import { reportedEvent, reportedFields, scanActor, textChecks, type ReportedFields } from './records.js';
import { bodyOf, type StagedFinding } from './staging.js';

type Judged = Pick<FindingRecord, '_id' | 'key' | 'rank' | 'legal_hold' | 'severity_override' | 'details'>;

/** Turns one batch's pairing into changes of findings. */
export class Reconciliation {
  private readonly counts = { ...NO_COUNTS };
  private readonly changes: ChangeSet;
  private readonly checks = textChecks();
  private readonly attachments: Attachment[] = [];
  private readonly at: Date;

  constructor(
    private readonly context: Context,
    private readonly run: ScanRun,
    private readonly session: Session,
  ) {
    this.changes = new ChangeSet(context, run.scan.org, scanActor(run));
    this.at = run.scan.scanned_at;
  }

  async apply({
    pairs,
    added,
    missing,
    unchanged,
    verdicts,
    setAside,
  }: Match): Promise<{ counts: ScanCounts; changed: boolean }> {
    this.counts.findings = unchanged + pairs.length + added.length;
    const current = pairs.filter(([, known]) => !isSuperseded(this.run, known));
    this.counts.superseded = pairs.length - current.length;
    const rewritten = current.filter(([staged, known]) => staged.digest !== known.digest);
    const retested = missing.filter((known) => verdicts.has(known._id) && !isSuperseded(this.run, known));
    const judged = await this.loadJudged([...rewritten.map(([, known]) => known), ...retested]);

    await this.create(added);
    await this.refreshAll(rewritten, judged);
    for (const [staged, known] of setAside) if (!isSuperseded(this.run, known)) this.setAside(staged, known);
    for (const [{ events }, { _id, occurrences }] of pairs)
      if (events) this.changes.set(_id, { occurrences: withEvents(occurrences, events) });
    for (const [staged, known] of current) {
      const suppressed = staged.suppression !== undefined;
      // After a later decision this scan may not act on the change, so the next one must still see it as one.
      const noted = isAfter(known.standing.since, this.at) ? { digest: 'outdated' } : { suppressed };
      if (suppressed !== (known.suppressed ?? false)) this.changes.set(known._id, noted);
      this.sight(known, reportedEvent(this.run, staged, known));
    }
    const stillExploitable = (known: KnownFinding): boolean => verdicts.get(known._id) === true;
    for (const known of missing) if (!stillExploitable(known)) this.loseSight(known);
    for (const known of retested) {
      if (stillExploitable(known))
        this.sight(known, { type: 'reported', at: this.at, signature: signatureOf(judged(known).details) });
      else {
        this.changes.set(known._id, { gone_at: this.at });
        this.move(known, { type: 'gone', at: this.at });
      }
    }
    const unmentioned = missing.filter(({ _id }) => !verdicts.has(_id));
    for (const known of await provedAbsent(this.context, this.run, unmentioned, this.session)) {
      if (known.live) this.changes.set(known._id, { gone_at: this.at });
      this.move(known, { type: 'gone', at: this.at });
    }
    for (const [staged, known] of pairs) this.attach(staged, known._id);
    await this.changes.write(this.session);
    await attachEvidence(this.context, this.run.scan, this.attachments, this.session);
    return { counts: this.counts, changed: !this.changes.isEmpty };
  }

  /** Fetches the few fields that only changed and re-tested findings need. */
  private async loadJudged(findings: KnownFinding[]): Promise<(finding: KnownFinding) => Judged> {
    const filter = { org: this.run.scan.org, _id: { $in: findings.map(({ _id }) => _id) } };
    const fields =
      'key rank legal_hold severity_override details.severity details.impacts details.cwe details.resource.name';
    const records =
      findings.length > 0
        ? await this.context.store.findings.find(filter, fields, { session: this.session }).lean<Judged[]>()
        : [];
    const byId = new Map(records.map((record) => [record._id, record]));
    return ({ _id }) => byId.get(_id) as Judged;
  }

  private attach(staged: StagedFinding, finding: string): void {
    if (staged.evidence)
      this.attachments.push({ finding, evidence: staged.evidence, mask: maskFor(bodyOf(staged).details) });
  }

  private isNewest(scope: string): boolean {
    return !isAfter(this.run.scopes.get(scope)?.seen_at, this.at);
  }

  private move(finding: Movable, event: LifecycleEvent): void {
    const move = this.changes.move(finding, event);
    if (move?.cause === 'gone') this.counts.resolved += 1;
    else if (move?.cause === 'regression') {
      this.counts.regressed += 1;
      this.changes.set(finding._id, { regressed_in: this.run.scan._id });
    } else if (move?.to.status === 'open') this.counts.reopened += 1;
  }

  private sight(known: KnownFinding, event: LifecycleEvent): void {
    if (!known.present) this.changes.set(known._id, { present: this.isNewest(known.scope), last_seen: this.at });
    this.move(known, event);
  }

  /** Fixes `last_seen`, which would otherwise go on following the scope's newest scan. */
  private loseSight(known: KnownFinding): void {
    if (!known.present || !this.isNewest(known.scope)) return;
    this.changes.set(known._id, { present: false, last_seen: lastSeen(known, this.run.scopes.get(known.scope)) });
  }

  /** The scanner's own suppression mutes an open finding. Nothing else about it changes. */
  private setAside(staged: StagedFinding, known: KnownFinding): void {
    this.loseSight(known);
    if (staged.suppression === undefined || known.suppressed || stateOf(known.standing.status) !== 'NEW') return;
    if (this.changes.move(known, reportedEvent(this.run, staged, known)))
      this.changes.set(known._id, { suppressed: true, digest: 'set aside' });
  }

  private async refreshAll(pairs: Match['pairs'], judged: (finding: KnownFinding) => Judged): Promise<void> {
    const changes = pairs.map(([staged, known]) => ({
      staged,
      known,
      fields: reportedFields(this.context, this.run.scan, staged, this.checks),
    }));
    const intelOf = await exploitIntel(
      this.context,
      changes.map(({ fields }) => fields.details),
      this.session,
    );
    for (const { staged, known, fields } of changes) {
      if (judged(known).legal_hold) await keepReportedEvidence(this.context, this.run.scan.org, known._id);
      const { epss = null, kev = null } = intelOf(fields.details);
      this.changes.set(known._id, { epss, kev });
      this.refresh(staged, fields, judged(known));
    }
  }

  private refresh(staged: StagedFinding, fields: ReportedFields, before: Judged): void {
    const id = before._id;
    const { severity } = fields.details;
    const { recorded = null, evidence_at = null, suspected_injection = null } = fields;
    this.changes.set(id, { ...fields, recorded, evidence_at, suspected_injection, rewritten_in: this.run.scan._id });
    if (staged.key !== before.key) {
      this.changes.set(id, { key: staged.key });
      this.changes.record(id, { type: 'moved', from: before.details.resource.name, to: fields.details.resource.name });
    }
    if (before.severity_override || before.rank === rankOf(severity)) return;
    this.changes.set(id, { rank: rankOf(severity) });
    this.changes.record(id, { type: 'severity', from: severityAt(before.rank), to: severity, cause: 'reported' });
  }

  private async create(added: StagedFinding[]): Promise<void> {
    const { scan, scopes } = this.run;
    const scopeOfTool = new Map([...scopes].map(([id, { tool }]) => [tool, id]));
    const created: FindingRecord[] = [];
    for (const staged of added) {
      const scope = scopeOfTool.get(staged.tool) ?? '';
      // A later complete scan did not have it, so it is already gone.
      if (isAfter(scopes.get(scope)?.complete_at, this.at)) {
        this.counts.superseded += 1;
        continue;
      }
      const finding: FindingRecord = {
        _id: newId(),
        org: scan.org,
        config: scan.config,
        scope,
        target: scan.target,
        tool: staged.tool,
        key: staged.key,
        ...reportedFields(this.context, scan, staged, this.checks),
        suppressed: staged.suppression !== undefined || undefined,
        standing: newStanding(this.at),
        rank: rankOf(staged.signature.severity),
        tags: [],
        occurrences: staged.events && withEvents(undefined, staged.events),
        first_scan: scan._id,
        first_seen: this.at,
        present: this.isNewest(scope),
        last_seen: this.at,
      };
      this.counts.new += 1;
      this.attach(staged, finding._id);
      this.changes.create(finding);
      if (finding.suppressed) this.move(finding, reportedEvent(this.run, staged));
      created.push(finding);
    }
    const intelOf = await exploitIntel(
      this.context,
      created.map(({ details }) => details),
      this.session,
    );
    for (const finding of created)
      if (finding.details.cve_id ?? finding.details.epss ?? finding.details.kev)
        Object.assign(finding, intelOf(finding.details));
    if (scan.target) return;
    const bySite = groupBy(created, ({ details: { resource } }) => [
      resource.type === 'url' ? parseWebAddress(resource.name)?.site : undefined,
    ]);
    for (const [site, target] of await ensureTargets(this.context, scan.org, [...bySite.keys()])) {
      for (const finding of bySite.get(site) ?? []) finding.target = target;
    }
  }
}
