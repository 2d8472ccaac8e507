import { maskBehindEncodings } from './encoded-secrets.js';
import type { Headers } from './finding.js';
import { replaceTokens } from './secret-shapes.js';
import { decodeLoosely, remembering } from './text.js';

// Every pattern here starts at a fixed word and either is bounded or cannot fail once it has begun to consume,
// so masking takes linear time on hostile text.

export function secretMask(kind: string): string {
  return `[secret:${kind}]`;
}

const MASK = /^\[secret:[a-z-]{1,30}\]$/;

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
/** Where a command or a statement takes a password with no equals sign. */
const IN_COMMAND = new RegExp(
  String.raw`((?:\s--[\w-]{0,30}?(?:password|passwd|token|secret|api-key) +|\bcurl [^\n]{0,300}?(?:-u|--user) +["']?[^\s:]{1,100}:|\b(?:mysql\w{0,5}|mariadb) [^\n]{0,200}?(?<= )-p|\b(?:sshpass|docker login|redis-cli) [^\n]{0,200}?(?<= )-[pa] *|\bidentified by +|\bwith password +(?=')|jdbc:oracle:thin:\w{1,60}/)["']?)([^\s"'@][^\s"']{2,200}?)(?=[\s"']|@[\w/]{1,60}[.:/]|$)`,
  'gi',
);
/** Code that names where a secret comes from, or leaves a blank for it, holds none. A default value after the name would. */
const REFERENCE =
  /^(?:(?:\$\{[\w.]{1,80}\}|\$?\{\{ ?[\w.]{1,80} ?\}\}|\{\w{0,20}\}|\$[A-Z][A-Z_]{2,60}|\$\d|%s|\?|process\.env\.\w{1,80}|\*{3,30})(?=$|[\s"'@&;,)])|(?:os\.environ(?:\.get)?|(?:os|System)\.[gG]etenv|getenv|ENV|process\.env)[[(])/;
const IN_CALL = new RegExp(String.raw`(${FIELD}(?:["'], ?|\()["'](?=[^"'\n]{6,200}["'] ?\)))([^"'\n]+)`, 'gi');
/** YAML puts a long value on the lines below its name. */
const BLOCK_VALUE = new RegExp(
  String.raw`(${FIELD}: {0,8}[|>][+-]?\r?\n[ \t]{1,40})(\S+(?:\r?\n[ \t]{1,40}[^\s:]{16,}(?!\S))*)`,
  'gi',
);
const LOGIN_IN_PROSE =
  /(\b(?:credentials?|log(?:ged)? ?in|sign(?:ed)? ?in)\b[^\n/:]{0,40}?[\s:]["'`]?[\w.@-]{2,60}["'`]?(?: ?\/ ?|:)["'`]?)([^\s"'`/]{6,100}?)(?=[.,)]?(?:[\s"'`]|$))/gi;
const VERSION_RANGE =
  /^(?:(?:[~^]|[<>]=? ?)?v?\d{1,4}(?:\.(?:\d{1,4}|x)){1,3}(?:-(?:alpha|beta|rc)[.\d]{0,6})?|[~^]\d{1,3}|latest|\*)$/;
/** "CVE-… in jsonwebtoken: Weak keys", and the group of "io.jsonwebtoken:jjwt". */
const PACKAGE_BEFORE =
  /(?:\b(?:CVE|GHSA|GO|PYSEC|RUSTSEC|SNYK|NPM)-[\w-]+ in [\w@/.:-]*|\b(?:org|com|io|net|dev|jakarta|javax)\.[\w.:-]*)$/;
const URL_PASSWORD = /(:\/\/[^\s:/?#@]{0,200}:)([^\s/?#]{1,500})(?=@)/g;
const AUTH_SCHEME = /\b(Bearer|Basic)( {1,4})([\w.~+/-]{8,}=*)/g;
const HEADER_LINE =
  /\b((?:set-)?cookie|(?:proxy-)?authorization)(\\?["']?:[ \t]{0,8}\\?["']?)((?:="[^"\r\n]{0,4000}"|[^\r\n"'\\])+)/gi;
const SECRET_HEADER =
  /cookie|authorization|token|secret|passw|session|signature|[cx]srf|key$|(?:^|-)(?:auth|jwt)(?:-|$)/i;
const MIGHT_HOLD_FIELD = new RegExp(
  `${SECRET_WORD}|api key|cookie|authorization|Bearer|Basic|@|curl |mysql|mariadb|sshpass|docker login|redis-cli|identified by|(?:log|sign)(?:g?ed)? ?in`,
  'i',
);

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
    if (insideMask || bare === '' || MASK.test(bare) || /^\|[+-]?$/.test(bare)) return whole;
    if (!quote && /^(?:true|false|null|none|undefined|\[.*)$/i.test(bare)) return whole;
    if (REFERENCE.test(text.slice(offset + lead.length + quote.length, offset + lead.length + quote.length + 120)))
      return whole;
    // "jsonwebtoken": "^9.0.0" is a dependency.
    if (VERSION_RANGE.test(bare) && !IS_PASSWORD.test(word)) return whole;
    const isInName =
      sign === ':' &&
      !quote &&
      !IS_PASSWORD.test(word) &&
      /^[\w.-]+$/.test(bare) &&
      !/[a-z]\d+[a-z]\w*\d|\d{5}/i.test(bare);
    if (isInName && PACKAGE_BEFORE.test(text.slice(Math.max(0, offset - 120), offset))) return whole;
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
    if (!isHeader || VERSION_RANGE.test(rest)) return whole;
    return name + separator + maskHeaderValue(name, rest);
  });
}

function maskPlain(text: string): string {
  const withoutTokens = replaceTokens(text, secretMask);
  if (!MIGHT_HOLD_FIELD.test(withoutTokens)) return withoutTokens;
  const maskValue = (whole: string, lead: string, word: string, value: string): string =>
    MASK.test(value) ? whole : lead + maskOf(word);
  return maskAssignments(maskHeaderLines(withoutTokens).replace(BLOCK_VALUE, maskValue))
    .replace(URL_PASSWORD, (whole, lead: string, value: string) =>
      REFERENCE.test(value) ? whole : maskValue(whole, lead, 'password', value),
    )
    .replace(IN_CALL, (whole, lead: string, word: string, value: string) =>
      looksRandom(value) ? lead + maskOf(word) : whole,
    )
    .replace(LOGIN_IN_PROSE, (whole, lead: string, value: string) =>
      looksRandom(value) && !lead.includes('[secret') ? lead + secretMask('password') : whole,
    )
    .replace(AUTH_SCHEME, (whole, scheme: string, gap: string, value: string) =>
      looksRandom(value) ? scheme + gap + secretMask('credential') : whole,
    )
    .replace(IN_COMMAND, (whole, lead: string, value: string) =>
      /^[$<[-]/.test(value) ? whole : lead + secretMask('password'),
    )
    .replace(ENCODED_ASSIGNMENT, maskValue)
    .replace(ELEMENT, maskValue)
    .replace(FORM_FIELD, maskValue)
    .replace(PASSWORD_IN_PROSE, (whole, lead: string, word: string, value: string) =>
      looksRandom(value) ? lead + maskOf(word) : whole,
    );
}

/** Replaces each secret with its kind, such as `[secret:password]`, also where it is encoded. Masking masked text changes nothing. */
export function maskSecrets(text: string): string {
  return text.length < 5 ? text : maskBehindEncodings(text, maskPlain);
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

export function rememberingMask(): (text: string) => string {
  return remembering(maskSecrets);
}
