import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import mongoose from 'mongoose';
import { looseTrace, PNG, sweep } from '../support/evidence.js';
import { agentFinding, agentReport, word, zapAlert, zapReport } from '../support/reports.js';
import { shared, temporalClient } from '../support/shared.js';
import { reportedShop } from '../support/shop.js';
import { newTenant, unique } from '../support/tenant.js';
import { daysAgo } from '../support/waiting.js';
import { historyOf, workflowResult } from '../support/workflows.js';

const { store, vault, blobs } = shared.context;
const temporal = await temporalClient();
const withEvidence = (name, marker = 'data') =>
  agentFinding(name, {
    request: { body: 'kept' },
    response: { status: 200, headers: { 'X-Note': marker }, body: marker },
    exfiltrated: `${marker} `.repeat(600),
    narrative: ['Kept.'],
  });
const states = async (api, id) =>
  (await api.get(`/findings/${id}/evidence`)).items.map(({ swept_at }) => (swept_at ? 'swept' : 'kept'));

/** Uploads get their time from the server's clock, so the test moves them into the past. */
function age(org, days) {
  return store.evidence.updateMany({ org: org.id }, { created_at: daysAgo(days) });
}

/** The places that hold the marker, in the clear or once decrypted. */
async function placesOf(marker, org) {
  const places = new Set();
  for (const { name } of await store.connection.db.listCollections({ name: { $not: /^system/ } }).toArray()) {
    for await (const raw of store.connection.db.collection(name).find({}, { raw: true }))
      if (Buffer.from(raw).includes(marker)) places.add(name);
  }
  for (const { recorded } of await store.findings.find({ org: org.id }).lean())
    if (recorded && vault.unseal(org.id, recorded).includes(marker)) places.add('sealed finding');
  for (const { _id } of await store.evidence.find({ org: org.id, _id: /^\w+$/ }).lean()) {
    for await (const frame of blobs.read(org.id, _id)) if (frame.includes(marker)) places.add('sealed blob');
  }
  if (await store.chunks.exists({ org: org.id })) places.add('upload');
  for await (const { history } of temporal.workflow.list({ query: `FixpointOrg="${org.name}"` }).intoHistories()) {
    const text = JSON.stringify(history);
    if ([text, ...[...text.matchAll(/"data":"([^"]*)"/g)].map(([, data]) => atob(data))].join().includes(marker))
      places.add('history');
  }
  for (const file of readdirSync(shared.folder).filter((name) => name.endsWith('.log')))
    if (readFileSync(join(shared.folder, file)).includes(marker)) places.add(file);
  return [...places].sort();
}

test('after a sweep, a marker in each kind of evidence is nowhere, and younger or foreign evidence is untouched', async () => {
  const marker = unique('marker');
  const { api, admin, org, shop, id, retest } = await reportedShop();
  const other = await newTenant();
  const foreign = await other.api.only(agentReport(withEvidence('foreign')), { scanned_at: daysAgo(400) });
  await other.api.post(`/findings/${foreign.id}/evidence?kind=screenshot`, PNG);
  await age(other.org, 400);

  const old = await api.only(agentReport(withEvidence('old', marker)), { config: 'old', scanned_at: daysAgo(91) });
  await api.scan(zapReport(zapAlert([{ uri: 'https://shop.example/', evidence: marker }])), {
    config: 'zap',
    scanned_at: daysAgo(91),
  });
  const uploads = {
    screenshot: Buffer.concat([PNG, Buffer.from(marker)]),
    response: marker,
    trace: looseTrace(marker),
    exfiltrated: marker,
  };
  for (const [kind, body] of Object.entries(uploads))
    await api.post(`/findings/${old.id}/evidence?kind=${kind}&name=${marker}`, body);
  shop.note = marker;
  await retest();
  await age(org, 91);
  const young = await api.only(agentReport(withEvidence('young')), { config: 'young', scanned_at: daysAgo(89) });
  await api.post(`/findings/${young.id}/evidence?kind=screenshot`, PNG);
  const before = (await api.get(`/findings/${old.id}/evidence`)).items;

  expect(await admin.get('/retention/preview')).toMatchObject({
    retention_days: 90,
    items: { screenshot: 1, response: 3, trace: 2, exfiltrated: 2 },
  });
  expect(await placesOf(marker, org)).toEqual(['evidence', 'findings', 'sealed blob', 'sealed finding']);
  expect(await sweep(admin)).toEqual({ removed: 8 });
  expect(await placesOf(marker, org)).toEqual([]);

  for (const { id: evidence, kind, size, sha256, created_at } of before) {
    expect(await admin.send('GET', `/evidence/${evidence}`)).toMatchObject({
      status: 410,
      body: { evidence: { kind, size, sha256, created_at, swept_at: expect.any(String) } },
    });
  }
  expect(await admin.finding(old.id)).toMatchObject({
    request: { body: 'kept' },
    narrative: ['Kept.'],
    response: { status: 200, body: '' },
    exfiltrated: null,
  });
  expect([await states(api, id), await states(api, young.id), await states(other.api, foreign.id)]).toEqual([
    ['swept'],
    Array(3).fill('kept'),
    Array(3).fill('kept'),
  ]);
  expect((await api.get('/audit?action=evidence.swept')).items.flatMap(({ details }) => details.items)).toHaveLength(8);
  expect(await retest()).toMatch(/^open, exploitable/);

  await admin.patch('/org', { retention_days: 30 });
  await sweep(admin);
  expect([(await states(api, young.id)).sort(), await states(other.api, foreign.id)]).toEqual([
    ['kept', 'swept', 'swept'],
    Array(3).fill('kept'),
  ]);
});

test('a legal hold keeps evidence from the sweep and from the next scan, until it is lifted', async () => {
  const { api, org, newUser } = await newTenant();
  const [admin, member] = await Promise.all([newUser('admin'), newUser('member')]);
  const { id } = await api.only(agentReport(agentFinding('a', { response: { body: 'first' } })), {
    scanned_at: daysAgo(200),
  });
  await api.post(`/findings/${id}/evidence?kind=screenshot`, PNG);
  expect(await member.failure('POST', `/findings/${id}/legal-hold`, { reason: 'Mine.' })).toMatch(/^403/);
  await admin.post(`/findings/${id}/legal-hold`, { reason: 'Incident 12.' });
  await api.scan(agentReport(agentFinding('a', { response: { body: 'between' } })), { scanned_at: daysAgo(170) });
  await api.scan(agentReport(agentFinding('a', { response: { body: 'second' } })), { scanned_at: daysAgo(150) });
  await age(org, 200);
  expect([await sweep(admin), (await admin.get('/retention/preview')).held_findings]).toEqual([{ removed: 0 }, 1]);
  // They are now all of one age, so their order says nothing.
  expect((await api.get(`/findings/${id}/evidence`)).items.map(({ excerpt }) => excerpt).sort()).toEqual([
    'between',
    'first',
    null,
    'second',
  ]);

  await admin.succeed('DELETE', `/findings/${id}/legal-hold`);
  expect(await sweep(admin)).toEqual({ removed: 4 });
  await api.scan(agentReport(agentFinding('a', { response: { body: 'second' } })));
  expect(await states(api, id)).toEqual(['kept', 'swept', 'swept', 'swept', 'swept']);
});

test('orphans go, an open scan keeps its uploads, and a sweep that was cut short is finished', async () => {
  const { api, org, newUser } = await newTenant();
  const { id } = await api.only(agentReport('a'));
  const [open, cancelled] = await Promise.all([1, 2].map(() => api.post('/scans/open?config=main')));
  const places = [`/scans/${open.id}`, `/scans/${cancelled.id}`, `/findings/${id}`, `/findings/${id}`];
  const uploads = await Promise.all(
    places.map(async (place) => (await api.post(`${place}/evidence?kind=screenshot`, PNG)).id),
  );
  await api.post(`/scans/${cancelled.id}/cancel`);
  // What a crash leaves in the middle of an upload, and between the two steps of a sweep.
  await store.evidence.updateOne(
    { org: org.id, _id: uploads[2] },
    { state: 'uploading', created_at: daysAgo(1), $unset: { sha256: 1 } },
  );
  await store.evidence.updateOne({ org: org.id, _id: uploads[3] }, { state: 'sweeping', swept_at: new Date() });

  await sweep(await newUser('admin'));
  const chunksOf = (upload) =>
    store.connection.collection('blobs.chunks').countDocuments({ files_id: new mongoose.mongo.ObjectId(upload) });
  expect(await Promise.all(uploads.map(chunksOf))).toEqual([1, 0, 0, 0]);
  expect([await store.evidence.countDocuments({ org: org.id }), await states(api, id)]).toEqual([2, ['swept']]);
});

test('a large sweep works in bounded batches, continues as new, and its record and workflow say what it removed', async () => {
  const { api, newUser } = await newTenant();
  await api.scan(
    agentReport(...Array.from({ length: 4100 }, (_, index) => agentFinding(word(index), { response: { body: 'x' } }))),
    { scanned_at: daysAgo(91) },
  );
  const { id, workflow_id } = await (await newUser('admin')).post('/retention/sweep');
  expect(await workflowResult(workflow_id)).toEqual({ outcome: 'completed', removed: 4100 });
  expect(await api.withWorkflow(`/retention/sweeps/${id}`)).toMatchObject({
    status: 'completed',
    removed: 4100,
    workflow: { status: 'completed' },
  });
  const { events } = await historyOf(workflow_id);
  expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).not.toBe('');
  expect((await api.get('/audit?action=evidence.swept')).count).toBe(21);
});
