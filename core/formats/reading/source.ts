import { isUtf8 } from 'node:buffer';
import { pipeline, Readable, type Duplex } from 'node:stream';
import { createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import { describeBytes, LIMITS } from '../../rules/limits.js';
import { Refusal } from '../../rules/refusal.js';

type Bytes = AsyncIterable<Buffer>;

/** Opens the report from its start. An importer may read it more than once. */
export type ReportSource = () => Bytes;

/** The first bytes, and the stream with those bytes still in it. */
export async function sniff(bytes: Bytes, length = 4): Promise<[Buffer, Bytes]> {
  const iterator = bytes[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < length) {
    const next = await iterator.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* whole(): Bytes {
    try {
      yield start;
      for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
    } finally {
      await iterator.return?.();
    }
  }
  return [start.subarray(0, length), whole()];
}

function through<T>(bytes: Bytes, transform: Duplex): AsyncIterable<T> {
  // A failure destroys `transform`, so it reaches whoever iterates over it.
  return pipeline(Readable.from(bytes, { objectMode: false }), transform, () => undefined);
}

async function* gunzip(bytes: Bytes): Bytes {
  try {
    yield* through<Buffer>(bytes, createGunzip({ chunkSize: 256 * 1024 }));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (typeof code !== 'string' || !code.startsWith('Z_')) throw error;
    throw new Refusal('invalid', `The gzip data is ${code === 'Z_BUF_ERROR' ? 'cut off' : 'damaged'}.`);
  }
}

export async function* withinSizeLimit(bytes: Bytes, limit: number = LIMITS.reportBytes): Bytes {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > limit)
      throw new Refusal('too_large', `The body is larger than ${describeBytes(limit)}, the limit also after gunzip.`);
    yield chunk;
  }
}

/** Reports start with an ASCII character, so its zero bytes give the encoding away even with no byte order mark. */
function wideEncoding(start: Buffer): string | undefined {
  const hex = start.toString('hex');
  if (/^(fffe|(?!00)..00)0000/.test(hex)) return 'utf-32le';
  if (/^0000(feff|00(?!00))/.test(hex)) return 'utf-32be';
  if (/^(fffe|(?!00)..00)/.test(hex)) return 'utf-16le';
  return /^(feff|00(?!00))/.test(hex) ? 'utf-16be' : undefined;
}

async function* toUtf8(bytes: Bytes): Bytes {
  const [start, whole] = await sniff(bytes);
  const encoding = wideEncoding(start);
  if (encoding) {
    const decoder = iconv.getDecoder(encoding);
    const encoder = iconv.getEncoder('utf8');
    for await (const chunk of whole) yield encoder.write(decoder.write(chunk));
    return;
  }
  let skip = start.toString('hex').startsWith('efbbbf') ? 3 : 0;
  for await (const chunk of whole) {
    yield chunk.subarray(skip);
    skip = 0;
  }
}

/** The report as UTF-8 without a byte order mark, however it was compressed and encoded. */
export function decodedSource(raw: ReportSource, limit?: number): ReportSource {
  return async function* () {
    const [start, whole] = await sniff(raw());
    const magic = start.toString('hex');
    if (magic === '504b0304') throw new Refusal('invalid', 'The report is a zip archive. Upload the file inside it.');
    yield* toUtf8(withinSizeLimit(magic.startsWith('1f8b') ? gunzip(whole) : whole, limit));
  };
}

/** Text that is not UTF-8 anywhere was saved in the Windows code page. Stray bytes in UTF-8 text become U+FFFD. */
export function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  return isUtf8(bytes) || /[\u0080-\ufffc]/.test(text) ? text : iconv.decode(bytes, 'windows-1252');
}
