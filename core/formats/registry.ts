import { Refusal } from '../rules/refusal.js';
import type { Importer } from './importer.js';
import { fixpoint } from './importers/fixpoint.js';
import { nuclei } from './importers/nuclei.js';
import { sarif } from './importers/sarif/index.js';
import { zap } from './importers/zap.js';
import { readHead } from './reading/head.js';
import type { ReportSource } from './reading/source.js';

/** Detection tries these in order, so a format with a loose shape belongs near the end. */
export const IMPORTERS = { sarif, zap, nuclei, fixpoint } satisfies Record<string, Importer>;
export type ReportFormat = keyof typeof IMPORTERS;
export const FORMATS = Object.keys(IMPORTERS) as [ReportFormat, ...ReportFormat[]];

export function refuseEmptyReport(stated: ReportFormat | undefined): void {
  if (stated && IMPORTERS[stated].mayBeEmpty) return;
  const silentTools = FORMATS.filter((format) => IMPORTERS[format].mayBeEmpty).join(', ');
  throw new Refusal(
    'invalid',
    stated
      ? `The report is empty, and a ${stated} report never is: the tool probably failed.`
      : `The report is empty. If it is a clean scan by a tool that then writes nothing (${silentTools}), state its format.`,
  );
}

/** The stated format once it is plausible, else the detected one. */
export async function chooseFormat(source: ReportSource, stated: ReportFormat | undefined): Promise<ReportFormat> {
  const head = await readHead(source);
  if (head.text === '') refuseEmptyReport(stated);
  if (stated && IMPORTERS[stated].recognises(head)) return stated;
  const detected = FORMATS.find((format) => IMPORTERS[format].recognises(head));
  if (stated && detected) throw new Refusal('invalid', `format: the report looks like ${detected}, not ${stated}.`);
  const format = stated ?? detected;
  if (format) return format;
  const cause = /^[[{]/.test(head.text) ? 'has none of the fields that identify a format' : 'is not JSON';
  throw new Refusal('invalid', `The report ${cause}. Known formats: ${FORMATS.join(', ')}.`);
}
