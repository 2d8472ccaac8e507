import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import mongoose from 'mongoose';
import { isDatabaseOutage } from '../../core/platform/outages.js';
import { cleanUp } from '../support/clean-up.js';
import { shared } from '../support/shared.js';
import { unique } from '../support/tenant.js';

const FATAL = 'break-the-line';

/** A collection behind a line to MongoDB that breaks when `FATAL` is sent. */
async function fragileCollection() {
  const server = createServer((near) => {
    const far = connect(shared.ports.mongodb, '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => undefined);
    near.on('data', (bytes) => (bytes.includes(FATAL) ? near.resetAndDestroy() : far.write(bytes)));
    near.on('close', () => far.destroy());
    far.pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const uri = shared.mongoUri('root').replace(`:${shared.ports.mongodb}/`, `:${server.address().port}/`);
  const client = await new mongoose.mongo.MongoClient(uri).connect();
  cleanUp(async () => (await client.close(), server.close()));
  return client.db(unique('db')).collection('things');
}

const things = await fragileCollection();
const failureOf = (work) =>
  work.then(
    () => 'none',
    (error) => (isDatabaseOutage(error) ? 'outage' : error.code),
  );

test.each([
  ['findOne', { _id: FATAL }],
  ['insertOne', { _id: FATAL }],
  ['insertMany', [{ _id: FATAL }]],
  ['bulkWrite', [{ deleteOne: { filter: { _id: FATAL } } }]],
])('a connection that breaks during %s is an outage', async (method, input) => {
  expect(await failureOf(things[method](input))).toBe('outage');
});

test.each(['insertOne', 'insertMany'])('so is one that breaks while a large %s is still being sent', async (method) => {
  const large = { _id: FATAL, text: 'x'.repeat(15_000_000) };
  expect(await failureOf(things[method](method === 'insertOne' ? large : [large]))).toBe('outage');
});

test("so is the socket's own error for a write just after the server has hung up", async () => {
  const server = createServer((socket) => socket.end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const socket = connect(server.address().port, '127.0.0.1').resume();
  socket.on('finish', () => socket.write('late'));
  const [error] = await once(socket, 'error');
  server.close();
  expect([error.code, isDatabaseOutage(error)]).toEqual(['EPIPE', true]);
});

test('a bulk write that MongoDB refuses is no outage', async () => {
  expect(await failureOf(things.insertMany([{ _id: 'twice' }, { _id: 'twice' }]))).toBe(11_000);
});

test.each([
  ['ShutdownInProgress', 91, true],
  ['PrimarySteppedDown', 189, true],
  ['NotWritablePrimary', 10_107, true],
  ['InterruptedAtShutdown', 11_600, true],
  ['Unauthorized', 13, false],
  ['MaxTimeMSExpired', 50, false],
])('the answer %s (%d) is an outage: %s', (codeName, code, expected) => {
  expect(isDatabaseOutage(new mongoose.mongo.MongoServerError({ codeName, code }))).toBe(expected);
});

test('a cursor that the server has lost, as in a restart, is an outage', async () => {
  await things.insertMany([{ _id: 'first' }, { _id: 'second' }]);
  const cursor = things.find({}, { batchSize: 1 });
  await cursor.next();
  await things.client.db(things.dbName).command({ killCursors: things.collectionName, cursors: [cursor.id] });
  expect(await failureOf(cursor.next())).toBe('outage');
});
