import { pipeline } from 'node:stream/promises';
import { setFlagsFromString } from 'node:v8';
import type { Response } from 'express';
import type { Download } from '../../core/services/evidence/download.js';

// A long download holds little and throws much away. Left alone, V8 lets the heap reach four times what is in use
// before it collects. This is set once, at the start, because V8 reads it only at the end of a collection.
setFlagsFromString('--heap-growing-percent=50');

/** As an attachment in a sandbox, so that nothing stored can run as a page on our origin. */
export async function sendDownload(
  response: Response,
  { fileName, mediaType, size, content }: Download,
): Promise<void> {
  response.attachment(fileName).type(mediaType).set('Content-Security-Policy', "sandbox; default-src 'none'");
  if (size !== undefined) response.set('Content-Length', String(size));
  await pipeline(content, response);
}
