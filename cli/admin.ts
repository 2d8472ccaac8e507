import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { parseInput } from '../core/rules/input.js';
import { messageOf, Refusal } from '../core/rules/refusal.js';
import { plural } from '../core/rules/text.js';
import { closeContext, type Context } from '../core/services/context.js';
import { resetMirrors } from '../core/services/findings/selecting.js';
import { applyFeeds, loadFeed } from '../core/services/intel/load.js';
import { createKey, NewKey, revokeKey } from '../core/services/tenancy/keys.js';
import {
  allOrganisations,
  createOrganisation,
  NewOrganisation,
  operatorOf,
  Products,
} from '../core/services/tenancy/organisations.js';
import { changeOrganisation } from '../core/services/tenancy/policy.js';
import { createUser, NewUser, resetPassword } from '../core/services/tenancy/users.js';
import { connectDatabase } from '../infra/connect.js';
import { attachToEmbedded } from '../infra/embedded/embedded.js';
import { readSettings, Settings } from '../infra/settings.js';
import { userPath } from './files.js';

export type AdminOptions = Partial<
  Record<'org' | 'name' | 'email' | 'id' | 'products' | 'expiresAt' | 'file' | 'allowTools' | 'denyTools', string>
> & {
  passwordStdin?: boolean;
};

/** Each returns what to print. */
const ACTIONS = {
  async 'create-org'(context, options) {
    const { name, products } = await createOrganisation(context, parseInput(NewOrganisation, options));
    return `Created ${name} with ${products.join(', ')}.`;
  },
  async 'list-orgs'(context) {
    return (await allOrganisations(context)).map(({ name, products }) => `${name}\t${products.join()}`).join('\n');
  },
  async 'set-products'(context, { org = '', ...options }) {
    const change = parseInput(z.object({ products: Products }), options);
    const { name, products } = await changeOrganisation(context, await operatorOf(context, org), change);
    return `${name} now has ${products.join(', ')}.`;
  },
  async 'create-user'(context, { org = '', passwordStdin, ...profile }) {
    const password = passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
    const user = await createUser(
      context,
      await operatorOf(context, org),
      parseInput(NewUser, { ...profile, password }),
    );
    return user.password ?? `Created ${user.email}.`;
  },
  async 'reset-password'(context, { org = '', email = '' }) {
    return (await resetPassword(context, await operatorOf(context, org), email)).password ?? '';
  },
  async 'create-key'(context, { org = '', expiresAt, allowTools, denyTools, ...options }) {
    return (
      await createKey(
        context,
        await operatorOf(context, org),
        parseInput(NewKey, {
          ...options,
          expires_at: expiresAt,
          mcp_tools: { allow: allowTools?.split(','), deny: denyTools?.split(',') },
        }),
      )
    ).key;
  },
  async 'load-feed'(context, { file = '' }) {
    const bytes = async function* (): AsyncGenerator<Buffer> {
      try {
        yield* createReadStream(userPath(file), { highWaterMark: 1024 * 1024 });
      } catch (error) {
        throw new Refusal('invalid', `Cannot read ${file} (${messageOf(error)})`);
      }
    };
    const { _id: name, entries = 0, date = 'an unknown date' } = await loadFeed(context, bytes);
    return `Loaded ${name.toUpperCase()} of ${date} with ${plural(entries, 'CVE')}, and updated ${plural(await applyFeeds(context), 'finding')}.`;
  },
  async 'revoke-key'(context, { org = '', id = '' }) {
    return `Revoked ${(await revokeKey(context, await operatorOf(context, org), id)).name}.`;
  },
  async 'reset-mirrors'(context, { org = '' }) {
    await resetMirrors(context, (await operatorOf(context, org)).org.id);
    return 'Every API process will read its findings anew.';
  },
} satisfies Record<string, (context: Context, options: AdminOptions) => Promise<string>>;
export type AdminAction = keyof typeof ACTIONS;

export async function runAdmin(action: AdminAction, options: AdminOptions): Promise<void> {
  const context = await connectDatabase(attachToEmbedded(readSettings(Settings)));
  try {
    console.log(await ACTIONS[action](context, options));
  } finally {
    await closeContext(context);
  }
}
