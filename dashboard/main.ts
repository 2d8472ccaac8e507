interface Session {
  user: { email: string; role: string; must_change_password: boolean };
  org: { name: string };
  csrf_token: string;
}

interface Findings {
  count: number;
  items: { severity: string; title: string; resource: { name: string }; config: string; tags: string[] }[];
}

let session: Session | undefined;

function element(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

async function call(method: string, path: string, body?: object): Promise<unknown> {
  const headers = { 'Content-Type': 'application/json', 'X-CSRF-Token': session?.csrf_token ?? '' };
  const response = await fetch(`api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
  const answer: unknown = response.status === 204 ? undefined : await response.json();
  if (!response.ok) throw new Error((answer as { detail: string }).detail);
  return answer;
}

async function showFindings(): Promise<void> {
  const { items, count } = (await call('GET', '/findings?state=new&limit=100')) as Findings;
  const shown = count > items.length ? `, of which these are the ${items.length} most severe` : '';
  element('count').textContent =
    count > 0
      ? `Open findings: ${count.toLocaleString()}${shown}`
      : 'No open findings. Add a report with: fixpoint import FILE --config NAME';
  const rows = items.map(({ severity, title, resource, config, tags }) => {
    const row = document.createElement('tr');
    // Findings hold real attack payloads, so they only ever go in as text.
    for (const text of [severity, title, resource.name, config, tags.join(', ')]) row.insertCell().textContent = text;
    return row;
  });
  element('rows').replaceChildren(...rows);
}

async function render(): Promise<void> {
  session = (await call('GET', '/session').catch(() => undefined)) as Session | undefined;
  const signedIn = session?.user.must_change_password ? 'change-password' : 'findings';
  const view = session ? signedIn : 'sign-in';
  if (view === 'findings') await showFindings();
  for (const id of ['sign-in', 'change-password', 'findings']) element(id).hidden = id !== view;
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
attempt(Promise.resolve());
