import { RateLimiterMongo, RateLimiterRes } from 'rate-limiter-flexible';
import { Refusal } from '../rules/refusal.js';
import { isDuplicateKey } from '../store/store.js';
import type { Context } from './context.js';

export interface Allowance {
  name: string;
  points: number;
  seconds: number;
  refusal: string;
}

/** Counts in MongoDB, so that the allowance holds across replicas. */
function limiter({ store }: Context, { name, points, seconds }: Allowance): RateLimiterMongo {
  // A count that a crash loses does no harm, so no request waits for the disk here.
  const database = store.connection.getClient().db(store.connection.name, { writeConcern: { w: 1 } });
  return new RateLimiterMongo({
    storeClient: database,
    tableName: store.rateLimits.collection.name,
    disableIndexesCreation: true,
    keyPrefix: name,
    points,
    duration: seconds,
  });
}

export async function spend(context: Context, allowance: Allowance, key: string): Promise<void> {
  try {
    await limiter(context, allowance).consume(key);
  } catch (error) {
    if (isDuplicateKey(error)) return spend(context, allowance, key);
    if (!(error instanceof RateLimiterRes)) throw error;
    const seconds = Math.max(1, Math.ceil(error.msBeforeNext / 1000));
    throw new Refusal('rate_limited', `${allowance.refusal} Try again in ${seconds} s.`, seconds);
  }
}

export async function refund(context: Context, allowance: Allowance, key: string): Promise<void> {
  await limiter(context, allowance).reward(key);
}

export async function forgive(context: Context, allowance: Allowance, key: string): Promise<void> {
  await limiter(context, allowance).delete(key);
}
