import { literalPattern } from '../../rules/text.js';
import type { Context } from '../context.js';
import { forgive, refund, spend, type Allowance } from '../throttle.js';

const WINDOW = { seconds: 15 * 60, refusal: 'Too many wrong passwords.' };
// The tightest allowance is per address, so that a stranger's ten guesses do not lock the owner out.
const PER_PAIR: Allowance = { name: 'sign-in-pair', points: 10, ...WINDOW };
const PER_ACCOUNT: Allowance = { name: 'sign-in-account', points: 50, ...WINDOW };
const PER_ADDRESS: Allowance = { name: 'sign-in-address', points: 100, ...WINDOW };

/** Counts the attempt before it runs, so that parallel guesses cannot slip through, and gives it back if it succeeds. */
export async function throttled<T>(
  context: Context,
  email: string,
  address: string,
  attempt: () => Promise<T>,
): Promise<T> {
  await spend(context, PER_PAIR, `${email} ${address}`);
  await spend(context, PER_ADDRESS, address);
  await spend(context, PER_ACCOUNT, email);
  const result = await attempt();
  await Promise.all([
    forgive(context, PER_PAIR, `${email} ${address}`),
    refund(context, PER_ADDRESS, address),
    refund(context, PER_ACCOUNT, email),
  ]);
  return result;
}

export async function forgiveSignIns(context: Context, email: string): Promise<void> {
  await forgive(context, PER_ACCOUNT, email);
  await context.store.rateLimits.deleteMany({ key: new RegExp(`^${literalPattern(`${PER_PAIR.name}:${email} `)}`) });
}
