export interface Session {
  user: { email: string; role: string; must_change_password: boolean };
  org: { name: string };
  csrf_token: string;
}

let session: Session | undefined;

export function element(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

export async function call(method: string, path: string, body?: object): Promise<unknown> {
  const headers = { 'Content-Type': 'application/json', 'X-CSRF-Token': session?.csrf_token ?? '' };
  const response = await fetch(`/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
  const answer: unknown = response.status === 204 ? undefined : await response.json();
  if (!response.ok) throw new Error((answer as { detail: string }).detail);
  return answer;
}

export async function loadSession(): Promise<Session | undefined> {
  session = (await call('GET', '/session').catch(() => undefined)) as Session | undefined;
  return session;
}
