import { z } from 'zod';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Zod's own answer takes a field that is read and then transformed for optional. */
function requiredFields({ shape }: z.ZodObject): string[] | undefined {
  const required = Object.keys(shape).filter((name) => !z.safeParse(shape[name] as z.ZodType, undefined).success);
  return required.length > 0 ? required : undefined;
}

export function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema: node }) => {
      if (io === 'input' && zodSchema instanceof z.ZodObject) node.required = requiredFields(zodSchema);
      // These only repeat what the type and format say, at great length.
      if (node.format) delete node.pattern;
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
      if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
      // A later release may add fields to any result.
      if (io === 'output' && node.additionalProperties === false) delete node.additionalProperties;
    },
  });
  return rest;
}
