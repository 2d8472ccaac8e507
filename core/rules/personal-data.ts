function digitsOf(text: string): number[] {
  return Array.from(text.replace(/\D/g, ''), Number);
}

function passesLuhn(text: string): boolean {
  const doubled = digitsOf(text)
    .reverse()
    .map((digit, index) => (index % 2 === 0 ? digit : ((digit * 2) % 10) + Math.floor(digit / 5)));
  return doubled.reduce((sum, digit) => sum + digit, 0) % 10 === 0;
}

function passesIbanCheck(text: string): boolean {
  const compact = text.replaceAll(' ', '');
  const numeric = (compact.slice(4) + compact.slice(0, 4)).replace(/[A-Z]/g, (letter) => String(parseInt(letter, 36)));
  return BigInt(numeric) % 97n === 1n;
}

function passesSpanishCheck(text: string): boolean {
  const number = Number(text.replace(/^[XYZ]/, (letter) => String('XYZ'.indexOf(letter))).replace(/\D/g, ''));
  return text.endsWith('TRWAGMYFPDXBNJZSQVHLCKE'.charAt(number % 23));
}

/** Not part of a longer word, number, UUID or version. A percent-encoded separator does end a word. */
function standingAlone(shape: RegExp): RegExp {
  return new RegExp(String.raw`(?:(?<![\w-]|\d\.)|(?<=%[0-9A-F]{2}))(?:${shape.source})(?!\w|[.-]\w)`, 'g');
}

const IDENTIFIERS: [kind: string, shape: RegExp, check?: (text: string) => boolean][] = [
  ['iban', standingAlone(/[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?/), passesIbanCheck],
  ['card', standingAlone(/[2-6]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}/), passesLuhn],
  // United States, United Kingdom, India and Brazil, as each is usually written.
  ['national-id', standingAlone(/\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]/)],
  ['national-id', standingAlone(/[2-9]\d{3} \d{4} \d{4}(?! \d)|\d{3}\.\d{3}\.\d{3}-\d\d/)],
  ['national-id', standingAlone(/[\dXYZ]\d{7}-?[A-Z]/), passesSpanishCheck],
  ['phone', standingAlone(/\+[1-9](?:[ ().-]{0,2}\d){7,14}|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}/)],
];

const EMAIL = /(?<![\w.+-])([\w+-])[\w.+-]{0,63}(@|%40)(?=[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){0,8}\.[a-z]{2})/gi;

/** Masks emails in part, and replaces national ids, card numbers, IBANs and phone numbers. */
export function redactPersonalData(text: string): string {
  const withoutEmails = text.includes('@') || text.includes('%40') ? text.replace(EMAIL, '$1***$2') : text;
  if (!/\d(?:[ ().-]{0,2}\d){5}/.test(withoutEmails)) return withoutEmails;
  return IDENTIFIERS.reduce(
    (redacted, [kind, shape, check]) =>
      redacted.replace(shape, (match) => (!check || check(match) ? `[personal:${kind}]` : match)),
    withoutEmails,
  );
}
