import { Refusal } from '../rules/refusal.js';
import type { DeploymentRecord } from './models/deployment.js';
import { native, type Store } from './store.js';
import { Vault, type Sealed } from './vault.js';

// The deployment key encrypts only other keys: the database's data key, and each backup's own.

export const DEPLOYMENT = 'deployment';

/** The current key, and during a rotation also the previous one. */
export type DeploymentKeys = readonly [current: Buffer, ...previous: Buffer[]];

/** Names a key without giving it away. */
export function fingerprintOf(key: Buffer): string {
  return new Vault(key).digest(DEPLOYMENT, 'fingerprint').slice(0, 8);
}

export function wrap(key: Buffer, secret: Buffer): Sealed {
  return new Vault(key).seal(DEPLOYMENT, secret);
}

/** The secret, with the key that opened it. */
export function unwrap(keys: DeploymentKeys, wrapped: Sealed): { key: Buffer; secret: Buffer } | undefined {
  for (const key of keys) {
    try {
      return { key, secret: new Vault(key).unseal(DEPLOYMENT, wrapped) };
    } catch {
      // The next one may fit.
    }
  }
  return undefined;
}

export function openDataKey(keys: DeploymentKeys, record: DeploymentRecord | null): { key: Buffer; secret: Buffer } {
  if (!record) throw new Refusal('not_found', 'MONGODB_URI: the database holds no Fixpoint deployment.');
  if (record.restoring)
    throw new Refusal('conflict', 'A restore into this database has not finished. Wait for it, or run it again.');
  const opened = unwrap(keys, record.data_key);
  if (opened) return opened;
  throw new Refusal('invalid', 'FIXPOINT_ENCRYPTION_KEY: is not the key that this database is encrypted with.');
}

/** Puts the data key under the current key, in one write. Running processes hold the data key already. */
export async function rewrapDataKey(store: Store, keys: DeploymentKeys): Promise<void> {
  const records = native(store.deployment);
  const record = await records.findOne({ _id: DEPLOYMENT });
  const { matchedCount } = await records.updateOne(
    { _id: DEPLOYMENT, data_key: record?.data_key },
    { $set: { data_key: wrap(keys[0], openDataKey(keys, record).secret) } },
    { writeConcern: { w: 'majority', journal: true } },
  );
  if (matchedCount === 0) throw new Refusal('conflict', 'Another rotation ran at the same time. Run this one again.');
}
