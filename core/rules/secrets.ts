import type { Headers } from './finding.js';
import { decodeLoosely } from './text.js';

// Every pattern here starts at a fixed word and either is bounded or cannot fail once it has begun to consume,
// so masking takes linear time on hostile text.

export function secretMask(kind: string): string {
  return `[secret:${kind}]`;
}

const MASK = /^\[secret:[a-z-]{1,30}\]$/;

const TOKEN_SHAPES: [kind: string, shape: RegExp][] = [
  ['private-key', /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z ]{0,50}-----|$)/],
  ['jwt', /(?<![\w-])eyJ[\w-]{8,2000}\.[\w-]{2,}(?:\.[\w-]*)?/],
  ['aws-key-id', /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b/],
  ['github-token', /(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{20})\w*/],
  ['gitlab-token', /gl(?:pat|rt|dt|ptt)-[\w-]{20}[\w.-]*/],
  ['slack-token', /(?:xox[abeoprs]|xapp)-\d[\w-]{10,}/],
  ['slack-webhook', /(?<=hooks\.slack\.com\/services\/)[\w/]{10,}/],
  ['stripe-key', /[sr]k_(?:live|test)_[A-Za-z0-9]{10,}/],
  ['webhook-secret', /whsec_[\w+/=]{20,}/],
  ['google-key', /(?:AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,})/],
  ['npm-token', /npm_[A-Za-z0-9]{36,}/],
  ['pypi-token', /pypi-AgE[\w-]{20,}/],
  ['sendgrid-key', /SG\.[\w-]{16,32}\.[\w-]{16,}/],
  ['vault-token', /hv[sb]\.[\w-]{20,}/],
  ['api-key', /\bsk-(?:(?:ant|proj|svcacct)-[\w-]{20,}|[A-Za-z0-9]{32,})/],
  ['fixpoint-key', /fxp_[a-z0-9-]{1,20}_[A-Za-z0-9]{20,}/],
];
const ANY_TOKEN = new RegExp(TOKEN_SHAPES.map(([, shape]) => `(${shape.source})`).join('|'), 'g');

/** Every shape above holds one of these, and looking for them is several times quicker. */
const TOKEN_START = /---|eyJ|A[KSBCI][ICz]|[a-z]_|gl[a-z]{2,3}-|x(?:ox|app)|\/services\/|ya29|GOC|-AgE|SG\.|hv[sb]|sk-/;

const PASSWORD_WORD = 'pass(?:word|wd|phrase|code)|pwd|(?<![a-z])pass';
const SECRET_WORD =
  `${PASSWORD_WORD}|secret|token|(?:api|access|secret|private|account|signing|encryption)[_-]?key|credentials?|` +
  'sess(?:ion)?(?:[_-]?(?:id|key))?|signature|[cx]srf|(?<![a-z])(?:sid|sig|auth|otp|jwt)';
const FIELD = `(${SECRET_WORD})s?(?:[_-]?(?:confirm(?:ation)?|hash|value|new|old|current|repeat|base|string|data|\\d)){0,2}`;
const IS_PASSWORD = new RegExp(`^(?:${PASSWORD_WORD})$`, 'i');
export const SECRET_FIELD = new RegExp(`${FIELD}$`, 'i');

/** A quoted value may hold escapes, or sit inside another JSON string. Its closing quote is optional. */
const QUOTED = String.raw`\\"(?:[^\\]|\\(?!"))*|"(?:[^"\\\n]|\\.)*|'(?:[^'\\\n]|\\.)*`;
/** What follows a semicolon belongs to the value, unless it is the next pair of a cookie or a connection string. */
const BARE = String.raw`[^\s&;,"'<>{}\\=][^\s&;,"'<>{}\\]*(?:;[^\s&;,"'<>{}\\=]{1,200}(?![^\s&;,"']))?`;
const ASSIGNMENT = new RegExp(
  String.raw`(${FIELD}(?:\]|%5D)?\\?["']?\]?[ \t]{0,60}(=>|:=|[:=])(?:\s{0,60}(?:\[\s{0,60})?(?=\\?["'])|[ \t]{0,60}))(${QUOTED}|${BARE})`,
  'gi',
);
const ENCODED_ASSIGNMENT = new RegExp(
  String.raw`(${FIELD}(?:%3D|%22%3A(?:%20|\+)?%22|&quot;: ?&quot;))((?:(?!%26|%22)[^\s&"'])+)`,
  'gi',
);
const ELEMENT = new RegExp(
  String.raw`(${FIELD}(?: [\w:]{1,40}="[^"<>]{0,200}"){0,3}>\s{0,60}(?:<!\[CDATA\[)?)([^<>\s][^<>]{0,500}?)(?=\s{0,60}(?:\]\]>)?</)`,
  'gi',
);
/** The name is itself a value: of a multipart part, an HTML input, or a pair such as {"name": …, "value": …}. */
const FORM_FIELD = new RegExp(
  String.raw`(${FIELD}\]?["'](?:(?:\r?\nContent-[^\r\n]{1,100}){0,3}\r?\n\r?\n|[^<>]{0,100}?\s(?:value|content)=["']|,\s{0,60}"value": ?"))([^\r\n"']+)`,
  'gi',
);
const PASSWORD_IN_PROSE = new RegExp(
  String.raw`(\b(pass(?:word|phrase)|token|api key|secret)(?: is| was| of)? ["'\x60]?)(?!\w{1,40}=["'])([^\s"'\x60]{5,})`,
  'gi',
);
const VERSION_RANGE = /^(?:[~^]|[<>]=?)?\d{1,4}\.\d{1,4}\.\d{1,4}$/;
const URL_PASSWORD = /(:\/\/[^\s:/?#@]{0,200}:)([^\s/?#]{1,500})(?=@)/g;
const AUTH_SCHEME = /\b(Bearer|Basic)( {1,4})([\w.~+/-]{8,}=*)/g;
const HEADER_LINE =
  /\b((?:set-)?cookie|(?:proxy-)?authorization)(\\?["']?:[ \t]{0,8}\\?["']?)((?:="[^"\r\n]{0,4000}"|[^\r\n"'\\])+)/gi;
const SECRET_HEADER =
  /cookie|authorization|token|secret|passw|session|signature|[cx]srf|key$|(?:^|-)(?:auth|jwt)(?:-|$)/i;
const MIGHT_HOLD_FIELD = new RegExp(`${SECRET_WORD}|api key|cookie|authorization|Bearer|Basic|@`, 'i');

/** Plain words and version numbers follow "token" and "Basic" in prose. Credentials mix letters with other characters. */
function looksRandom(value: string): boolean {
  if (/^(?:CVE|CWE|GHSA)-|^https?:|^\[secret:/.test(value)) return false;
  return /[a-z]/i.test(value) && /\d|[a-z][A-Z][^]{0,40}?[a-z][A-Z]|[!@#$%^*=+][a-z]|=$/.test(value);
}

function maskOf(word: string): string {
  return secretMask(IS_PASSWORD.test(word) ? 'password' : 'credential');
}

function maskAssignments(text: string): string {
  return text.replace(ASSIGNMENT, (whole, lead: string, word: string, sign: string, value: string, offset: number) => {
    const quote = /^(?:\\?"|')/.exec(value)?.[0] ?? '';
    const bare = value.slice(quote.length);
    const insideMask = text.charAt(offset - 1) === '[' && lead === 'secret:';
    if (insideMask || bare === '' || MASK.test(bare)) return whole;
    if (!quote && /^(?:true|false|null|none|undefined|\[.*)$/i.test(bare)) return whole;
    // "jsonwebtoken": "^9.0.0" is a dependency.
    if (VERSION_RANGE.test(bare) && !IS_PASSWORD.test(word)) return whole;
    // An ARN names a secret, and does not hold it.
    if (lead === 'secret:' && /:[\d*]*:$/.test(text.slice(Math.max(0, offset - 14), offset))) return whole;
    const end = offset + whole.length;
    const sentenceGoesOn = /^[,]? [a-z]/i.test(text.slice(end, end + 3));
    if (!quote && sign === ':' && sentenceGoesOn && /^[a-z]+$/i.test(bare)) return whole;
    return lead + quote + maskOf(word);
  });
}

function maskCookies(value: string, onlyFirst: boolean): string {
  const masked = value.split(';').map((pair, index) => {
    if ((onlyFirst && index > 0) || pair.trim() === '') return pair;
    const name = /^\s*[\w.$%[\]-]{1,100}=(?=[^=])/.exec(pair)?.[0] ?? (index > 0 ? ' ' : '');
    return name + secretMask('cookie');
  });
  return masked.join(';');
}

function maskHeaderValue(name: string, value: string): string {
  if (value.trim() === '') return value;
  if (/cookie/i.test(name)) return maskCookies(value, /^set-/i.test(name));
  const scheme = /^(?:Bearer|Basic|Digest|Token|Negotiate|NTLM) /i.exec(value)?.[0] ?? '';
  return scheme + secretMask('credential');
}

function maskHeaderLines(text: string): string {
  return text.replace(HEADER_LINE, (whole, name: string, separator: string, rest: string) => {
    const inQuotes = /["']$/.test(separator);
    const isHeader =
      inQuotes || (/cookie/i.test(name) ? /^[^\s=]{1,100}=/ : /^(?:\S+ )?\S*[\d=_]/).test(rest.slice(0, 300));
    if (!isHeader) return whole;
    return name + separator + maskHeaderValue(name, rest);
  });
}

/** Replaces each secret with its kind, such as `[secret:password]`. Masking masked text changes nothing. */
export function maskSecrets(text: string): string {
  if (text.length < 5) return text;
  const withoutTokens = !TOKEN_START.test(text)
    ? text
    : text.replace(ANY_TOKEN, (_whole, ...groups: unknown[]) =>
        secretMask(TOKEN_SHAPES[groups.findIndex((group) => group !== undefined)]?.[0] ?? 'credential'),
      );
  if (!MIGHT_HOLD_FIELD.test(withoutTokens)) return withoutTokens;
  const maskValue = (whole: string, lead: string, word: string, value: string): string =>
    MASK.test(value) ? whole : lead + maskOf(word);
  return maskAssignments(maskHeaderLines(withoutTokens))
    .replace(URL_PASSWORD, (whole, lead: string, value: string) => maskValue(whole, lead, 'password', value))
    .replace(AUTH_SCHEME, (whole, scheme: string, gap: string, value: string) =>
      looksRandom(value) ? scheme + gap + secretMask('credential') : whole,
    )
    .replace(ENCODED_ASSIGNMENT, maskValue)
    .replace(ELEMENT, maskValue)
    .replace(FORM_FIELD, maskValue)
    .replace(PASSWORD_IN_PROSE, (whole, lead: string, word: string, value: string) =>
      looksRandom(value) ? lead + maskOf(word) : whole,
    );
}

export function isCredentialHeader(name: string): boolean {
  return SECRET_HEADER.test(name);
}

export function maskCredentialHeaders(headers: Headers): Headers {
  return headers.map(({ name, value }) => ({
    name,
    value: SECRET_HEADER.test(name) ? maskHeaderValue(name, value) : value,
  }));
}

/** The credentials in these headers that are distinctive enough to recognise when other text repeats them. */
export function credentialValues(headers: Headers): string[] {
  const named: string[] = [];
  const random: string[] = [];
  for (const { name, value } of headers) {
    if (!SECRET_HEADER.test(name)) continue;
    const isCookie = /cookie/i.test(name);
    for (const part of value.split(';', /^set-/i.test(name) ? 1 : 100)) {
      const [, label = '', bare = ''] = /^(?:([\w.$-]{1,100})(?:=(?=[^=])| ))?([^]*)/.exec(part.trim()) ?? [];
      const isNamed = !isCookie || SECRET_FIELD.test(label);
      if (bare.length < 8 || !(looksRandom(bare) || (isNamed && bare.length >= 16))) continue;
      (isNamed ? named : random).push(...new Set([bare, decodeLoosely(bare)]));
    }
  }
  // Each is looked for in every text, so only the likeliest are.
  return [...named, ...random].filter(({ length }) => length >= 8).slice(0, 40);
}

/** `maskSecrets` for one batch of findings, where most text, such as a rule's description, comes again and again. */
export function rememberingMask(): (text: string) => string {
  const known = new Map<string, string>();
  return (text) => {
    // V8 hashes longer strings by their length alone, which would make the look-up quadratic.
    if (text.length > 16_000) return maskSecrets(text);
    let masked = known.get(text);
    if (masked === undefined) known.set(text, (masked = maskSecrets(text)));
    return masked;
  };
}
