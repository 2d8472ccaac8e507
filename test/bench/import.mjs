import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import mongoose from 'mongoose';
import { mongoUri } from '../../dist/infra/embedded/mongodb.js';
import { importFile, row, timed, withInstance } from './measuring.mjs';
import { REPORTS, writeReport } from './reports.mjs';

const count = Number(process.env.BENCH_FINDINGS ?? 100_000);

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

async function measure(server, format) {
  const path = join(server.folder, 'report.json');
  await writeReport(path, REPORTS[format], count);
  const first = await timed(() => importFile(server, path));
  const second = await timed(() => importFile(server, path));
  assert.equal(first.result.new, count);
  assert.deepEqual([second.result.findings, second.result.new, second.result.resolved], [count, 0, 0]);
  const bare = await bareInsert(server.folder);
  console.log(`${format}: ${count.toLocaleString('en-US')} findings, ${(statSync(path).size / 1e6).toFixed(0)} MB`);
  row('bare insertMany', bare);
  row('first import', first.seconds, `${(first.seconds / bare).toFixed(2)}× the bare insert`);
  row('the same report again', second.seconds, `${(second.seconds / first.seconds).toFixed(2)}× the first import`);
}

for (const format of ['fixpoint', 'sarif']) await withInstance((server) => measure(server, format));
