import { buffer } from 'node:stream/consumers';
import { cut, oneLine } from '../../../rules/text.js';
import type { ExportHeading } from '../exported.js';
import { drawFinding, type Chapter } from './finding.js';
import { capitalised, PAGE, Sheet, STYLES, WIDTH } from './sheet.js';
import { drawSummary } from './summary.js';

const ROW_HEIGHT = 22;
const FIRST_ROW = PAGE.top + 36;
const ROWS_PER_PAGE = Math.floor((PAGE.bottom - FIRST_ROW) / ROW_HEIGHT);
/** A finding shares a page with the one before only if this much of it is free. */
const ROOM_TO_START = 340;

type Entry = Chapter & { page: number };

function drawContents(sheet: Sheet, entries: Entry[], firstPage: number): void {
  for (const [index, { finding, page }] of entries.entries()) {
    const row = index % ROWS_PER_PAGE;
    if (row === 0) {
      sheet.document.switchToPage(firstPage + index / ROWS_PER_PAGE);
      sheet.put(index === 0 ? 'Contents' : 'Contents, continued', STYLES.title, PAGE.left, PAGE.top + 17);
    }
    const top = FIRST_ROW + row * ROW_HEIGHT;
    const baseline = top + 14.4;
    sheet.rule(top);
    sheet.put(String(index + 1), STYLES.label, PAGE.left + 16, baseline, { alignRight: true });
    sheet.badge(finding.severity, PAGE.left + 24, top + 4.7);
    sheet.put(finding.title, STYLES.body, PAGE.left + 82, baseline, { width: WIDTH - 172 });
    sheet.put(capitalised(finding.status), STYLES.small, PAGE.right - 84, baseline);
    sheet.put(String(page), STYLES.body, PAGE.right, baseline, { alignRight: true });
    sheet.document.goTo(PAGE.left, top, WIDTH, ROW_HEIGHT, finding.id);
  }
}

function drawFooters(sheet: Sheet, { org, title }: ExportHeading): void {
  const baseline = PAGE.bottom + 32;
  for (let page = 1; page <= sheet.pages; page += 1) {
    sheet.document.switchToPage(page - 1);
    sheet.rule(baseline - 14);
    sheet.put(`${org}  ·  ${title}`, STYLES.small, PAGE.left, baseline, { width: WIDTH - 90 });
    sheet.put(`Page ${page} of ${sheet.pages}`, STYLES.small, PAGE.right, baseline, { alignRight: true });
  }
}

/** Takes seconds without a pause, so it belongs in a process of its own. */
export function renderReport(heading: ExportHeading, chapters: Chapter[]): Promise<Buffer> {
  const sheet = new Sheet({ Title: heading.title, Author: heading.org, Creator: 'Fixpoint' });
  const { document } = sheet;
  document.outline.addItem('Summary');
  drawSummary(
    sheet,
    heading,
    chapters.map(({ finding }) => finding),
  );
  // The contents are filled in last, once the page numbers are known.
  const contentsPage = sheet.pages;
  for (let rows = 0; rows < chapters.length; rows += ROWS_PER_PAGE) {
    sheet.newPage();
    if (rows === 0) document.outline.addItem('Contents');
  }
  sheet.y = PAGE.bottom;
  const entries = chapters.map((chapter, index): Entry => {
    sheet.y += 36;
    sheet.need(ROOM_TO_START);
    const page = sheet.pages;
    document.addNamedDestination(chapter.finding.id, 'XYZ', 0, sheet.y - 20, null);
    document.outline.addItem(`${index + 1}. ${cut(oneLine(chapter.finding.title), 200)}`);
    drawFinding(sheet, chapter, index + 1);
    return { ...chapter, page };
  });
  drawContents(sheet, entries, contentsPage);
  drawFooters(sheet, heading);
  document.end();
  return buffer(document);
}
