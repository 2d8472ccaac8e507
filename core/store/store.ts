import mongoose, { type ClientSession, type Connection, type Model, type Schema } from 'mongoose';
import { acceptanceSchema } from './models/acceptances.js';
import { aliasSchema } from './models/aliases.js';
import { auditSchema } from './models/audit.js';
import { configSchema, targetSchema } from './models/catalogue.js';
import { checkSchema } from './models/checks.js';
import { connectionSchema, ticketSchema } from './models/connections.js';
import { deploymentSchema, outboxSchema, rateLimitSchema } from './models/deployment.js';
import { evidenceSchema, retestSchema } from './models/evidence.js';
import { feedEntrySchema, feedSchema } from './models/feeds.js';
import { checkoutSchema, findingSchema, historySchema, journalSchema, scopeSchema } from './models/findings.js';
import { fixSchema } from './models/fixes.js';
import { channelSchema, deliverySchema, notificationSchema } from './models/notifications.js';
import {
  assetSchema,
  inventoryPieceSchema,
  inventorySchema,
  issueSchema,
  pathSchema,
  postureSchema,
  rebuildRequestSchema,
} from './models/posture.js';
import { reportRunSchema, reportSchema, savedViewSchema } from './models/reports.js';
import { additionSchema, batchSchema, chunkSchema, coverageSchema, scanSchema } from './models/scans.js';
import { keySchema, orgSchema, sessionSchema, userSchema } from './models/tenancy.js';
import { trailSchema, versionSchema, visitSchema } from './models/trail.js';
import { unlessAbandoned } from './request-scope.js';

const SCHEMAS = {
  deployment: deploymentSchema,
  outbox: outboxSchema,
  rateLimits: rateLimitSchema,
  orgs: orgSchema,
  users: userSchema,
  sessions: sessionSchema,
  keys: keySchema,
  audit: auditSchema,
  targets: targetSchema,
  configs: configSchema,
  findings: findingSchema,
  scopes: scopeSchema,
  checkouts: checkoutSchema,
  history: historySchema,
  journal: journalSchema,
  scans: scanSchema,
  visits: visitSchema,
  trail: trailSchema,
  versions: versionSchema,
  chunks: chunkSchema,
  coverage: coverageSchema,
  batches: batchSchema,
  additions: additionSchema,
  acceptances: acceptanceSchema,
  notifications: notificationSchema,
  channels: channelSchema,
  deliveries: deliverySchema,
  evidence: evidenceSchema,
  retests: retestSchema,
  checks: checkSchema,
  aliases: aliasSchema,
  feeds: feedSchema,
  feedEntries: feedEntrySchema,
  connections: connectionSchema,
  fixes: fixSchema,
  tickets: ticketSchema,
  inventories: inventorySchema,
  inventoryPieces: inventoryPieceSchema,
  rebuildRequests: rebuildRequestSchema,
  posture: postureSchema,
  assets: assetSchema,
  issues: issueSchema,
  paths: pathSchema,
  savedViews: savedViewSchema,
  reports: reportSchema,
  reportRuns: reportRunSchema,
};

type Models = { [Name in keyof typeof SCHEMAS]: (typeof SCHEMAS)[Name] extends Schema<infer T> ? Model<T> : never };
export type Store = Models & { connection: Connection };
export type Session = ClientSession;

export async function openStore(uri: string): Promise<Store> {
  const namesDatabase = /^[^/]+\/\/[^/]+\/[^?]/.test(uri);
  const connection = await mongoose
    .createConnection(uri, {
      dbName: namesDatabase ? undefined : 'fixpoint',
      autoIndex: false,
      autoCreate: false,
      bufferCommands: false,
      ignoreUndefined: true,
      serverSelectionTimeoutMS: 5000,
    })
    .asPromise();
  const models = Object.entries(SCHEMAS).map(([name, schema]) => [name, connection.model(name, schema as Schema)]);
  return { ...(Object.fromEntries(models) as Models), connection };
}

/** Runs `work` again after a write conflict, so it must have no effect outside the session. */
export async function transaction<T>({ connection }: Store, work: (session: Session) => Promise<T>): Promise<T> {
  return connection.getClient().withSession((session) =>
    session.withTransaction(unlessAbandoned(work), {
      readConcern: { level: 'snapshot' },
      writeConcern: { w: 'majority' },
    }),
  );
}

const collections = new WeakMap<object, unknown>();

/** The driver's own collection, for bulk work where casting each document would cost more than storing it. */
export function native<T extends { _id: string }>(model: Model<T>): mongoose.mongo.Collection<T> {
  if (!collections.has(model))
    collections.set(model, model.db.getClient().db(model.db.name).collection(model.collection.name));
  return collections.get(model) as mongoose.mongo.Collection<T>;
}

/** An update that sets the given fields and removes those given as null. */
export function setOrUnset(fields: Record<string, unknown>): {
  $set: Record<string, unknown>;
  $unset: Record<string, 1>;
} {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return {
    $set: Object.fromEntries(entries.filter(([, value]) => value !== null)),
    $unset: Object.fromEntries(entries.filter(([, value]) => value === null).map(([name]) => [name, 1])),
  };
}

export function isDuplicateKey(error: unknown): boolean {
  return error instanceof mongoose.mongo.MongoServerError && error.code === 11000;
}

/** For the driver, which takes no list of fields. */
export function projectionOf(fields: readonly string[]): Record<string, 1> {
  return Object.fromEntries(fields.map((field) => [field, 1]));
}
