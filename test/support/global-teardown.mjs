import { rmSync } from 'node:fs';

export default async function tearDown() {
  const { folder, server } = globalThis.shared;
  const { stderr } = await server.stop();
  rmSync(folder, { recursive: true });
  // Level 50 is an error: a request that ended in a 500, or work that failed in the worker.
  const errors = stderr.split('\n').filter((line) => /"level":(50|60|"error"|"fatal")/.test(line));
  if (errors.length > 0) throw new Error(`The server logged errors:\n${errors.join('\n')}`);
}
