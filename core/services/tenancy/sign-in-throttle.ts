import { literalPattern } from '../../rules/text.js';
import { ANY_ORG } from '../../store/schema.js';
import type { Context } from '../context.js';
import { forgive, refund, spend, type Allowance } from '../throttle.js';

const WINDOW = { seconds: 15 * 60, refusal: 'Too many wrong passwords.' };
// The tightest allowance is per address, so that a stranger's ten guesses do not lock the owner out.
const PER_PAIR: Allowance = { name: 'sign-in-pair', points: 10, ...WINDOW };
const PER_ACCOUNT: Allowance = { name: 'sign-in-account', points: 50, ...WINDOW };
const PER_ADDRESS: Allowance = { name: 'sign-in-address', points: 100, ...WINDOW };

export interface Attempt {
  email: string;
  address: string;
  /** The password is tried on several accounts, so even a success was a wrong guess at the others. */
  triesSeveral?: boolean;
}

/** Any admin can add an account under a stranger's email, and must not clear the stranger's counts through it. */
export async function isSharedEmail({ store }: Context, email: string): Promise<boolean> {
  return (await store.users.find({ email }, '_id', ANY_ORG).limit(2).lean()).length > 1;
}

/** Counts the attempt before it runs, so that parallel guesses cannot slip through, and gives it back if it succeeds. */
export async function throttled<T>(
  context: Context,
  { email, address, triesSeveral }: Attempt,
  check: () => Promise<T>,
): Promise<T> {
  const pair = `${email} ${address}`;
  await spend(context, PER_PAIR, pair);
  await spend(context, PER_ADDRESS, address);
  await spend(context, PER_ACCOUNT, email);
  const result = await check();
  if (triesSeveral) return result;
  const settlePair = (await isSharedEmail(context, email)) ? refund : forgive;
  await Promise.all([
    settlePair(context, PER_PAIR, pair),
    refund(context, PER_ADDRESS, address),
    refund(context, PER_ACCOUNT, email),
  ]);
  return result;
}

export async function forgiveSignIns(context: Context, email: string): Promise<void> {
  await forgive(context, PER_ACCOUNT, email);
  await context.store.rateLimits.deleteMany({ key: new RegExp(`^${literalPattern(`${PER_PAIR.name}:${email} `)}`) });
}
