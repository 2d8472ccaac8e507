import { setImmediate as breathe } from 'node:timers/promises';
import type { mongo } from 'mongoose';
import { ago, DAY_MS } from '../../rules/time.js';
import { STATUSES_OF } from '../../rules/vocabulary.js';
import { DURABLE, entriesSince, journalEnd, type Bookmark } from '../journal.js';
import { BY_CONFIG } from '../models/findings.js';
import { native, type Store } from '../store.js';
import { FindingTable, type Row, type Turn } from './table.js';

/** Small enough that decoding them holds up no other request for long. */
const ROWS_AT_ONCE = 1000;
const IDS_AT_ONCE = 5000;
export const LONGEST_TREND_DAYS = 365;

/** The history entries that a trend counts. A fix that a re-test only confirms is not resolved a second time. */
export const IS_TURN = {
  $or: [{ to: { $in: STATUSES_OF.RESOLVED }, from: { $nin: STATUSES_OF.RESOLVED } }, { cause: 'regression' }],
};

/** Takes each document, while MongoDB prepares the next batch. */
async function drain<T>(
  cursor: mongo.AbstractCursor<T>,
  take: (document: T) => void,
  check: () => void,
): Promise<void> {
  try {
    for (let hasMore = await cursor.hasNext(); hasMore;) {
      const documents = cursor.readBufferedDocuments();
      const taken = breathe().then(() => documents.forEach(take));
      [hasMore] = await Promise.all([cursor.hasNext(), taken]);
      check();
    }
  } finally {
    await cursor.close();
  }
}

/**
 * Keeps a table equal to an organisation's findings. It reads a finding only after the journal entry that names it,
 * and replaces the row whole, so repeating any step or failing in the middle of one does no harm.
 */
export class Mirror {
  readonly table: FindingTable;
  private bookmark?: Bookmark;

  /** `checkSize` is called as the table grows, and stops that by throwing. */
  constructor(
    private readonly org: string,
    withSearch: boolean,
    private readonly checkSize: () => void,
  ) {
    this.table = new FindingTable(withSearch);
  }

  get isLoaded(): boolean {
    return this.bookmark !== undefined;
  }

  private async readFindings(store: Store, filter: object, hint: string | object, unread?: Set<string>): Promise<void> {
    const stages = [{ $match: { org: this.org, ...filter } }, { $project: this.table.rowProjection }];
    const rows = native(store.findings).aggregate<Row>(stages, { ...DURABLE, hint, batchSize: ROWS_AT_ONCE });
    await drain(
      rows,
      (row) => {
        this.table.put(row);
        unread?.delete(row._id);
      },
      this.checkSize,
    );
  }

  private async readTurns(store: Store, filter: object, hint?: string, unread?: Set<string>): Promise<void> {
    const turns = native(store.history)
      .find({ org: this.org, ...IS_TURN, ...filter }, { ...DURABLE, hint, batchSize: ROWS_AT_ONCE })
      .project<Turn>({ finding: 1, since: 1, cause: 1 });
    await drain(
      turns,
      (turn) => {
        this.table.putTurn(turn);
        unread?.delete(turn._id);
      },
      this.checkSize,
    );
  }

  /** Takes in all that was committed before the call. Returns false if it cannot, and a new mirror must be made. */
  async catchUp(store: Store): Promise<boolean> {
    const { org } = this;
    if (!this.bookmark) {
      const end = await journalEnd(store, org);
      await this.readFindings(store, {}, BY_CONFIG);
      await this.readTurns(store, { since: { $gte: ago(LONGEST_TREND_DAYS * DAY_MS) } });
      this.bookmark = end;
    }
    const news = await entriesSince(store, org, this.bookmark);
    if (!news) return false;
    if (news.ids.length > 0 && !(await this.apply(store, news.ids))) return false;
    this.bookmark = news.next;
    return true;
  }

  private async apply(store: Store, ids: string[]): Promise<boolean> {
    const [findings, history] = [new Set<string>(), new Set<string>()];
    const read = async (): Promise<void> => {
      if (findings.size > 0) await this.readFindings(store, { _id: { $in: [...findings] } }, '_id_', findings);
      if (history.size > 0)
        await this.readTurns(store, { _id: { $in: [...history] }, undone: { $exists: false } }, '_id_', history);
      // Undoing a scan took these away.
      for (const id of findings) this.table.remove(id);
      for (const id of history) this.table.removeTurn(id);
      findings.clear();
      history.clear();
    };
    let found = 0;
    const entries = native(store.journal).find(
      { org: this.org, _id: { $in: ids } },
      { ...DURABLE, hint: '_id_', batchSize: 50 },
    );
    for await (const entry of entries) {
      if (entry.everything) return false;
      found += 1;
      for (const id of entry.findings) findings.add(id);
      for (const id of entry.history) history.add(id);
      if (findings.size + history.size >= IDS_AT_ONCE) await read();
    }
    await read();
    return found === ids.length;
  }
}
