import assert from 'node:assert/strict';
import { openAsBlob, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mongoUri } from '../../dist/infra/embedded/mongodb.js';
import { scratchFolder, serve } from '../support/instance.mjs';

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { seconds: (performance.now() - start) / 1000, result };
}

export async function rest({ url, headers }, path, method = 'GET', body = undefined) {
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers,
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
  const answer = await response.json();
  assert.ok(response.ok, `${path}: ${answer.detail}`);
  return answer;
}

/** From the first byte sent until the scan reads as completed. */
export async function importFile(server, path, options = {}) {
  const query = new URLSearchParams({ config: 'bench', ...options });
  let scan = await rest(server, `/scans?${query}`, 'POST', await openAsBlob(path));
  while (scan.status === 'queued' || scan.status === 'running') {
    await sleep(100);
    scan = await rest(server, `/scans/${scan.id}`);
  }
  assert.equal(scan.status, 'completed', JSON.stringify(scan));
  return scan.counts;
}

export async function untilCorrelated(server) {
  for (;;) {
    const paths = await rest(server, '/attack-paths?limit=1');
    if (paths.up_to_date) return paths;
    await sleep(250);
  }
}

export async function startIn(folder, settings = {}) {
  const server = await serve('start', { FIXPOINT_DATA_DIR: folder, FIXPOINT_RATE_LIMIT: '1000000', ...settings });
  return Object.assign(server, { folder, headers: { authorization: `Bearer ${server.printed('API key')}` } });
}

/** Runs `work` against a new instance with an empty database. */
export async function withInstance(work, settings = {}) {
  const server = await startIn(scratchFolder(), settings);
  try {
    await work(server);
  } finally {
    await server.stop();
    rmSync(server.folder, { recursive: true });
  }
}

export function databaseOf({ folder }, user = 'fixpoint') {
  return mongoUri(folder, JSON.parse(readFileSync(join(folder, 'ports.json'), 'utf8')).mongodb, user);
}

export function workerOf({ child: { pid } }) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
  return children.find((child) => readFileSync(`/proc/${child}/cmdline`, 'utf8').includes('\0worker'));
}

/** A process's resident memory in MB before `work`, and its peak during it, as Linux counts them. */
export async function memoryDuring(pid, work) {
  const megabytes = (field) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024e-6;
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = megabytes('VmRSS');
  return { ...(await timed(work)), before, peak: megabytes('VmHWM') };
}

export function row(label, seconds, remark = '') {
  console.log(`  ${label.padEnd(26)}${seconds.toFixed(2).padStart(7)} s  ${remark}`);
}
