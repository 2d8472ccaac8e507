import type { Remark } from '../../formats/importer.js';
import { LIMITS } from '../../rules/limits.js';
import { maskSecrets } from '../../rules/secrets.js';
import { cut } from '../../rules/text.js';

/** What was not understood in records that were kept. Equal remarks become one note, with the first place. */
export class Remarks {
  private readonly places = new Map<string, { first: string; others: number }>();

  add({ at, text }: Remark): void {
    const known = this.places.get(text);
    if (known) known.others += 1;
    else if (this.places.size < LIMITS.listedRemarks) this.places.set(text, { first: at, others: 0 });
  }

  get notes(): string[] {
    return [...this.places].map(
      ([text, { first, others }]) =>
        `In ${first}${others ? ` and ${others.toLocaleString('en-US')} more` : ''}, ${cut(maskSecrets(text), 500)}.`,
    );
  }
}
