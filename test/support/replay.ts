import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { BUNDLE_PATH } from '../../dist/worker/bundle-path.js';
import { temporalClient } from './shared.js';

const FOLDER = 'test/fixtures/histories';
Runtime.install({ logger: new DefaultLogger('ERROR') });

/**
 * Replays the history that was recorded under this name, as an upgraded worker replays a running workflow.
 * With RECORD_HISTORIES set, a missing one is first recorded from the workflow whose id `run` returns.
 */
export async function replay(name, run) {
  const path = `${FOLDER}/${name}.json`;
  if (process.env.RECORD_HISTORIES && !existsSync(path)) {
    const handle = (await temporalClient()).workflow.getHandle(await run());
    await handle.result();
    // Workers name themselves after their process and machine.
    const history = JSON.parse(historyToJSON(await handle.fetchHistory()).replace(/"\d+@[^"]*"/g, '"worker"'));
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(path, `${JSON.stringify(history)}\n`);
  }
  await Worker.runReplayHistory({ workflowBundle: { codePath: BUNDLE_PATH } }, JSON.parse(readFileSync(path, 'utf8')));
}
