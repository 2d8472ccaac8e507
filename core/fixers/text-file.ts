import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import iconv from 'iconv-lite';
import { Unfixable } from './obstacle.js';

type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';

function encodingOf(bytes: Buffer): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf16be';
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}

/** The text with its byte order mark, if it has one. */
export function decodeFile(bytes: Buffer): string {
  return iconv.decode(bytes, encodingOf(bytes), { stripBOM: false });
}

/** Encodes the text as `original` is encoded. */
export function encodeLike(original: Buffer, text: string, path: string): Buffer {
  const encoding = encodingOf(original);
  const bytes = iconv.encode(text, encoding);
  if (iconv.decode(bytes, encoding, { stripBOM: false }) !== text)
    throw new Unfixable(`The encoding of ${path} cannot hold the fix.`);
  return bytes;
}

export function lineEndingOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? '\n';
}

/** Adds a line at the end, which stays without a line break if it had none. */
export function withLastLine(text: string, line: string): string {
  const ending = lineEndingOf(text);
  return text === '' || text.endsWith('\n') ? text + line + ending : text + ending + line;
}

/** The id that git gives these bytes, in a repository whose ids look like `sibling`. */
export function blobId(bytes: Buffer, sibling: string): string {
  return hash(sibling.length === 64 ? 'sha256' : 'sha1', Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
}
