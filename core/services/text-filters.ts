import { exactly, literalPattern } from '../rules/text.js';

/** A filter for any of these words, in any letter case. */
export function anyOf(field: string, words: string[] | undefined): object {
  return words ? { [field]: { $in: words.map(exactly) } } : {};
}

export function containing(text: string): RegExp {
  return new RegExp(literalPattern(text.trim()), 'i');
}
