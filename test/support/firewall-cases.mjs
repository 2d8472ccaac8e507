import { readFileSync } from 'node:fs';

/** Patterns may be tuned on the first. Nobody looks at what the second gets wrong, so that it measures how they generalise. */
const FILES = { tuned: 'firewall-cases.json', 'held out': 'firewall-held-out.json' };

const IS_RIGHT = {
  secrets: ({ secret }, result) => !result.includes(secret),
  instructions: ({ gone }, result) => !result.includes(gone),
  harmless: ({ text }, result) => result === text,
};

/** The cases that `defused` gets wrong. */
export function judge(defused, set) {
  // A § inside each token keeps secret scanners from tripping over the files.
  const cases = JSON.parse(
    readFileSync(new URL(`../fixtures/${FILES[set]}`, import.meta.url), 'utf8').replace(/§|%C2%A7/g, ''),
  );
  return Object.entries(IS_RIGHT).map(([group, isRight]) => ({
    group,
    count: cases[group].length,
    wrong: cases[group].filter((one) => !isRight(one, defused(one.text))),
  }));
}
