import { z } from 'zod';
import { ISSUE_TYPES } from '../../posture/issue-rules.js';
import { Sketch } from '../../posture/sketch.js';
import { type Actor, demand, demandProduct } from '../../rules/access.js';
import { anyCase, commaList, Deadline, Name } from '../../rules/input.js';
import { found, Refusal } from '../../rules/refusal.js';
import { demandIssueStatus } from '../../rules/reserved.js';
import { PRODUCTS, rankOf, SEVERITIES, severityAt, stateOf, STATUSES, STATUSES_OF } from '../../rules/vocabulary.js';
import type { IssueRecord } from '../../store/models/posture.js';
import { setOrUnset, transaction } from '../../store/store.js';
import { audit } from '../audit.js';
import type { Context } from '../context.js';
import { pageOf, pageSchema, Paging } from '../paging.js';
import { containing } from '../text-filters.js';
import { maskedFor, Timestamp, timestamp } from '../views.js';
import { Coverage, currentPosture, Freshness } from './freshness.js';
import { FactorView, FindingBrief, findingBriefs } from './views.js';

export const IssueQuery = Paging.extend({
  severity: commaList(anyCase(SEVERITIES)).optional(),
  status: commaList(anyCase(STATUSES)).optional().describe('By default, open and in_progress'),
  type: commaList(anyCase(ISSUE_TYPES)).optional(),
  product: commaList(anyCase(PRODUCTS)).optional().describe('Of any of its evidence'),
  asset: Name.optional().describe("An asset's id"),
  finding: Name.optional().describe("A finding's id"),
  search: z.string().max(500).optional().describe('Part of the title, or the name or id of an asset in its graph'),
});

export const IssueSummary = z.object({
  id: z.string(),
  type: z.enum(ISSUE_TYPES),
  title: z.string(),
  severity: z.enum(SEVERITIES),
  risk_score: z.int(),
  status: z.enum(STATUSES),
  products: z.array(z.enum(PRODUCTS)),
  evidence_count: z.int(),
  assignee: z.string().nullable(),
  due_at: Timestamp.nullable(),
  first_seen: Timestamp,
});
type IssueSummary = z.infer<typeof IssueSummary>;
export const IssuePage = pageSchema(IssueSummary).extend(Coverage.shape);

export const IssueDetail = IssueSummary.extend({
  risk_factors: z.array(FactorView).describe('Their points add up to the score'),
  evidence: z.array(FindingBrief).describe('The worst first'),
  graph: Sketch,
  evidence_gone_at: Timestamp.nullable(),
  reopened_at: Timestamp.nullable(),
  ...Freshness.shape,
});

export const IssueChange = z.strictObject({
  status: anyCase(STATUSES).optional(),
  assignee: Name.nullish(),
  due_at: Deadline.nullish(),
});

function issueSummary({ _id: id, facts, status, assignee, due_at, first_seen }: IssueRecord): IssueSummary {
  const { type, title, rank, risk_score, products, findings_count } = facts;
  return {
    id,
    type,
    title,
    severity: severityAt(rank),
    risk_score,
    status,
    products,
    evidence_count: findings_count,
    assignee: assignee ?? null,
    due_at: timestamp(due_at),
    first_seen: first_seen.toISOString(),
  };
}

/** An issue that closed when the organisation lost a product still tells of that product's findings. */
function visibleIssues({ org }: Actor): object {
  return {
    org: org.id,
    $or: [{ gone_at: null }, { 'facts.products': { $not: { $elemMatch: { $nin: org.products } } } }],
  };
}

/** Highest risk first. */
export async function searchIssues(
  context: Context,
  actor: Actor,
  query: z.infer<typeof IssueQuery>,
): Promise<z.infer<typeof IssuePage>> {
  demand(actor, 'read');
  const { severity, status = [...STATUSES_OF.NEW], type, product, asset, finding, search } = query;
  for (const one of product ?? []) demandProduct(actor, one);
  const posture = await currentPosture(context, actor.org.id);
  const filter = {
    ...visibleIssues(actor),
    status: { $in: status },
    ...(severity && { 'facts.rank': { $in: severity.map(rankOf) } }),
    ...(type && { 'facts.type': { $in: type } }),
    ...(product && { 'facts.products': { $in: product } }),
    ...(asset && { 'facts.assets': asset }),
    ...(finding && { 'facts.findings': finding }),
    ...(search && {
      $and: [
        {
          $or: [
            { 'facts.title': containing(search) },
            { 'facts.graph.nodes.name': containing(search) },
            { 'facts.assets': search },
          ],
        },
      ],
    }),
  };
  const issues = context.store.issues
    .find(filter, '-facts.graph -facts.findings -facts.assets')
    .sort({ 'facts.risk_score': -1, _id: 1 })
    .lean<IssueRecord[]>();
  return { ...maskedFor(actor, await pageOf(issues, query, issueSummary)), ...posture };
}

export async function getIssue(
  context: Context,
  actor: Actor,
  id: string,
  evidenceLimit?: number,
): Promise<z.infer<typeof IssueDetail>> {
  demand(actor, 'read');
  const posture = await currentPosture(context, actor.org.id);
  const issue = found(await context.store.issues.findOne({ ...visibleIssues(actor), _id: id }).lean(), 'The issue');
  const { factors, findings, graph } = issue.facts;
  const evidence = await findingBriefs(context, actor, findings.slice(0, evidenceLimit));
  return {
    ...maskedFor(actor, issueSummary(issue)),
    risk_factors: factors,
    evidence,
    graph,
    evidence_gone_at: timestamp(issue.gone_at),
    reopened_at: timestamp(issue.reopened_at),
    ...posture,
  };
}

/** It changes none of the issue's findings, which keep their own status, SLA and reviews. */
export async function changeIssue(
  context: Context,
  actor: Actor,
  id: string,
  change: z.infer<typeof IssueChange>,
): Promise<IssueSummary> {
  demand(actor, 'change');
  if (Object.values<unknown>(change).every((value) => value === undefined))
    throw new Refusal('invalid', 'Nothing to change. Give a status, an assignee or a due date.');
  const status = change.status === 'fixed' ? 'resolved' : change.status;
  const own = { ...visibleIssues(actor), _id: id };
  return transaction(context.store, async (session) => {
    const {
      facts,
      gone_at,
      status: before,
    } = found(await context.store.issues.findOne(own, null, { session }).lean(), 'The issue');
    const opens = status && stateOf(status) === 'NEW';
    if (opens && gone_at)
      throw new Refusal('conflict', "status: the issue's evidence is gone. It opens again by itself if that returns");
    if (status) demandIssueStatus(actor, severityAt(facts.rank), status);
    const changed = await context.store.issues
      .findOneAndUpdate(own, setOrUnset({ ...change, status }), { session, returnDocument: 'after' })
      .lean()
      .orFail();
    await audit(
      context,
      actor,
      { action: 'issue.changed', subjects: [id], details: { ...change, status, from: status && before } },
      session,
    );
    return maskedFor(actor, issueSummary(changed));
  });
}
