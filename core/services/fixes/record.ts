import type { FilePatch } from '../../fixers/patch.js';
import { type Actor, type Organisation, systemActor } from '../../rules/access.js';
import type { EventName } from '../../rules/events.js';
import { unique } from '../../rules/text.js';
import type { FixRef, FixSignal } from '../../rules/workflow-inputs.js';
import type { FixRecord, Preview } from '../../store/models/fixes.js';
import type { Session } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { findingsFor, notify, outdate, safeLine } from '../notifications/notify.js';
import { commit, orderWorkflow } from '../outbox.js';
import { loadOrganisation } from '../tenancy/organisations.js';

export const UNFINISHED = { next_at: { $exists: true } };

export function pathOf({ _id }: FixRecord): string {
  return `/fixes/${_id}`;
}

/** Named after the attempt, so that every try finds what an earlier one made. */
export function branchOf({ _id }: FixRecord): string {
  return `fixpoint/${_id}`;
}

/** The findings that its diff fixes. */
export function coveredBy({ findings, skipped }: FixRecord): string[] {
  return findings.filter((id) => !skipped.some(({ finding }) => finding === id));
}

export function awaitsApproval({ status, request, approval }: FixRecord): boolean {
  return status === 'preview_ready' && request !== undefined && !approval;
}

export function patchesOf({ vault }: Context, org: string, { patches }: Preview): FilePatch[] {
  return JSON.parse(vault.unseal(org, patches).toString()) as FilePatch[];
}

export async function loadFix(
  { store }: Context,
  { org, attempt }: FixRef,
  session?: Session,
): Promise<FixRecord | null> {
  return store.fixes.findOne({ org, _id: attempt }, null, { session }).lean();
}

/** One attempt within one transaction. Whoever changes it writes it, so two changes cannot both commit on what they read. */
export class OpenFix {
  readonly org: Organisation;

  constructor(
    readonly context: Context,
    readonly actor: Actor,
    readonly fix: FixRecord,
    readonly session: Session,
  ) {
    this.org = actor.org;
  }

  async save(change: Partial<FixRecord> = {}): Promise<void> {
    const { org, _id } = Object.assign(this.fix, change);
    await this.context.store.fixes.replaceOne({ org, _id }, this.fix, { session: this.session, upsert: true });
  }

  async audit(action: string, details: Record<string, unknown> = {}): Promise<void> {
    const { _id, findings, repository } = this.fix;
    await audit(
      this.context,
      this.actor,
      { action, subjects: [_id, ...findings], details: { repository, ...details } },
      this.session,
    );
  }

  /** Starts its workflow unless that runs. */
  async wake(signal?: FixSignal): Promise<void> {
    const { _id, org, workflow_id } = this.fix;
    const input: FixRef = { org, attempt: _id };
    await orderWorkflow(
      this.context,
      { workflow: 'fixWorkflow', workflow_id, input, signal, labels: { org: this.org.name } },
      this.session,
    );
  }

  /** Withdraws requests for approval that have not gone out yet. */
  async outdateNews(): Promise<void> {
    await outdate(this.context, this.org.id, this.fix._id, this.session);
  }

  async tell(
    event: EventName,
    title: string,
    recipients: string[],
    details: Record<string, unknown> = {},
  ): Promise<void> {
    const { context, org, fix, session } = this;
    const about = await findingsFor(
      context,
      org,
      { _id: { $in: fix.preview ? coveredBy(fix) : fix.findings } },
      session,
    );
    const news = {
      event,
      title: safeLine(title, 300),
      ...about,
      path: pathOf(fix),
      recipients,
      details: { attempt_id: fix._id, repository: fix.repository, ...details },
    };
    await notify(context, org, { ...news, topic: event === 'approval.requested' ? fix._id : undefined }, session);
  }

  /** Those who wait for the outcome. */
  get concerned(): string[] {
    const { askers, approval } = this.fix;
    return unique([...askers, ...(approval ? [approval.person.id] : [])]);
  }

  /** Ends it without a pull request. */
  async end(status: 'failed' | 'expired' | 'stale', error: string): Promise<void> {
    await this.save({ status, error, next_at: undefined });
    await this.audit(`fix.${status}`, { error });
    await this.outdateNews();
    if (this.fix.request)
      await this.tell('fix.failed', `No pull request for ${this.fix.repository}: ${error}`, this.concerned, {
        status,
        error,
      });
  }
}

/** Ends the attempts that would still push a fix for findings which no longer exist. */
export async function abandonFixes(
  context: Context,
  org: Organisation,
  findings: string[],
  session: Session,
): Promise<void> {
  const waiting = { org: org.id, findings: { $in: findings }, ...UNFINISHED, pushed: { $ne: true } };
  for (const fix of await context.store.fixes.find(waiting, null, { session }).lean()) {
    if (fix.pull_request) continue;
    const open = new OpenFix(context, systemActor(org, 'fixpoint'), fix, session);
    await open.end('stale', 'The scan that reported one of its findings was undone.');
    await open.wake('reject');
  }
}

/** Lets the server change an attempt that still has something to do. */
export async function withFix<T>(
  context: Context,
  ref: FixRef,
  work: (open: OpenFix) => Promise<T>,
): Promise<T | undefined> {
  const actor = systemActor(await loadOrganisation(context, ref.org), 'fixpoint');
  return commit(context, async (session) => {
    const fix = await loadFix(context, ref, session);
    return fix?.next_at ? work(new OpenFix(context, actor, fix, session)) : undefined;
  });
}
