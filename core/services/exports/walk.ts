import { systemActor, type Actor, type Organisation } from '../../rules/access.js';
import { rememberingMask } from '../../rules/secrets.js';
import { mapStrings } from '../../rules/text.js';
import type { ExportedFinding } from '../../formats/exporters/exported.js';
import type { FindingRecord } from '../../store/models/findings.js';
import { native } from '../../store/store.js';
import type { Context } from '../context.js';
import { findingQuery, type FindingFilter } from '../findings/filter.js';
import type { FindingSummary } from '../findings/schemas.js';
import type { FindingSearch } from '../findings/search.js';
import { summaries } from '../findings/view.js';

const BATCH = 200;

export type Selection = Omit<FindingSearch, 'limit' | 'offset' | 'cursor'>;

export async function countFindings(context: Context, actor: Actor, filter: FindingFilter): Promise<number> {
  return context.store.findings.countDocuments(await findingQuery(context, actor, filter));
}

function exported({ publicUrl }: Context, summary: FindingSummary, record: FindingRecord): ExportedFinding {
  const { details, severity_override: override } = record;
  return {
    ...summary,
    url: `${publicUrl}/findings/${summary.id}`,
    description: details.description ?? null,
    reported_severity: details.severity,
    severity_rule: override ? 'override' : details.severity_rule,
    severity_reason: override?.reason ?? details.severity_reason ?? null,
    cvss_vector: details.cvss_vector ?? null,
    framework_tags: details.framework_tags ?? [],
    payload: details.payload ?? null,
    snippet: details.snippet ?? null,
    request: details.request ?? null,
    response: details.response ?? null,
    interpretation: details.interpretation ?? null,
    narrative: details.narrative ?? [],
  };
}

/** These findings in this order, a batch at a time. Files get passed on, so secrets are masked whoever asks. */
export async function* findingBatches(
  context: Context,
  org: Organisation,
  ids: string[],
): AsyncIterable<ExportedFinding[]> {
  for (let start = 0; start < ids.length; start += BATCH) {
    const batch = ids.slice(start, start + BATCH);
    const cursor = native(context.store.findings).aggregate<FindingRecord>(
      [
        { $match: { org: org.id, _id: { $in: batch } } },
        { $unset: ['recorded', 'search', 'identity', 'marks'] },
        { $set: { position: { $indexOfArray: [batch, '$_id'] } } },
        { $sort: { position: 1 } },
      ],
      { batchSize: BATCH + 1, hint: '_id_' },
    );
    try {
      // One reply holds 16 MiB at most, so large findings make smaller batches.
      while (await cursor.hasNext()) {
        const records = cursor.readBufferedDocuments();
        const shown = await summaries(context, systemActor(org, 'fixpoint'), records);
        const findings = records.flatMap((record, index) =>
          shown[index] ? exported(context, shown[index], record) : [],
        );
        yield mapStrings(findings, rememberingMask());
      }
    } finally {
      await cursor.close();
    }
  }
}
