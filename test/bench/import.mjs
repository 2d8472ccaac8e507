// Usage: npm run bench [-- FINDINGS [FORMAT…]]. docs/performance.md gives the method.
import assert from 'node:assert/strict';
import { openAsBlob, readFileSync, rmSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import mongoose from 'mongoose';
import { mongoUri } from '../../dist/infra/embedded/mongodb.js';
import { scratchFolder, serve } from '../support/instance.mjs';
import { REPORTS, writeReport } from './reports.mjs';

const count = Number(process.argv[2] ?? 100_000);
const formats = process.argv.length > 3 ? process.argv.slice(3) : Object.keys(REPORTS);

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { seconds: (performance.now() - start) / 1000, result };
}

/** From the first byte sent until the scan reads as completed. */
async function importFile(server, path) {
  const headers = { authorization: `Bearer ${server.printed('API key')}` };
  const body = await openAsBlob(path);
  let scan = await (await fetch(`${server.url}/api/v1/scans?config=bench`, { method: 'POST', headers, body })).json();
  while (scan.status === 'queued' || scan.status === 'running') {
    await sleep(200);
    scan = await (await fetch(`${server.url}/api/v1/scans/${scan.id}`, { headers })).json();
  }
  assert.equal(scan.status, 'completed', JSON.stringify(scan));
  return scan.counts;
}

async function bareInsert(folder) {
  const { mongodb: port } = JSON.parse(readFileSync(join(folder, 'ports.json'), 'utf8'));
  const client = await new mongoose.mongo.MongoClient(mongoUri(folder, port, 'fixpoint')).connect();
  try {
    const [findings, baseline] = ['findings', 'baseline'].map((name) => client.db().collection(name));
    const documents = await findings.find().toArray();
    await baseline.createIndexes((await findings.indexes()).filter(({ name }) => name !== '_id_'));
    const { seconds, result } = await timed(() => baseline.insertMany(documents, { ordered: false }));
    assert.equal(result.insertedCount, count);
    return seconds;
  } finally {
    await client.close();
  }
}

async function measure(format) {
  const folder = scratchFolder();
  const path = join(folder, 'report.json');
  await writeReport(path, REPORTS[format], count);
  const server = await serve('start', { FIXPOINT_DATA_DIR: folder, FIXPOINT_RATE_LIMIT: '100000' });
  try {
    const first = await timed(() => importFile(server, path));
    const second = await timed(() => importFile(server, path));
    assert.equal(first.result.new, count);
    assert.deepEqual([second.result.findings, second.result.new, second.result.resolved], [count, 0, 0]);
    const bare = await bareInsert(folder);
    const row = (label, seconds, ratio = '') =>
      console.log(`  ${label.padEnd(22)}${seconds.toFixed(2).padStart(7)} s  ${ratio}`);
    console.log(`${format}: ${count.toLocaleString('en-US')} findings, ${(statSync(path).size / 1e6).toFixed(0)} MB`);
    row('bare insertMany', bare);
    row('first import', first.seconds, `${(first.seconds / bare).toFixed(2)}× the bare insert`);
    row('the same report again', second.seconds, `${(second.seconds / first.seconds).toFixed(2)}× the first import`);
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

console.log(`Node ${process.version}, ${cpus().length} cores (${cpus()[0].model})`);
for (const format of formats) await measure(format);
