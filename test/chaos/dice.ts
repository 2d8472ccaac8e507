import { hash } from 'node:crypto';

/** The same rolls for the same seed and name. When they take effect is still up to the machine. */
export function dice(seed, name) {
  let rolls = 0;
  const below = (limit) => hash('sha256', `${seed} ${name} ${rolls++}`, 'buffer').readUInt32BE() % limit;
  return {
    below,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [below(2 ** 32), item])
        .sort(([one], [other]) => one - other)
        .map(([, item]) => item),
  };
}
