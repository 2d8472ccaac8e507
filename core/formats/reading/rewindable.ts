import { Refusal } from '../../rules/refusal.js';
import type { ReportSource } from './source.js';

/** Several times what it takes to tell a format. */
const KEPT_BYTES = 8 * 1024 * 1024;

/** Lets a stream that can be read once be opened again, as long as only its start was read. */
export function rewindable(bytes: AsyncIterable<Buffer>): ReportSource {
  const iterator = bytes[Symbol.asyncIterator]();
  const start: Buffer[] = [];
  let size = 0;
  return async function* () {
    if (size > KEPT_BYTES) throw new Refusal('invalid', 'The file begins with too much white space.');
    yield* [...start];
    for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
      if ((size += next.value.length) <= KEPT_BYTES) start.push(next.value);
      yield next.value;
    }
  };
}
