import { maskSecrets } from './secrets.js';

export const OPEN_MARK = '⟦';
export const CLOSE_MARK = '⟧';

/** Characters that a model reads and a person does not see: controls, direction overrides, tags and fillers. */
const INVISIBLE = /[^\P{Cc}\t\n\r]|\p{Cf}|\p{Default_Ignorable_Code_Point}|\p{Cs}/gu;

/** Invisible characters go first, because one in the middle of a secret would hide it from the mask. */
export function cleanForModel(text: string): string {
  return maskSecrets(text.replace(INVISIBLE, ''));
}

/** Puts text between marks that it cannot close, since any mark or look-alike inside it becomes a plain bracket. */
export function markUntrusted(text: string): string {
  return OPEN_MARK + text.replace(/[⟦〚]/g, '[').replace(/[⟧〛]/g, ']') + CLOSE_MARK;
}

export function withoutMarks(text: string): string {
  return text.replace(/[⟦⟧]/g, '');
}
