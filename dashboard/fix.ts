import { call, element, type Session } from './api.js';

interface Fix {
  status: string;
  awaiting_approval: boolean;
  repository: string;
  base_branch: string | null;
  finding_ids: string[];
  skipped: { finding_id: string; reason: string }[];
  notes: string[];
  diff: string | null;
  diff_hash: string | null;
  request: { by: { name: string } } | null;
  approval: { email: string } | null;
  pull_request: { number: number; url: string; state: string } | null;
  error: string | null;
}

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'place', d: 'file' };

function made(tag: string, properties: object, ...children: (Node | string)[]): HTMLElement {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function diffLine(line: string): HTMLElement {
  // An invisible character could make the code read as something it is not.
  const visible = line
    .replace(/\r$/, '')
    .replace(/[^\P{Cc}\t]|\p{Cf}/gu, (hidden) => `‹U+${(hidden.codePointAt(0) ?? 0).toString(16).toUpperCase()}›`);
  return made('div', { className: LINE_KINDS[line.charAt(0)] ?? '' }, visible);
}

function statusOf({ status, awaiting_approval, request, approval, pull_request: pull, error }: Fix): (Node | string)[] {
  if (pull)
    return [
      made('a', { href: pull.url, rel: 'noreferrer' }, `Pull request ${pull.number}`),
      ` is ${pull.state}. ${approval?.email ?? ''} approved it.`,
    ];
  if (awaiting_approval) return [`${request?.by.name ?? ''} asks for a pull request with this diff. ${error ?? ''}`];
  if (status === 'preview_ready')
    return [
      approval
        ? `Approved. Opening the pull request… ${error ?? ''}`
        : 'This is a preview. Nobody has asked for its pull request.',
    ];
  return [status === 'queued' ? 'Building the diff…' : `This attempt is ${status}. ${error ?? ''}`];
}

/** Shows the attempt that the address names. Returns whether it is about to change by itself. */
export async function showFix({ user }: Session): Promise<boolean> {
  const fix = (await call('GET', location.pathname)) as Fix;
  const findings = fix.finding_ids.map(async (id) => {
    const { severity, title } = (await call('GET', `/findings/${id}`)) as { severity: string; title: string };
    const reason = fix.skipped.find(({ finding_id }) => finding_id === id)?.reason;
    return made(
      'li',
      {},
      `${severity}: `,
      made('a', { href: `/findings/${id}` }, title),
      reason ? ` (not fixed: ${reason})` : '',
    );
  });
  element('fix-findings').replaceChildren(...(await Promise.all(findings)));
  element('fix-title').textContent = `Fix for ${fix.repository}${fix.base_branch ? `, branch ${fix.base_branch}` : ''}`;
  element('fix-status').replaceChildren(...statusOf(fix));
  element('fix-notes').replaceChildren(...fix.notes.map((note) => made('li', {}, note)));
  element('diff').replaceChildren(...(fix.diff?.split('\n').slice(0, -1) ?? []).map(diffLine));
  element('decision').hidden = !fix.awaiting_approval || !['approver', 'admin'].includes(user.role);
  element('decision').dataset.hash = fix.diff_hash ?? '';
  return fix.status === 'queued' || (fix.status === 'preview_ready' && fix.approval !== null);
}

export function decide(verb: 'approve' | 'reject'): Promise<unknown> {
  const note = (element('decision-note') as HTMLInputElement).value || undefined;
  const body = verb === 'approve' ? { diff_hash: element('decision').dataset.hash, note } : { reason: note };
  return call('POST', `${location.pathname}/${verb}`, body);
}
