/** The column that holds an Avro type, nested or not, and how its values get there. */
import { MillraceError, type NestedType } from '@millrace/core';
import { type AvroType, withoutNull } from './avro-schema.js';
import { scalarReadingOf, type ScalarReading } from './avro-types.js';
import { hiveTypeOf, MAX_HIVE_TYPE_LENGTH } from './hive-types.js';
import type { NameBook } from './names.js';

/** How many structs, arrays and maps may lie one inside the other. */
export const MAX_NESTING = 20;
/** Counted wherever a named type is used, since a short schema can double them at each level. */
const MAX_NESTED_FIELDS = 10_000;

export interface NestedReading {
  readonly type: NestedType;
  /** A record's fields, a union's branches without null, or the items of an array or map. */
  readonly parts: readonly AvroReading[];
}

/** `avroType` is as the schema has it, perhaps in a union with null. */
export type AvroReading = (ScalarReading | NestedReading) & { readonly avroType: AvroType };

/** Finds the readings of one schema's fields. What no column can hold is `unsupported`. */
export class ReadingFinder {
  private nestedFields = 0;

  /** `names` are those of the fields inside the column. */
  forColumn(avroType: AvroType, name: string, names: NameBook): AvroReading {
    const reading = this.find(avroType, name, names, []);
    if (hiveTypeOf(reading.type).length <= MAX_HIVE_TYPE_LENGTH) return reading;
    throw unheld(name, `has a type longer than the metastore's ${MAX_HIVE_TYPE_LENGTH} characters`);
  }

  /** `path` names it in messages, as in `lines[].price`; `outer` are the types that it lies in. */
  private find(avroType: AvroType, path: string, names: NameBook, outer: readonly AvroType[]): AvroReading {
    const held = withoutNull(avroType);
    if (outer.length > 0 && ++this.nestedFields > MAX_NESTED_FIELDS) {
      throw unheld(path, `takes the schema past ${MAX_NESTED_FIELDS} nested fields`);
    }
    const scalar = scalarReadingOf(held);
    if (scalar) return { ...scalar, avroType };
    if (held.kind === 'record' && outer.includes(held))
      throw unheld(path, `holds the record ${held.name} inside itself`);
    if (outer.length === MAX_NESTING) throw unheld(path, `nests more than ${MAX_NESTING} deep`);
    const within = [...outer, held];
    if ('items' in held) {
      const items = this.find(held.items, `${path}[]`, names, within);
      const type = { kind: held.kind === 'array' ? 'list' : 'map', items: items.type } as const;
      return { type, parts: [items], avroType };
    }
    if (held.kind !== 'record' && held.kind !== 'union') throw unheld(path, 'is a decimal of too many digits');
    const members = held.kind === 'record' ? held.fields : membersOf(held.branches, path);
    const given = names.assign(members.map(({ name }) => name));
    const parts = members.map(({ type }, i) => this.find(type, `${path}.${given[i]}`, names.inside(given[i]), within));
    const fields = parts.map(({ type }, i) => ({ name: given[i], type }));
    return { type: { kind: 'struct', fields }, parts, avroType };
  }
}

/** Named after their types, as Avro tells branches apart, so that they may come, go and move. */
function membersOf(branches: readonly AvroType[], path: string): { name: string; type: AvroType }[] {
  const types = branches.filter(({ kind }) => kind !== 'null');
  const full = types.map((type) => ('name' in type ? type.name : type.kind));
  if (new Set(full).size < full.length) throw unheld(path, 'is a union with two branches of one type');
  const short = full.map((name) => name.slice(name.lastIndexOf('.') + 1));
  const isShared = (name: string): boolean => short.indexOf(name) !== short.lastIndexOf(name);
  return types.map((type, i) => ({ name: `as_${isShared(short[i]) ? full[i] : short[i]}`, type }));
}

function unheld(path: string, cause: string): MillraceError {
  return new MillraceError(
    'unsupported',
    `No column can hold the field ${path}: it ${cause}.`,
    "Have the producer give it another type, such as JSON in a string, or leave the topic out of the sink's `topics`.",
  );
}
