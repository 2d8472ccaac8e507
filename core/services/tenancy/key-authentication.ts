import type { KeyActor } from '../../rules/access.js';
import { Refusal } from '../../rules/refusal.js';
import { isAfter, MINUTE_MS } from '../../rules/time.js';
import { ANY_ORG } from '../../store/schema.js';
import type { Context } from '../context.js';
import { spend } from '../throttle.js';
import { hashToken } from './credentials.js';
import { loadOrganisation } from './organisations.js';

function rejected(cause: string): Refusal {
  return new Refusal('unauthenticated', `The API key ${cause}.`);
}

/** Nothing is cached, so a revocation holds from the next request on every replica. */
export async function authenticateKey(context: Context, token: string): Promise<KeyActor> {
  const { store } = context;
  const region = /^fxp_([a-z0-9-]{1,20})_\w+$/.exec(token)?.[1];
  if (!region) throw rejected(`is malformed: keys look like fxp_${context.region}_…`);
  if (region !== context.region) throw rejected(`belongs to region ${region}, and this is region ${context.region}`);
  const key = await store.keys.findOne({ hash: hashToken(token) }, null, ANY_ORG).lean();
  const now = new Date();
  if (!key) throw rejected('is unknown');
  if (key.revoked_at) throw rejected('was revoked');
  if (key.expires_at && !isAfter(key.expires_at, now)) throw rejected(`expired at ${key.expires_at.toISOString()}`);
  const [org, owner] = await Promise.all([
    loadOrganisation(context, key.org),
    key.owner ? store.users.findOne({ org: key.org, _id: key.owner }).lean() : undefined,
  ]);
  if (key.owner && (!owner || owner.disabled)) throw rejected('belongs to a disabled user');
  if (!isAfter(key.last_used_at, new Date(now.getTime() - MINUTE_MS))) {
    await store.keys.updateOne({ org: key.org, _id: key._id }, { last_used_at: now });
  }
  const { _id: id, name, type, surfaces, configs, approval = 'dashboard', mcp_tools } = key;
  return {
    kind: 'key',
    org,
    id,
    name,
    role: owner?.role ?? 'admin',
    owner: key.owner,
    type,
    surfaces,
    configs,
    approval,
    mcp_tools,
  };
}

export async function spendKeyAllowance(context: Context, actor: KeyActor): Promise<void> {
  const refusal = `This key has used its ${context.rateLimit} requests a minute.`;
  await spend(context, { name: 'key', points: context.rateLimit, seconds: 60, refusal }, actor.id);
}
