/** A set of row numbers, 32 to a word. */
export type Bits = Int32Array;

export function noBits(size: number): Bits {
  return new Int32Array((size + 31) >>> 5);
}

export function hasBit(bits: Bits, index: number): boolean {
  return (((bits[index >>> 5] ?? 0) >>> index) & 1) === 1;
}

export function setBit(bits: Bits, index: number): void {
  bits[index >>> 5] = (bits[index >>> 5] ?? 0) | (1 << index);
}

export function without(bits: Bits, others: Bits): Bits {
  const rest = new Int32Array(bits.length);
  for (let word = 0; word < bits.length; word += 1) rest[word] = (bits[word] ?? 0) & ~(others[word] ?? 0);
  return rest;
}

let scratch = new Int32Array(0);

/** The members in order. All calls share one buffer, so the list holds only until the next. */
export function membersOf(bits: Bits): Int32Array {
  if (scratch.length < 32 * bits.length) scratch = new Int32Array(40 * bits.length);
  const members = scratch;
  let count = 0;
  for (let word = 0; word < bits.length; word += 1) {
    for (let rest = bits[word] ?? 0; rest !== 0; rest &= rest - 1)
      members[count++] = (word << 5) + 31 - Math.clz32(rest & -rest);
  }
  return members.subarray(0, count);
}
