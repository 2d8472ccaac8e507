import type { Gap, Skipped } from '../../formats/importer.js';
import { LIMITS } from '../../rules/limits.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut, plural } from '../../rules/text.js';
import { NO_COUNTS, type CheckedReport, type ScanRecord } from '../../store/models/scans.js';

/** Beyond this many uncovered rules and files, the scan simply closes nothing. */
const MAX_UNCOVERED = 1000;
const REASONS_SHOWN = 5;

function shown(text: string): string {
  return cut(maskSecrets(text), 500);
}

/** Counts a report's records, and keeps track of what the scan did not cover. */
export class Tally {
  readonly counts = { ...NO_COUNTS };
  readonly skipped: ScanRecord['skipped'] = [];
  private readonly rules = new Set<string>();
  private readonly files = new Set<string>();
  private readonly partialReasons = new Set<string>();
  private wholeReason?: string;

  count(outcome: 'reported' | 'not_failing' | 'skipped'): void {
    this.counts.records += 1;
    this.counts[outcome] += 1;
  }

  skip({ at, reason, rule, isVerdict }: Omit<Skipped, 'type'>): void {
    if (isVerdict) this.counts.retests_skipped += 1;
    else this.count('skipped');
    if (this.skipped.length < LIMITS.listedSkips) this.skipped.push({ at, reason: shown(reason) });
    this.gap({ rule, reason: `${at} was skipped` });
  }

  gap({ reason, rule, file }: Omit<Gap, 'type'>): void {
    if (this.wholeReason) return;
    if (rule) this.rules.add(shown(rule));
    if (file) this.files.add(shown(file));
    if (this.partialReasons.size < REASONS_SHOWN) this.partialReasons.add(shown(reason));
    if (!rule && !file) this.wholeReason = shown(reason);
    if (this.rules.size + this.files.size > MAX_UNCOVERED)
      this.wholeReason = `it left more than ${MAX_UNCOVERED} rules and files uncovered`;
  }

  get coverage(): Pick<CheckedReport, 'closes' | 'uncovered_rules' | 'uncovered_files'> {
    return { closes: !this.wholeReason, uncovered_rules: [...this.rules], uncovered_files: [...this.files] };
  }

  get notes(): string[] {
    if (this.wholeReason) return [`This scan closes no finding by leaving it out, because ${this.wholeReason}.`];
    if (this.partialReasons.size === 0) return [];
    const places = [
      this.rules.size && plural(this.rules.size, 'rule'),
      this.files.size && plural(this.files.size, 'file'),
    ];
    return [
      `This scan closes no finding of ${places.filter(Boolean).join(' and ')}, because ${[...this.partialReasons].join('; ')}.`,
    ];
  }
}

/** Whether a scan that closes by absence had a look at this rule and file. */
export function coverageTest({
  uncovered_rules,
  uncovered_files,
}: CheckedReport): (rules: string[], file?: string) => boolean {
  const [skippedRules, skippedFiles] = [new Set(uncovered_rules), new Set(uncovered_files)];
  return (rules, file) =>
    !rules.some((rule) => skippedRules.has(shown(rule))) && !(file && skippedFiles.has(shown(file)));
}
