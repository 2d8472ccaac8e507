import { call, element, loadSession } from './api.js';
import { decide, showFix } from './fix.js';

interface Finding {
  severity: string;
  title: string;
  resource: { name: string };
  status: string;
  due_at: string | null;
  config: string;
  tags: string[];
  suspected_injection: boolean;
}

/** The list, or the one finding or scan that the address names. */
async function load(): Promise<{ heading: string; items: Finding[] }> {
  if (location.pathname.startsWith('/findings/')) {
    const finding = (await call('GET', location.pathname)) as Finding;
    return { heading: finding.title, items: [finding] };
  }
  if (location.pathname.startsWith('/scans/')) {
    const { config, status, error } = (await call('GET', location.pathname)) as {
      config: string;
      status: string;
      error: string | null;
    };
    return { heading: `Scan of ${config}: ${status}. ${error ?? ''}`, items: [] };
  }
  const { items, count } = (await call('GET', `/findings${location.search || '?state=new'}`)) as {
    count: number;
    items: Finding[];
  };
  const shown = count > items.length ? `, of which these are the ${items.length} most severe` : '';
  const heading = `${location.search ? 'Matching' : 'Open'} findings: ${count.toLocaleString()}${shown}`;
  return {
    heading:
      count > 0 || location.search
        ? heading
        : 'No open findings. Add a report with: fixpoint import FILE --config NAME',
    items,
  };
}

async function showFindings(): Promise<void> {
  const { heading, items } = await load();
  element('count').textContent = heading;
  const rows = items.map(({ severity, title, resource, status, due_at, config, tags, suspected_injection }) => {
    const row = document.createElement('tr');
    // Findings hold real attack payloads, so they only ever go in as text.
    for (const text of [
      severity,
      title,
      resource.name,
      status,
      due_at?.slice(0, 10) ?? '',
      config,
      [...tags, ...(suspected_injection ? ['⚠ speaks to AI assistants'] : [])].join(', '),
    ])
      row.insertCell().textContent = text;
    return row;
  });
  element('rows').replaceChildren(...rows);
}

async function showNotifications(): Promise<void> {
  const { items } = (await call('GET', '/notifications?unread=true&limit=10')) as {
    items: { title: string; url: string }[];
  };
  const entries = items.map(({ title, url }) => {
    const entry = document.createElement('li');
    entry.append(Object.assign(document.createElement('a'), { textContent: title, href: url }));
    return entry;
  });
  element('notifications').replaceChildren(...entries);
  element('mark-read').hidden = items.length === 0;
}

async function render(): Promise<void> {
  const session = await loadSession();
  const page = location.pathname.startsWith('/fixes/') ? 'fix' : 'findings';
  const signedIn = session?.user.must_change_password ? 'change-password' : page;
  const view = session ? signedIn : 'sign-in';
  if (view === 'findings') await Promise.all([showFindings(), showNotifications()]);
  if (view === 'fix' && session && (await showFix(session))) setTimeout(() => attempt(Promise.resolve()), 1500);
  for (const id of ['sign-in', 'change-password', 'findings', 'fix']) element(id).hidden = id !== view;
  element('sign-out').hidden = !session;
  element('who').textContent = session ? `${session.user.email}, ${session.user.role} in ${session.org.name}` : '';
}

function attempt(action: Promise<unknown>): void {
  element('problem').textContent = '';
  action.then(render).catch((error: unknown) => (element('problem').textContent = (error as Error).message));
}

function submitTo(id: string, path: string): void {
  const form = element(id) as HTMLFormElement;
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ''));
    attempt(call('POST', path, fields).then(() => form.reset()));
  });
}

submitTo('sign-in', '/session');
submitTo('change-password', '/session/password');
element('sign-out').addEventListener('click', () => attempt(call('DELETE', '/session')));
element('mark-read').addEventListener('click', () => attempt(call('POST', '/notifications/read')));
for (const verb of ['approve', 'reject'] as const) element(verb).addEventListener('click', () => attempt(decide(verb)));
attempt(Promise.resolve());
