import { withoutInstructions } from './injection/instructions.js';
import { withoutBeacons, withoutTemplateMarkup } from './injection/markup.js';
import { withoutInvisible } from './invisible.js';
import { maskSecrets } from './secrets.js';

const OPEN_MARK = '⟦';
const CLOSE_MARK = '⟧';

/** Tag characters spell out text that only a model sees. */
const HIDDEN_TEXT = /[\u{e0020}-\u{e007e}]{8}/u;

/** Invisible characters go first, because one in the middle of a secret would hide it from the mask. */
export function cleanForModel(text: string): string {
  return maskSecrets(withoutInvisible(text));
}

/** All that is done to a reporter's text before a model reads it, except for cutting and marking it. */
export function defused(text: string): string {
  return withoutBeacons(withoutTemplateMarkup(withoutInstructions(cleanForModel(text))));
}

/** Most imported texts are names and addresses, which get no closer look. The firewall still looks at those. */
export function maySpeak(text: string): boolean {
  return text.length >= 12 && /[^\w:/.@?=&#-]/.test(text);
}

/** Whether people should be warned that this text speaks to an assistant. */
export function speaksToAssistant(text: string): boolean {
  if (!maySpeak(text)) return false;
  const visible = withoutInvisible(text);
  return (
    (visible !== text && HIDDEN_TEXT.test(text)) || withoutTemplateMarkup(withoutInstructions(visible)) !== visible
  );
}

/** Puts text between marks that it cannot close, since any mark or look-alike inside it becomes a plain bracket. */
export function markUntrusted(text: string): string {
  return OPEN_MARK + text.replace(/[⟦〚⟬]/g, '[').replace(/[⟧〛⟭]/g, ']') + CLOSE_MARK;
}

export function withoutMarks(text: string): string {
  return text.replace(/[⟦⟧]/g, '');
}
