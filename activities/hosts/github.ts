import { z } from 'zod';
import type { AddressRange } from '../../core/rules/outbound.js';
import { type CodeHost, type Endpoint, OutsideFailure } from '../../core/services/connections/hosts.js';
import { HostClient, unlessMissing, urlPath } from './client.js';
import { Commit, Created, filed, Issue, markedBody, markedIssue, Pull, Repository, SETTLE_MS, Tree } from './shapes.js';

const Ref = z.object({ object: Created });
const GitCommit = z.object({ tree: Created });

/** Enterprise Server has its API under a path, and GitHub's own sites on a host beside them. */
export function apiRootOf(url: string): string {
  const { hostname } = new URL(url);
  if (hostname.startsWith('api.') && hostname.endsWith('.ghe.com')) return url;
  return /^(www\.)?github\.com$|\.ghe\.com$/.test(hostname)
    ? `https://api.${hostname.replace(/^www\./, '')}`
    : `${url}/api/v3`;
}

export function github(allowed: readonly AddressRange[], endpoint: Endpoint): CodeHost {
  const { url, project, token } = endpoint;
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/vnd.github+json',
    'x-github-api-version': '2022-11-28',
  };
  const api = new HostClient(allowed, endpoint, {
    name: 'GitHub',
    base: `${apiRootOf(url)}/repos/${project}`,
    headers,
    writeGapMs: 1000,
  });
  return {
    settleMs: SETTLE_MS,
    describe: () => api.get(Repository, ''),
    // An empty repository answers 409.
    head: async (branch) =>
      (await unlessMissing(api.get(Ref, `/git/ref/heads/${urlPath(branch)}`), [404, 409]))?.object.sha,
    async list(_commit, { path, id }) {
      const { tree, truncated } = await api.get(Tree, `/git/trees/${id}`);
      if (truncated) throw new OutsideFailure('refused', `The folder /${path} holds more files than GitHub lists.`);
      return tree ?? [];
    },
    read: (_commit, { path, id }) => api.file(path, `/git/blobs/${id}`, {}, 'application/vnd.github.raw+json'),
    commit: (id) => api.get(Commit, `/commits/${id}`),
    async push({ branch, base, message, files }) {
      const entries = [];
      for (const { path, mode, content } of files) {
        const { sha } = await api.post(Created, '/git/blobs', {
          content: content.toString('base64'),
          encoding: 'base64',
        });
        entries.push({ path, mode, type: 'blob', sha });
      }
      // Without the base tree, the commit would delete every other file.
      const { tree: baseTree } = await api.get(GitCommit, `/git/commits/${base}`);
      const tree = await api.post(Created, '/git/trees', { base_tree: baseTree.sha, tree: entries });
      const { sha } = await api.post(Created, '/git/commits', { message, tree: tree.sha, parents: [base] });
      await api.post(Ref, '/git/refs', { ref: `refs/heads/${branch}`, sha });
    },
    findPull: async (branch) =>
      (
        await api.all(z.array(Pull), '/pulls', {
          head: `${project.split('/')[0] ?? ''}:${branch}`,
          state: 'all',
          per_page: 100,
        })
      ).at(-1),
    openPull: ({ branch, base, title, body }) => api.post(Pull, '/pulls', { title, head: branch, base, body }),
    getPull: (number) => api.get(Pull, `/pulls/${number}`),
    findTicket: async (marker, since) =>
      markedIssue(
        await api.all(z.array(Issue), '/issues', { state: 'all', since: since.toISOString(), per_page: 100 }),
        marker,
      ),
    awaitTurn: () => api.awaitTurn(),
    createTicket: async ({ title, body, marker }) =>
      filed(await api.postNow(Issue, '/issues', { title, body: markedBody(body, marker) })),
  };
}
