import { join } from 'node:path';
import { messageOf, Refusal } from '../core/rules/refusal.js';
import { canWrite, closeContext, openContext, reconnectAs, type Context } from '../core/services/context.js';
import { secretFile } from './data-dir.js';
import { publicUrlOf, type Settings } from './settings.js';

export function required(
  settings: Settings,
  name: 'MONGODB_URI' | 'MONGODB_READONLY_URI' | 'TEMPORAL_ADDRESS',
): string {
  const value = settings[name];
  if (value) return value;
  throw new Refusal(
    'invalid',
    `${name}: is required, unless \`fixpoint start\` runs its embedded server in ${settings.FIXPOINT_DATA_DIR}`,
  );
}

export function deploymentKey(settings: Settings): string {
  return settings.FIXPOINT_ENCRYPTION_KEY ?? secretFile(join(settings.FIXPOINT_DATA_DIR, 'encryption.key'), 'base64');
}

async function connecting<T>(setting: string, attempt: Promise<T>): Promise<T> {
  return attempt.catch((error: unknown) => {
    throw error instanceof Refusal
      ? error
      : new Refusal('invalid', `${setting}: cannot use the database (${messageOf(error)})`);
  });
}

export async function connectDatabase(settings: Settings): Promise<Context> {
  const uri = required(settings, 'MONGODB_URI');
  const deployment = {
    region: settings.FIXPOINT_REGION,
    rateLimit: settings.FIXPOINT_RATE_LIMIT,
    publicUrl: publicUrlOf(settings),
    workflowsUrl:
      settings.TEMPORAL_UI_URL &&
      `${settings.TEMPORAL_UI_URL}/namespaces/${encodeURIComponent(settings.TEMPORAL_NAMESPACE)}/workflows/`,
    outboundAllow: settings.FIXPOINT_OUTBOUND_ALLOW,
    registries: {
      npm: settings.FIXPOINT_NPM_REGISTRY,
      goProxy: settings.FIXPOINT_GO_PROXY,
      goSumDb: settings.FIXPOINT_GO_SUMDB,
    },
    feedUrls: settings.FIXPOINT_FEEDS
      ? { epss: settings.FIXPOINT_EPSS_URL, kev: settings.FIXPOINT_KEV_URL }
      : undefined,
  };
  return connecting('MONGODB_URI', openContext(uri, Buffer.from(deploymentKey(settings), 'base64'), deployment));
}

/** The connection that MCP tools read through. Refused if it could write, since then nothing would stand behind the promise. */
export async function connectReadOnly(settings: Settings, context: Context): Promise<Context> {
  const setting = 'MONGODB_READONLY_URI';
  const reader = await connecting(setting, reconnectAs(context, required(settings, setting)));
  const [database, readerDatabase] = [context.store.connection.name, reader.store.connection.name];
  let problem: string | undefined;
  if (readerDatabase !== database) problem = `names the database ${readerDatabase}, but MONGODB_URI names ${database}`;
  else if (await canWrite(reader)) problem = 'can write. It must sign in as a user that has only the read role';
  if (!problem) return reader;
  await closeContext(reader);
  throw new Refusal('invalid', `${setting}: ${problem}`);
}
