import assert from 'node:assert/strict';
import { openAsBlob, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratchFolder, serve } from '../support/instance.mjs';

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { seconds: (performance.now() - start) / 1000, result };
}

/** From the first byte sent until the scan reads as completed. */
export async function importFile(server, path, config = 'bench') {
  const { headers } = server;
  const body = await openAsBlob(path);
  let scan = await (
    await fetch(`${server.url}/api/v1/scans?config=${config}`, { method: 'POST', headers, body })
  ).json();
  while (scan.status === 'queued' || scan.status === 'running') {
    await sleep(200);
    scan = await (await fetch(`${server.url}/api/v1/scans/${scan.id}`, { headers })).json();
  }
  assert.equal(scan.status, 'completed', JSON.stringify(scan));
  return scan.counts;
}

/** Runs `work` against a new instance with an empty database. */
export async function withInstance(work, settings = {}) {
  const folder = scratchFolder();
  const server = await serve('start', { FIXPOINT_DATA_DIR: folder, FIXPOINT_RATE_LIMIT: '1000000', ...settings });
  try {
    await work(Object.assign(server, { folder, headers: { authorization: `Bearer ${server.printed('API key')}` } }));
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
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
