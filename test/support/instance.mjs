// Real Fixpoint processes for tests and benchmarks. Plain JavaScript, so that Jest's set-up and Node can both load it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const MAIN = join(ROOT, 'dist/cli/main.js');

export function scratchFolder() {
  return mkdtempSync(join(tmpdir(), 'fixpoint-test-'));
}

/** Our environment without the settings of whatever Fixpoint its user runs, so that tests never touch that one. It downloads no feeds. */
export function cleanEnvironment(settings = {}) {
  const isSetting = (name) =>
    /^(FIXPOINT|MONGODB|TEMPORAL)_/.test(name) && !/^FIXPOINT_(CACHE_DIR|\w+_PATH|\w+_MIRROR)$/.test(name);
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name))),
    FIXPOINT_FEEDS: 'false',
    ...settings,
  };
}

/** Runs `fixpoint ...args`. */
export function launch(args, settings, { command = [process.execPath, MAIN], ...options } = {}) {
  const child = spawn(command[0], [...command.slice(1), ...args], {
    env: cleanEnvironment(settings),
    cwd: ROOT,
    ...options,
  });
  const run = { child, stdout: '', stderr: '' };
  child.stdout.on('data', (text) => (run.stdout += text));
  child.stderr.on('data', (text) => (run.stderr += text));
  run.ended = once(child, 'close').then(([code]) => ({ code, stdout: run.stdout, stderr: run.stderr }));
  run.stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return run.ended;
  };
  run.printed = (label) => new RegExp(`^  ${label} +(\\S+)`, 'm').exec(run.stdout)?.[1];
  return run;
}

/** Runs a server command on a free port, and waits until it says that it is ready. */
export async function serve(command, settings, options) {
  const run = launch([command].flat(), { FIXPOINT_PORT: '0', ...settings }, options);
  await new Promise((resolve, reject) => {
    run.child.stdout.on('data', () => /is ready/.test(run.stdout) && resolve());
    run.ended.then(() => reject(new Error(`fixpoint ${command} ended: ${run.stderr}`)));
  });
  return Object.assign(run, { url: run.printed('Dashboard') });
}
