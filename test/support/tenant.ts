import { randomUUID } from 'node:crypto';
import { systemActor } from '../../core/rules/access.js';
import { PRODUCTS, SURFACES } from '../../core/rules/vocabulary.js';
import { createKey } from '../../core/services/tenancy/keys.js';
import { createOrganisation } from '../../core/services/tenancy/organisations.js';
import { createUser } from '../../core/services/tenancy/users.js';
import { Api } from './client.js';
import { shared } from './shared.js';

export const unique = (prefix) => `${prefix}-${randomUUID().slice(0, 8)}`;

/** A new organisation, made as the operator makes one, with a read-write key as `api`. */
export async function newTenant({ products = [...PRODUCTS], on: { context, url } = shared } = {}) {
  const org = await createOrganisation(context, { name: unique('org'), products });
  const operator = systemActor(org, 'operator');
  const newKey = async (settings = {}) => {
    const defaults = { name: 'test', type: 'api-readwrite', surfaces: [...SURFACES] };
    const { key, id } = await createKey(context, operator, { ...defaults, ...settings });
    return Object.assign(Api.withKey(url, key), { id });
  };
  const newUser = async (role) => {
    const { email, password } = await createUser(context, operator, { email: `${unique(role)}@example.com`, role });
    return Api.signIn(url, { email, password });
  };
  return { org, operator, newKey, newUser, api: await newKey() };
}
