import { resolve } from 'node:path';

/** Under `npm run`, the working folder is the clone's and not the user's. */
export function userPath(file: string): string {
  return resolve((process.env.npm_lifecycle_event === 'fixpoint' && process.env.INIT_CWD) || '', file);
}
