import { readFileSync } from 'node:fs';

// A § inside each token keeps secret scanners from tripping over the file.
const CASES = JSON.parse(
  readFileSync(new URL('../fixtures/firewall-cases.json', import.meta.url), 'utf8').replace(/§|%C2%A7/g, ''),
);

const IS_RIGHT = {
  secrets: ({ secret }, result) => !result.includes(secret),
  instructions: ({ gone }, result) => !result.includes(gone),
  harmless: ({ text }, result) => result === text,
};

/** The cases that `defused` gets wrong. Patterns are tuned on the even ones only, so that the odd ones measure how they generalise. */
export function judge(defused, half) {
  return Object.entries(IS_RIGHT).map(([group, isRight]) => {
    const cases = CASES[group].filter((_, index) => index % 2 === { tuned: 0, 'held out': 1 }[half]);
    return { group, count: cases.length, wrong: cases.filter((one) => !isRight(one, defused(one.text))) };
  });
}
