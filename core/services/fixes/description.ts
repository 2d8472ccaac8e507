import { nameOf } from '../../fixers/paths.js';
import type { FixChange } from '../../rules/fixes.js';
import { severityAt } from '../../rules/vocabulary.js';
import { plural, unique } from '../../rules/text.js';
import { asMarkdown, type Block, outgoingTitle } from '../../rules/write-up.js';
import type { FindingRecord } from '../../store/models/findings.js';
import type { Approval, FixRecord, Preview } from '../../store/models/fixes.js';
import type { Context } from '../context.js';
import { coveredBy, pathOf } from './record.js';

/** With these, the text stays below GitHub's 65,536 characters. */
const LISTED = 15;
const HOW = {
  dashboard: 'Signed in to Fixpoint',
  elicitation: "In an assistant's prompt that showed the diff",
  client: "Through an assistant's call, after it was shown the diff",
};

function titleOf(changes: FixChange[], findings: FindingRecord[]): string {
  const packages = unique(changes.map((change) => change.package));
  const [first] = changes;
  if (first?.package && packages.length === 1)
    return `Update ${first.package} to ${unique(changes.map(({ to }) => to)).join(' and ')}`;
  if (!packages.includes(undefined)) return `Update ${packages.length} vulnerable dependencies`;
  if (first && findings.length === 1)
    return `Fix ${findings[0]?.details.category ?? 'a finding'} in ${nameOf(first.file)}`;
  return `Fix ${plural(findings.length, 'security finding')}`;
}

function sentenceOf({ kind, file, package: name = '', from, to = '', major }: FixChange): string {
  if (kind === 'code') return `${file} gets the fix that the report proposed.`;
  return `${name} goes ${from ? `from ${from} ` : ''}to ${to}${major ? ' (a major update)' : ''}.`;
}

function some<T>(items: T[], blocksOf: (item: T) => Block | Block[]): Block[] {
  const rest =
    items.length > LISTED ? [{ sentence: `And ${items.length - LISTED} more, which the attempt lists.` }] : [];
  return [...items.slice(0, LISTED).flatMap(blocksOf), ...rest];
}

/** What the pull request and its commit say. They name findings, and hold none of their evidence. */
export async function describeFix(
  { store, publicUrl }: Context,
  fix: FixRecord,
  { changes, notes }: Preview,
  approval: Approval,
): Promise<{ title: string; body: string; message: string }> {
  const findings = await store.findings
    .find(
      { org: fix.org, _id: { $in: coveredBy(fix) } },
      'rank details.title details.category details.cwe details.resource',
    )
    .sort({ rank: -1, _id: 1 })
    .lean<FindingRecord[]>();
  const title = outgoingTitle(titleOf(changes, findings));
  const blocks: Block[] = [
    { heading: 'Findings' },
    ...some(findings, ({ _id, rank, details: { title: named, cwe, resource } }) => [
      { link: `${publicUrl}/findings/${_id}`, label: `Finding ${_id}, ${severityAt(rank)}` },
      {
        facts: [
          ['Title', named],
          ['Weakness', cwe],
          ['File', resource.file && `${resource.file}${resource.line ? `:${resource.line}` : ''}`],
        ],
      },
    ]),
    { heading: 'The fix' },
    ...some(unique(changes.map(sentenceOf)), (sentence) => ({ sentence })),
    ...(notes.length > 0 ? [{ heading: 'Before merging' }, ...some(notes, (sentence) => ({ sentence }))] : []),
    { heading: 'Approval' },
    {
      own: [
        ['Approved by', approval.person.email],
        ['How', HOW[approval.how]],
        ['When', approval.at.toISOString()],
        ['SHA-256 of the diff', approval.diff_hash],
      ],
    },
    { sentence: 'Merging resolves these findings, and the next scan verifies that. Closing opens them again.' },
    { link: publicUrl + pathOf(fix), label: 'The fix attempt in Fixpoint' },
  ];
  return {
    title,
    body: asMarkdown(blocks),
    message: `${title}\n\nFixpoint-Attempt: ${fix._id}\nApproved-by: ${approval.person.email}\n`,
  };
}
