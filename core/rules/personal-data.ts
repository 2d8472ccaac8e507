import { isCpf, isIban, isSpanishId, passesLuhn } from './checksums.js';
import { replaceSpans, spansBehindEscapes, type Span } from './spans.js';

// Every pattern here matches a bounded length, so redaction takes linear time. docs/evidence.md lists what is caught.

type Kind = 'iban' | 'card' | 'national-id' | 'phone';

/** Not part of a longer word, number, UUID or version. A space in a shape may also be a form's "+". */
function standingAlone(shape: RegExp): RegExp {
  const source = shape.source.replace(/\[[^\]]*\]| /g, (part) =>
    part === ' ' ? '[ +\u00a0]' : part.replace(' ', ' +\u00a0'),
  );
  return new RegExp(String.raw`(?<!\w|[\da-f]{4}-|\d[.-])(?:${source})(?!\w|\.\d|-[\da-f]{2})`, `g${shape.flags}`);
}

const SHAPES: [kind: Kind, shape: RegExp, check?: (text: string) => boolean][] = [
  ['iban', standingAlone(/[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]{4}){2,7}(?:[ -]?[A-Z0-9]{1,3})?/), isIban],
  ['iban', standingAlone(/(?![a-f]{2})[a-z]{2}\d\d(?: ?[a-z0-9]{4}){2,7}(?: ?[a-z0-9]{1,3})?/), isIban],
  [
    'card',
    standingAlone(/(?:[3-6]\d|2[2-7])\d\d(?:[ -]?\d{4}){3}|3[04-8]\d\d[ -]?\d{6}[ -]?\d{4,5}|4\d{12}|[46]\d{18}/),
    passesLuhn,
  ],
  // United States, United Kingdom, India (Aadhaar, PAN), Brazil and Spain.
  ['national-id', standingAlone(/\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]/)],
  [
    'national-id',
    standingAlone(
      /(?<!\d )[2-9]\d{3}[ -]\d{4}[ -]\d{4}(?! \d{4})|[A-Z]{3}[ABCFGHJLPT][A-Z]\d{4}[A-Z]|\d{3}\.\d{3}\.\d{3}-\d\d/,
    ),
  ],
  ['national-id', standingAlone(/\d{9}-?\d\d/), isCpf],
  ['national-id', standingAlone(/(?:\d\d\.?\d{3}\.?\d{3}|[XYZ]-?\d{7})[ -]?[A-Z]/i), isSpanishId],
  ['phone', standingAlone(/\+[1-9](?:[ ().-]{0,2}\d){7,14}|(?:1[ -])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}/)],
  [
    'phone',
    standingAlone(
      /07\d{3} ?\d{3} ?\d{3}|0\d{2,4} \d{3,4} \d{3,4}|[6-9]\d{4}[ -]\d{5}|\(\d\d\) ?9?\d{4}[ -]?\d{4}|[6-9]\d\d (?:\d{3} \d{3}|\d\d \d\d \d\d)/,
    ),
  ],
];

/** Names under which a bare number is taken for what they say. */
const LABELS: [kind: Kind, name: string][] = [
  [
    'national-id',
    String.raw`ssn|social.?security|nino|national.?(?:insurance|id)|aadha?ar|cpf|dni|nie|nif|tax.?id|passport`,
  ],
  ['phone', String.raw`(?:tele|cell|mobile)?phone|mobile|tel|fax|msisdn|tel[eé]fon[eo]|celular|m[oó]vil`],
];
const LABEL = String.raw`(?:${LABELS.map(([, name]) => `(${name})`).join('|')})(?:.?(?:number|num|no))?`;
const BARE_VALUE = String.raw`[A-Z]{0,2}[+(]?\d(?:[ ().+-]{0,2}\d){5,16}[A-Z]?`;
const LABELLED = new RegExp(
  String.raw`((?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))[a-zA-Z][\wéó-]{1,40}(?: [a-zA-Z]{2,9}){0,2})["'\]]{0,2} ?(?:[:=>]|is )\s{0,8}["']?(${BARE_VALUE})(?!\w)`,
  'g',
);
const ENDS_IN_LABEL = new RegExp(`(?:^|[^a-z])${LABEL}$`, 'i');
const WHOLE_VALUE = new RegExp(`^${BARE_VALUE}$`);

const EMAIL =
  /(?<![\p{L}\p{N}_.+-])[\p{L}\p{N}_+-]([\p{L}\p{N}_.+'-]{0,63})@(?!\d{1,5}x?\.(?:\d|png|jpe?g|webp))(?=[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){0,8}\.\p{L}{2})/gu;
const MIGHT_HOLD_NUMBER = /\d(?:[ ().+\u00a0-]{0,2}\d){5}|[A-Z]\d{4}[A-Z]/;

const MIGHT_HOLD_ANY = new RegExp(String.raw`[@%\\&]|${MIGHT_HOLD_NUMBER.source}`);

function kindNamedBy(name: string): Kind | undefined {
  const match = ENDS_IN_LABEL.exec(name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').trim());
  return match ? LABELS[match.slice(1).findIndex(Boolean)]?.[0] : undefined;
}

function spanOf(kind: Kind, text: string, start: number, length: number): Span {
  // A bare number in JSON must become a string, or the data would no longer parse.
  const isJsonNumber =
    /":\s?$/.test(text.slice(Math.max(0, start - 3), start)) &&
    /^\s?[,}]/.test(text.slice(start + length, start + length + 2));
  return { start, end: start + length, replacement: isJsonNumber ? `"[personal:${kind}]"` : `[personal:${kind}]` };
}

function* shapeSpans(text: string): Generator<Span> {
  for (const [kind, shape, check = Boolean] of SHAPES) {
    for (let match = shape.exec(text); match; match = shape.exec(text)) {
      let found = match[0];
      // An IBAN's length varies, so the pattern may have taken the next words too.
      while (kind === 'iban' && found && !check(found)) found = /^(.*)\W/.exec(found)?.[1] ?? '';
      if (found && check(found)) yield spanOf(kind, text, match.index, found.length);
      else shape.lastIndex = match.index + 1;
    }
  }
}

function* labelledSpans(text: string): Generator<Span> {
  for (const { 0: whole, 1: name = '', 2: value = '', index } of text.matchAll(LABELLED)) {
    const kind = kindNamedBy(name);
    if (kind) yield spanOf(kind, text, index + whole.length - value.length, value.length);
  }
}

/** In a table whose first line names its columns. */
function* columnSpans(text: string): Generator<Span> {
  const heading = /^[^\r\n]{1,4000}(?=[\r\n])/.exec(text)?.[0] ?? '';
  const separator = /[,;\t|]/.exec(heading)?.[0] ?? ',';
  const kinds = heading.split(separator).map((name) => kindNamedBy(name.replaceAll('"', '')));
  if (!kinds.some(Boolean)) return;
  let column = 0;
  for (const { 1: cell = '', 2: ending, index } of text.matchAll(
    new RegExp(`((?:"[^"]{0,4000}"){1,100}|[^${separator}\\r\\n]*)([${separator}\\r\\n]?)`, 'g'),
  )) {
    const kind = kinds[column];
    const value = kind && cell.replaceAll('"', '').trim();
    if (value && WHOLE_VALUE.test(value)) yield spanOf(kind, text, index + cell.indexOf(value), value.length);
    column = ending === separator ? column + 1 : 0;
  }
}

function personalSpans(text: string): Span[] {
  const emails = text.includes('@') ? [...text.matchAll(EMAIL)] : [];
  const spans = emails.map(({ 0: whole, 1: rest = '', index }) => ({
    start: index + whole.length - 1 - rest.length,
    end: index + whole.length - 1,
    replacement: '***',
  }));
  return MIGHT_HOLD_NUMBER.test(text)
    ? [...spans, ...shapeSpans(text), ...labelledSpans(text), ...columnSpans(text)]
    : spans;
}

/** Masks emails in part, and replaces national ids, card numbers, IBANs and phone numbers. */
export function redactPersonalData(text: string): string {
  if (!MIGHT_HOLD_ANY.test(text)) return text;
  return replaceSpans(text, /[%\\&]/.test(text) ? spansBehindEscapes(text, personalSpans) : personalSpans(text));
}
