import { Refusal } from '../rules/refusal.js';
import { isDuplicateKey } from '../store/store.js';

/** Lets a unique index decide whether a name is taken, which a look beforehand cannot do under concurrency. */
export async function unlessTaken<T>(work: Promise<T>, message: string): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw isDuplicateKey(error) ? new Refusal('conflict', message) : error;
  }
}
