import { EventEmitter } from 'node:events';
import type { AddressRange } from '../rules/outbound.js';
import { gridFsBlobs, type Blobs } from '../store/blobs.js';
import type { DeploymentKeys } from '../store/deployment-key.js';
import { prepareDatabase } from '../store/migrations.js';
import type { Mirrors } from '../store/mirror/mirrors.js';
import { openStore, type Store } from '../store/store.js';
import { Vault } from '../store/vault.js';

export { isMigrated } from '../store/migrations.js';
export { requestScope, type RequestScope } from '../store/request-scope.js';
export { isDatabaseError, isDatabaseOutage } from '../store/outages.js';

/** Where fixers look up packages. */
export interface Registries {
  npm: string;
  goProxy: string;
  goSumDb: string;
}

export interface Deployment {
  region: string;
  /** Requests a minute per API key. */
  rateLimit: number;
  /** Where people reach the dashboard. */
  publicUrl: string;
  /** Followed by a workflow's id, its page in the Temporal UI. */
  workflowsUrl?: string;
  outboundAllow: AddressRange[];
  registries: Registries;
  /** Absent when downloading the feeds is turned off. */
  feedUrls?: { epss: string; kev: string };
}

/** What every service needs. */
export interface Context extends Deployment {
  store: Store;
  vault: Vault;
  blobs: Blobs;
  /** Only where `keepMirrors` was called. */
  mirrors?: Mirrors;
  /** Tells this process's dispatcher that there is work, so that it need not wait for its next look. */
  events: EventEmitter<{ outbox: [] }>;
}

export async function openContext(
  uri: string,
  keys: Buffer | DeploymentKeys,
  deployment: Deployment,
): Promise<Context> {
  const store = await openStore(uri);
  try {
    const vault = await prepareDatabase(store, Buffer.isBuffer(keys) ? [keys] : keys);
    return { ...deployment, store, vault, blobs: gridFsBlobs(store, vault), events: new EventEmitter() };
  } catch (error) {
    await store.connection.close();
    throw error;
  }
}

/** What another thread needs to make the same context. It holds the data key, and must not leave the process. */
export interface ContextSeed {
  uri: string;
  dataKey: Uint8Array;
  deployment: Deployment;
}

export function seedOf({ store, vault, blobs, mirrors, events, ...deployment }: Context, uri: string): ContextSeed {
  // Address ranges do not survive the copy, so a thread may call no private address.
  return { uri, dataKey: vault.revealSecret(), deployment: { ...deployment, outboundAllow: [] } };
}

/** It does not unwrap the data key again, so it still works after the deployment key is rotated. */
export async function contextFrom({ uri, dataKey, deployment }: ContextSeed): Promise<Context> {
  const [store, vault] = [await openStore(uri), new Vault(Buffer.from(dataKey))];
  return { ...deployment, store, vault, blobs: gridFsBlobs(store, vault), events: new EventEmitter() };
}

/** The same deployment through another database user. */
export async function reconnectAs(context: Context, uri: string): Promise<Context> {
  const store = await openStore(uri);
  return { ...context, store, blobs: gridFsBlobs(store, context.vault) };
}

const WRITE_ACTIONS = ['insert', 'update', 'remove', 'dropCollection', 'anyAction'];

interface AuthInfo {
  authenticatedUsers: unknown[];
  authenticatedUserPrivileges?: { resource: { db?: string; cluster?: boolean }; actions: string[] }[];
}

/** Asks MongoDB what this connection's user may do. With authentication off, anyone may write. */
export async function canWrite({ connection }: Store): Promise<boolean> {
  const status = await connection.getClient().db().command({ connectionStatus: 1, showPrivileges: true });
  const { authenticatedUsers, authenticatedUserPrivileges = [] } = status.authInfo as AuthInfo;
  const ours = authenticatedUserPrivileges.filter(
    ({ resource: { db, cluster } }) => !cluster && (!db || db === connection.name),
  );
  return (
    authenticatedUsers.length === 0 || ours.some(({ actions }) => actions.some((name) => WRITE_ACTIONS.includes(name)))
  );
}

export async function closeContext({ store }: Context): Promise<void> {
  await store.connection.close();
}
