// The entry point of the process that `renderPdf` starts. It answers each message before it gets the next.
import type { ExportedFinding, ExportHeading } from '../../formats/exporters/exported.js';
import type { Chapter } from '../../formats/exporters/pdf/finding.js';
import { renderReport } from '../../formats/exporters/pdf/report.js';
import { printable } from '../../formats/exporters/pdf/screenshot.js';

/** For the pictures of one report, as they are embedded. */
const PICTURE_BYTES = 40 * 1024 * 1024;

export type PdfStep =
  | { finding: ExportedFinding; unshown: number }
  | { caption: string; bytes: Buffer }
  | { caption: string; missing: string }
  | { finish: ExportHeading };

const chapters: Chapter[] = [];
let pictureBytes = 0;

async function take(step: PdfStep): Promise<Buffer | null> {
  if ('finish' in step) return renderReport(step.finish, chapters);
  if ('finding' in step) {
    chapters.push({ ...step, screenshots: [] });
    return null;
  }
  const { caption } = step;
  const full = pictureBytes > PICTURE_BYTES && { caption, missing: 'the report has no room for more pictures' };
  const screenshot = 'missing' in step ? step : full || (await printable(caption, step.bytes));
  if ('picture' in screenshot) pictureBytes += screenshot.picture.jpeg.length;
  chapters.at(-1)?.screenshots.push(screenshot);
  return null;
}

process.on('message', (step: PdfStep) => void take(step).then((file) => process.send?.({ file })));
