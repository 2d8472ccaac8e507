import { z } from 'zod';
import { SUBJECT_KINDS } from '../rules/proof/subject.js';
import { may, type Actor } from '../rules/access.js';
import { rememberingMask } from '../rules/secrets.js';
import { mapStrings } from '../rules/text.js';

export const Timestamp = z.iso.datetime();
export const ActorView = z.object({
  kind: z.enum(['user', 'key', 'system', 'scan', 'retest']),
  id: z.string(),
  name: z.string(),
});

export function timestamp(date: Date | undefined): string | null {
  return date?.toISOString() ?? null;
}

/** People paste secrets into justifications too, so what others read is masked whole. */
export function maskedFor<T>(actor: Actor, view: T): T {
  return may(actor, 'see_credentials') ? view : mapStrings(view, rememberingMask());
}

export const SubjectView = z
  .object({ kind: z.enum(SUBJECT_KINDS), name: z.string() })
  .describe('What a report is about. A project has no name: it is whatever its config stands for');
