import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import type { NpmRelease } from '../../core/fixers/fixer.js';
import { messageOf } from '../../core/rules/refusal.js';
import { isPassingStatus } from '../../core/rules/retry.js';
import { MINUTE_MS } from '../../core/rules/time.js';
import { OutsideFailure } from '../../core/services/connections/hosts.js';

/** Far smaller than the whole record, and enough to install by. */
const ABBREVIATED = 'application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8';
const Dist = z.object({
  tarball: z.string().optional(),
  integrity: z.string().optional(),
  shasum: z.string().optional(),
});
const Packument = z.object({ versions: z.record(z.string(), z.looseObject({ dist: Dist.optional() })).default({}) });

/** The operator names the registry, so it needs no guard. Nothing if it does not know the package. */
export async function fetchPackument(
  registry: string,
  name: string,
  accept = ABBREVIATED,
): Promise<Buffer | undefined> {
  const url = new URL(`${registry}/${name.replace('/', '%2f')}`);
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
  const headers = { accept, ...(login && { authorization: `Basic ${login}` }) };
  let status;
  try {
    const response = await fetch(url.origin + url.pathname, { headers, signal: AbortSignal.timeout(MINUTE_MS) });
    if (response.ok && response.body) return await buffer(Readable.fromWeb(response.body));
    status = response.status;
    await response.body?.cancel();
  } catch (error) {
    throw new OutsideFailure(
      'busy',
      `The npm registry could not be reached: ${messageOf((error as Error).cause ?? error)}.`,
    );
  }
  if (status === 404) return undefined;
  throw new OutsideFailure(isPassingStatus(status) ? 'busy' : 'refused', `The npm registry answered ${status}.`);
}

export async function npmReleases(registry: string, name: string): Promise<Map<string, NpmRelease> | undefined> {
  const body = await fetchPackument(registry, name);
  try {
    return body && new Map(Object.entries(Packument.parse(JSON.parse(body.toString())).versions));
  } catch {
    throw new OutsideFailure('refused', 'The answer is not that of an npm registry. Check FIXPOINT_NPM_REGISTRY.');
  }
}
