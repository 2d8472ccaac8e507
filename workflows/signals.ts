import { defineSignal, setHandler } from '@temporalio/workflow';

/** For signals that only say to look at MongoDB again. Returns the function that tells how many have come. */
export function countSignals(names: readonly string[]): () => number {
  let count = 0;
  for (const name of names) {
    setHandler(defineSignal(name), () => {
      count += 1;
    });
  }
  return () => count;
}
