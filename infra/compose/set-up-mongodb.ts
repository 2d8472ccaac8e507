// Makes the compose file's MongoDB a replica set with our two users. It runs at every `up`, and can be repeated.
import { setTimeout as sleep } from 'node:timers/promises';
import mongoose from 'mongoose';
import { z } from 'zod';
import { readSettings } from '../settings.js';

const NAME = 'fixpoint';
const text = z.string();
const settings = readSettings(
  z.object({
    MONGODB_HOST: text,
    MONGODB_ROOT_PASSWORD: text,
    MONGODB_PASSWORD: text,
    MONGODB_READONLY_PASSWORD: text,
  }),
);
const USERS = [
  { user: NAME, pwd: settings.MONGODB_PASSWORD, role: 'readWrite' },
  { user: `${NAME}-read`, pwd: settings.MONGODB_READONLY_PASSWORD, role: 'read' },
];

const client = await mongoose.mongo.MongoClient.connect(`mongodb://${settings.MONGODB_HOST}`, {
  auth: { username: 'root', password: settings.MONGODB_ROOT_PASSWORD },
  directConnection: true,
  serverSelectionTimeoutMS: 120_000,
});
const admin = client.db('admin');
if (!(await client.db('local').collection('system.replset').findOne({}, { readPreference: 'nearest' })))
  await admin.command({ replSetInitiate: { _id: NAME, members: [{ _id: 0, host: settings.MONGODB_HOST }] } });
while (!(await admin.command({ hello: 1 })).isWritablePrimary) await sleep(250);
for (const { user, pwd, role } of USERS) {
  const { users } = (await admin.command({ usersInfo: user })) as { users: unknown[] };
  await admin.command({ [users.length > 0 ? 'updateUser' : 'createUser']: user, pwd, roles: [{ role, db: NAME }] });
}
await client.close();
console.log('MongoDB is ready.');
