import mongoose from 'mongoose';
import { Refusal } from '../rules/refusal.js';
import { writeArchive, type Archive } from './archive.js';
import { DEPLOYMENT, openDataKey, type DeploymentKeys } from './deployment-key.js';
import { refuseNewerFormat, requireTransactions } from './migrations.js';
import type { DeploymentRecord } from './models/deployment.js';
import { newId } from './schema.js';
import { isDuplicateKey, native, type Session, type Store } from './store.js';

const { BSON, MongoServerError } = mongoose.mongo;
type Db = mongoose.mongo.Db;
type Document = mongoose.mongo.Document;

const FRAME_BYTES = 2 * 1024 * 1024;
const SNAPSHOT_TOO_OLD = 239;
const DURABLY = { writeConcern: { w: 'majority' } } as const;
/** So that each value goes back with the BSON type that it had. */
const EXACTLY = { promoteValues: false, promoteLongs: false, bsonRegExp: true };

/** The first document of a frame. Those after it are the collection's own. */
interface Heading {
  collection: string;
  /** Only in a collection's first frame. */
  definition?: { options?: Document; indexes: Document[] };
}

/** Documents by collection. */
export type Tally = Record<string, number>;

function databaseOf({ connection }: Store): Db {
  return connection.getClient().db(connection.name);
}

/** Asked of MongoDB, so that a backup also holds what no model describes. */
async function collectionsOf(database: Db): Promise<{ name: string; options?: Document }[]> {
  const all = await database.listCollections({ type: 'collection' }, { nameOnly: false }).toArray();
  return all.filter(({ name }) => !name.startsWith('system.'));
}

function frameOf(heading: Heading, documents: Uint8Array[] = []): Buffer {
  return Buffer.concat([BSON.serialize(heading, { ignoreUndefined: true }), ...documents]);
}

async function* framesOf(database: Db, session: Session, tally: Tally): AsyncGenerator<Buffer> {
  for (const { name: collection, options } of await collectionsOf(database)) {
    const source = database.collection(collection);
    const indexes = (await source.indexes()).filter(({ name }) => name !== '_id_');
    yield frameOf({ collection, definition: { options, indexes } });
    let [held, bytes, count] = [[] as Uint8Array[], 0, 0];
    for await (const document of source.find<Uint8Array>({}, { session, raw: true })) {
      // The driver may reuse its buffer.
      held.push(Buffer.from(document));
      [bytes, count] = [bytes + document.length, count + 1];
      if (bytes < FRAME_BYTES) continue;
      yield frameOf({ collection }, held);
      [held, bytes] = [[], 0];
    }
    if (held.length > 0) yield frameOf({ collection }, held);
    tally[collection] = count;
  }
}

/** The whole database as it was at one moment, while others go on writing. Counts into `tally`. */
export async function* backUp(store: Store, keys: DeploymentKeys, tally: Tally): AsyncGenerator<Buffer> {
  const session = store.connection.getClient().startSession({ snapshot: true });
  try {
    // This first read fixes the moment.
    const record = await native(store.deployment).findOne({ _id: DEPLOYMENT }, { session });
    const { key } = openDataKey(keys, record);
    yield* writeArchive(key, record?.format_version ?? 0, framesOf(databaseOf(store), session, tally));
  } catch (error) {
    if (!(error instanceof MongoServerError) || error.code !== SNAPSHOT_TOO_OLD) throw error;
    throw new Refusal(
      'conflict',
      "The backup took longer than MongoDB keeps a snapshot. Raise the server's minSnapshotHistoryWindowInSeconds.",
    );
  } finally {
    await session.endSession();
  }
}

function split(frame: Buffer): { heading: Heading; documents: Buffer[] } {
  const documents: Buffer[] = [];
  for (let at = frame.readInt32LE(); at < frame.length; at += frame.readInt32LE(at))
    documents.push(frame.subarray(at, at + frame.readInt32LE(at)));
  return { heading: BSON.deserialize(frame.subarray(0, frame.readInt32LE())) as Heading, documents };
}

/** Reads all of it, and so refuses one that is damaged anywhere. */
export async function verifyArchive({ header, frames }: Archive): Promise<Tally> {
  refuseNewerFormat(header.format_version, 'The backup');
  const tally: Tally = {};
  for await (const frame of frames()) {
    const { heading, documents } = split(frame);
    tally[heading.collection] = (tally[heading.collection] ?? 0) + documents.length;
  }
  return tally;
}

/** Marks the database, so that no server starts on half of it. What an unfinished restore has left counts as empty. */
async function claim(store: Store, restoring: string): Promise<void> {
  const [database, records] = [databaseOf(store), native(store.deployment)];
  const others = (await collectionsOf(database)).filter(({ name }) => name !== records.collectionName);
  const notEmpty = (name: string): Refusal =>
    new Refusal(
      'conflict',
      `The database ${database.databaseName} is not empty: it holds ${name}. Restore into a new one.`,
    );
  const unfinished = { _id: DEPLOYMENT, restoring: { $exists: true } };
  if (!(await records.findOne(unfinished)))
    for (const { name } of others) if (await database.collection(name).findOne()) throw notEmpty(name);
  await records.updateOne(unfinished, { $set: { restoring } }, { upsert: true, ...DURABLY }).catch((error: unknown) => {
    throw isDuplicateKey(error) ? notEmpty('a deployment') : error;
  });
  for (const { name } of others) await database.dropCollection(name);
}

/** `expected` is what `verifyArchive` returned. */
export async function restoreArchive(store: Store, { frames }: Archive, expected: Tally): Promise<void> {
  await requireTransactions(store);
  const [database, records, restoring] = [databaseOf(store), native(store.deployment), newId()];
  await claim(store, restoring);
  const indexesOf = new Map<string, Document[]>();
  let deployment: Document | undefined;
  for await (const frame of frames()) {
    const { heading, documents } = split(frame);
    const { collection, definition } = heading;
    const values = documents.map((document) => BSON.deserialize(document, EXACTLY));
    if (collection === records.collectionName) deployment ??= values[0];
    else if (!definition) await database.collection(collection).insertMany(values, DURABLY);
    else {
      await database.createCollection(collection, definition.options);
      indexesOf.set(collection, definition.indexes);
    }
  }
  const disturbed = new Refusal('conflict', 'Something else wrote to the database during the restore. Run it again.');
  for (const [name, indexes] of indexesOf) {
    // Counted first, since an index with a time to live starts deleting.
    if ((await database.collection(name).countDocuments()) !== expected[name]) throw disturbed;
    if (indexes.length > 0) await database.command({ createIndexes: name, indexes });
  }
  const ended = await records.replaceOne({ _id: DEPLOYMENT, restoring }, deployment as DeploymentRecord, DURABLY);
  if (ended.matchedCount === 0) throw disturbed;
}
