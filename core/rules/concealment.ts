import type { FindingDetails } from './finding.js';
import { redactPersonalData } from './personal-data.js';
import { credentialValues, maskCredentialHeaders, maskSecrets, SECRET_FIELD, secretMask } from './secrets.js';
import { cut, decodeLoosely, mapStrings, unique } from './text.js';

const EXCERPT_CHARS = 2000;
/** Redaction reads past the excerpt's end, so that a secret lying across the cut is still recognised. */
const LOOKAHEAD_CHARS = 6000;

/** Our own vocabulary holds no secret, and the other fields need more than the mask. */
const HANDLED_APART = new Set<string>([
  ...['product', 'finding_type', 'severity', 'severity_rule', 'confidence'],
  ...['request', 'response', 'proof', 'narrative', 'interpretation', 'matched', 'exfiltrated'],
]);

export interface Concealed {
  /** Safe for every reader, and the only text that search sees. */
  open: FindingDetails;
  /** The recorded exchange as it was. Stored encrypted, and shown only to those who may see credentials. */
  recorded: Pick<
    Partial<FindingDetails>,
    'request' | 'response' | 'proof' | 'payload' | 'resource' | 'exfiltrated' | 'suggested_fix'
  >;
}

export const EXCERPT_SOURCE_CHARS = EXCERPT_CHARS + LOOKAHEAD_CHARS;

export function excerpt(text: string, redact: (text: string) => string): string {
  if (text.length <= EXCERPT_CHARS) return redact(text);
  return `${redact(text.slice(0, EXCERPT_SOURCE_CHARS)).slice(0, EXCERPT_CHARS)}… [excerpt]`;
}

/** Values that this finding shows to be credentials, and that its other text may repeat with nothing to tell by. */
function knownCredentials({ request, response, parameter, matched, resource }: Partial<FindingDetails>): string[] {
  const headers = [...(request?.headers ?? []), ...(response?.headers ?? [])];
  // A scanner that finds a session's token names the cookie as the parameter, and quotes its value.
  if (parameter && matched && SECRET_FIELD.test(parameter) && /^\S+$/.test(matched) && !matched.includes(parameter))
    headers.push({ name: 'token', value: matched });
  const site = resource?.name.split('/', 3).join('/') ?? '';
  return credentialValues(headers).filter((value) => !site.includes(value));
}

/** Masks secrets, and the credentials of this finding wherever they are repeated. */
export function maskFor(details: Partial<FindingDetails>, maskText = maskSecrets): (text: string) => string {
  const credentials = knownCredentials(details);
  return (text) => {
    let masked = maskText(text);
    for (const value of credentials)
      if (masked.includes(value)) masked = masked.replaceAll(value, secretMask('credential'));
    // A mask can be many times longer than what it hides.
    return cut(masked, Math.ceil(text.length * 1.2) + 1000);
  };
}

/** Splits a finding into what may be stored as plain text and what must be encrypted. */
export function conceal(details: FindingDetails, maskText = maskSecrets): Concealed {
  const { request, response, proof, payload, resource, narrative, interpretation, exfiltrated, matched } = details;
  const mask = maskFor(details, maskText);
  const redact = (text: string): string => redactPersonalData(mask(text));

  const open = { ...details };
  const fields: Record<string, unknown> = open;
  for (const name in fields) if (!HANDLED_APART.has(name)) fields[name] = mapStrings(fields[name], mask);
  if (request) open.request = mapStrings({ ...request, headers: maskCredentialHeaders(request.headers) }, mask);
  if (response) {
    const headers = mapStrings(maskCredentialHeaders(response.headers), redact);
    open.response = { status: response.status, headers, body: excerpt(response.body, redact) };
  }
  if (proof) open.proof = mapStrings(proof, redact);
  if (narrative) open.narrative = narrative.map(redact);
  if (interpretation) open.interpretation = redact(interpretation);
  if (matched) open.matched = excerpt(matched, redact);
  if (exfiltrated) open.exfiltrated = excerpt(exfiltrated, redact);
  // Unlike the rest, this is redacted even inside the encryption.
  const whole = exfiltrated && exfiltrated.length > EXCERPT_CHARS ? redact(exfiltrated) : undefined;
  const resourceWasMasked = open.resource.name !== resource.name;
  return {
    open,
    recorded: {
      request,
      response,
      proof,
      payload,
      resource: resourceWasMasked ? resource : undefined,
      exfiltrated: whole,
      suggested_fix: details.suggested_fix,
    },
  };
}

/** The text that substring search runs over: title, address and payload, as written and percent-decoded. */
export function searchText(open: FindingDetails): string {
  const { title, resource, request, payload, parameter, rule_id, cve_id } = open;
  const encodable = [resource.name, resource.uid, resource.file, request?.path, request?.body, payload].filter(
    (part) => part !== undefined,
  );
  const headers = request?.headers.map(({ name, value }) => `${name}: ${value}`) ?? [];
  // Decoding can uncover a secret that its encoding hid from the mask.
  const decoded = encodable.filter((part) => part.includes('%')).map((part) => maskSecrets(decodeLoosely(part)));
  const parts = [
    title,
    ...encodable,
    ...decoded,
    ...headers,
    parameter,
    rule_id,
    cve_id,
    open.package?.name,
    ...(open.aliases ?? []),
  ];
  return cut(unique(parts).filter(Boolean).join('\n').toLowerCase(), 1_100_000);
}
