import { Listener } from '../api/listener.js';
import { messageOf } from '../core/rules/refusal.js';
import { closeContext, type Context } from '../core/services/context.js';
import { setUpFirstOrganisation } from '../core/services/tenancy/first-start.js';
import { connectDatabase, connectReadOnly, required } from '../infra/connect.js';
import { startDispatcher } from '../infra/dispatcher.js';
import { attachToEmbedded, EmbeddedServers } from '../infra/embedded/embedded.js';
import { log } from '../infra/log.js';
import { readSettings, Settings } from '../infra/settings.js';
import { Temporal } from '../infra/temporal.js';
import { runUntilStopped, type OnStop } from './lifetime.js';
import { WorkerChild } from './worker-child.js';

function serverSettings(): Settings {
  const settings = readSettings(Settings);
  log.level = settings.FIXPOINT_LOG_LEVEL;
  return settings;
}

async function holdPort(settings: Settings, onStop: OnStop): Promise<Listener> {
  const listener = new Listener(settings.FIXPOINT_HOST);
  await listener.listen(settings.FIXPOINT_PORT);
  onStop(() => listener.close());
  // Port 0 has become a real one, which links need.
  settings.FIXPOINT_PORT = listener.port;
  return listener;
}

async function connect(settings: Settings, onStop: OnStop): Promise<{ context: Context; temporal: Temporal }> {
  const temporal = new Temporal(settings, required(settings, 'TEMPORAL_ADDRESS'));
  onStop(() => temporal.close());
  const context = await connectDatabase(settings);
  onStop(() => closeContext(context));
  onStop(startDispatcher(context, temporal));
  return { context, temporal };
}

/** `alongside` is whatever else must be up before we say that we are. */
async function serveApi(
  settings: Settings,
  listener: Listener,
  onStop: OnStop,
  { alongside, demo }: { alongside?: () => Promise<void>; demo?: boolean } = {},
): Promise<void> {
  const { context, temporal } = await connect(settings, onStop);
  const reader = await connectReadOnly(settings, context);
  onStop(() => closeContext(reader));
  const [{ createApp }] = await Promise.all([import('../api/app.js'), alongside?.()]);
  const { publicUrl } = context;
  const app = createApp({
    context,
    reader,
    temporal,
    mcpWrites: settings.FIXPOINT_MCP_WRITES,
    mcpTools: { allow: settings.FIXPOINT_MCP_ALLOW_TOOLS, deny: settings.FIXPOINT_MCP_DENY_TOOLS },
    trustedProxies: settings.FIXPOINT_TRUST_PROXY,
  });

  // Last of all, so that no failure can come between making the credentials and showing them.
  const first = await setUpFirstOrganisation(context, settings.FIXPOINT_ADMIN_EMAIL);
  const welcome = first && [
    '',
    `Created the organisation "${first.org}". Keep these, since they are shown only now:`,
    `  Sign in as   ${first.email}`,
    `  Password     ${first.password}`,
    `  API key      ${first.key}`,
  ];
  // After the first organisation, which is only made in an empty database. If this fails, its credentials are still shown.
  const demoLines = demo
    ? await (
        await import('./demo.js')
      )
        .startDemo(context)
        .catch((error: unknown) => ['', `The demo could not be loaded: ${messageOf(error)}`])
    : [];
  const addresses = [
    'Fixpoint is ready.',
    `  Dashboard    ${publicUrl}`,
    `  MCP          ${publicUrl}/mcp`,
    `  Temporal UI  ${settings.TEMPORAL_UI_URL ?? "your cluster's own (set TEMPORAL_UI_URL to show it here)"}`,
  ];
  console.log([...addresses, ...(welcome ?? []), ...demoLines].join('\n'));
  listener.serve(app);
  // Again, so that requests drain before the database closes.
  onStop(() => listener.close());
}

export function runEverything({ demo = false }): Promise<never> {
  return runUntilStopped(async (onStop) => {
    const given = serverSettings();
    const listener = await holdPort(given, onStop);
    const embedded = new EmbeddedServers(given);
    onStop(() => embedded.stop());
    const settings = await embedded.start();
    const worker = new WorkerChild(settings);
    onStop(() => worker.stop());
    await serveApi(settings, listener, onStop, { alongside: () => worker.start(), demo });
  });
}

export function runApi(): Promise<never> {
  return runUntilStopped(async (onStop) => {
    const settings = attachToEmbedded(serverSettings());
    await serveApi(settings, await holdPort(settings, onStop), onStop);
  });
}

export function runWorker(): Promise<never> {
  return runUntilStopped(async (onStop) => {
    const settings = attachToEmbedded(serverSettings());
    const [{ startWorker }, { context, temporal }] = await Promise.all([
      import('../worker/worker.js'),
      connect(settings, onStop),
    ]);
    const worker = await startWorker(context, temporal);
    onStop(worker.stop);
    console.log(`The Fixpoint worker is ready, on the task queue ${settings.TEMPORAL_TASK_QUEUE}.`);
    if (process.connected) process.send?.('ready');
    await worker.ended;
  });
}
