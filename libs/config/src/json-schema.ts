/** The config as a JSON Schema, for editors and the Helm chart. It refuses nothing that the loader takes. */
import { z } from 'zod';
import { configSchema } from './config.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const REFERENCE: JsonSchema = { type: 'string', pattern: String.raw`\$\{(\w+|file:[^}]+)\}` };

/** A `preprocess` takes the forms that it changes. Zod describes only what comes out of it. */
const SHORT_FORMS: readonly (readonly [sample: unknown, forms: readonly JsonSchema[]])[] = [
  ['text', [{ type: 'string' }]],
  ['1', [{ type: 'string', pattern: String.raw`^\d+$` }, REFERENCE]],
  [1, [{ type: 'integer' }]],
  [[], [{ type: 'array' }]],
];

export function configJsonSchema(): JsonSchema {
  const schema = z.toJSONSchema(configSchema, {
    target: 'draft-7',
    io: 'input',
    override: ({ zodSchema, jsonSchema }) => {
      // Zod leaves out the default of a type that converts its input.
      const usual: unknown = zodSchema instanceof z.ZodDefault ? zodSchema.def.defaultValue : undefined;
      if (typeof usual === 'number' || typeof usual === 'boolean') jsonSchema.default = usual;
      allowAlso(jsonSchema, shortFormsOf(zodSchema));
    },
  });
  // Zod shares one object among the uses of a type, and a copy does not.
  return { title: 'millrace.yaml', ...withReferences(JSON.parse(JSON.stringify(schema)) as JsonSchema) };
}

function shortFormsOf(schema: z.core.$ZodType): readonly JsonSchema[] {
  if (!(schema instanceof z.ZodPipe && schema.in instanceof z.ZodTransform)) return [];
  const changes = (sample: unknown): boolean => z.parse(schema.in, sample) !== sample;
  return SHORT_FORMS.filter(([sample]) => changes(sample) && !(sample === '1' && changes('text'))).flatMap(
    ([, forms]) => forms,
  );
}

function allowAlso(schema: JsonSchema, forms: readonly JsonSchema[]): void {
  if (forms.length === 0) return;
  const { description: _description, default: _default, ...own } = schema;
  for (const key of Object.keys(own)) delete schema[key];
  schema.anyOf = [own, ...forms];
}

/** Any text may be a reference, whose value is not known here. Keys are taken as written. */
function withReferences(schema: JsonSchema): JsonSchema {
  // With a reference as its `type`, an entry fits several alternatives.
  if (schema.oneOf) [schema.anyOf, schema.oneOf] = [schema.oneOf, undefined];
  const { properties = {}, items, additionalProperties, propertyNames, anyOf = [], allOf = [] } = schema;
  if (typeof propertyNames === 'object') withoutLookahead(propertyNames);
  const isOpen = (inner: unknown): boolean => JSON.stringify(inner) === JSON.stringify(REFERENCE);
  const alternatives = anyOf.some(isOpen) ? anyOf.filter(({ type }) => type !== 'string') : anyOf;
  for (const inner of [...Object.values(properties), items, additionalProperties, ...alternatives, ...allOf].flat()) {
    if (typeof inner === 'object') withReferences(inner);
  }
  withoutLookahead(schema);
  const isNarrow = ['enum', 'const', 'pattern', 'format', 'maxLength'].some((keyword) => keyword in schema);
  if (schema.type === 'string' && isNarrow) allowAlso(schema, [REFERENCE]);
  return schema;
}

/** Go's regular expressions, which Helm uses, cannot look ahead. */
function withoutLookahead(schema: JsonSchema): void {
  const [, refused, rest] = /^\^\(\?!([^()]+)\)(.*)$/.exec(schema.pattern ?? '') ?? [];
  if (refused) Object.assign(schema, { pattern: `^${rest}`, not: { pattern: `^${refused}` } });
}
