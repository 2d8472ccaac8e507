import { z } from 'zod';
import type { Item, KubernetesFacts, Place } from '../../../posture/model.js';
import { parseInput } from '../../../rules/input.js';
import { anyCaseObject, lenient, optional, ShortText } from '../../fields.js';
import { Labels, listOf } from '../item.js';

export const Reference = z.object({ kind: optional(ShortText), name: ShortText, namespace: optional(ShortText) });
export const Header = anyCaseObject({
  kind: optional(ShortText),
  metadata: anyCaseObject({
    name: ShortText,
    namespace: optional(ShortText),
    labels: Labels,
    annotations: lenient(z.record(z.string(), z.unknown())),
    ownerReferences: listOf(Reference),
  }),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
});
export type Header = z.infer<typeof Header>;

export interface Subject extends Header {
  value: unknown;
  place: Place;
  sibling: (kind: string, name: string, namespace?: string) => Place;
}
export type Facts = Omit<Item, 'id' | 'kubernetes'> & { kubernetes?: Partial<KubernetesFacts> };
export type Readers = Record<string, (subject: Subject) => Facts>;

export function spec<T>(schema: z.ZodType<T>, { spec: written }: Subject): T {
  return parseInput(z.object({ spec: schema }), { spec: written ?? {} }).spec;
}
