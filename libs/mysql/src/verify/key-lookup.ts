/** From the keys of a repair command to rows at the source. SQL is made only of parsed values. */
import { batchOf, ChangeBatch, type Field, parseValue, RowKind, type Value } from '@millrace/core';
import { quoteName } from '../client/index.js';
import { literalOf } from '../client/key-literals.js';
import type { Feed } from '../publish/layout.js';
import { type ColumnDefinition, columnTypeOf, type DataType, keyColumnsOf } from '../values/index.js';

/** A row that a look-up misses is deleted, so these are only the types whose delivered value always finds its row. */
const EXACT_TYPES = new Set<DataType>([
  ...(['tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal', 'year'] as const),
  ...(['date', 'datetime', 'timestamp', 'char', 'varchar', 'text'] as const),
]);
const EXACT_CHARSETS = /^(utf8.*|latin1|binary)$/;

/** A very long decimal is delivered as text, which parsing would not check. */
function isExact(column: ColumnDefinition): boolean {
  if (!EXACT_TYPES.has(column.dataType)) return false;
  return column.charset === null ? columnTypeOf(column).kind !== 'string' : EXACT_CHARSETS.test(column.charset);
}

export function takesKeys(feed: Feed): boolean {
  const key = keyColumnsOf(feed.definition);
  return key.length > 0 && key.every((column) => isExact(column) && !feed.rules.treatmentOf(column.name));
}

/** A delete for each key, with NULL in the other columns. Nothing if some key is not of the key's types. */
export function deletesOf(
  columns: readonly Pick<Field, 'type'>[],
  key: readonly number[],
  keys: readonly (readonly string[])[],
): ChangeBatch | undefined {
  const rows: Value[][] = [];
  for (const texts of keys) {
    if (texts.length !== key.length) return undefined;
    const row = columns.map((): Value => null);
    for (const [part, index] of key.entries()) {
      const value = parseValue(columns[index].type, texts[part]);
      if (value === undefined) return undefined;
      row[index] = value;
    }
    rows.push(row);
  }
  const types = columns.map(({ type }) => type);
  const deletes = new ChangeBatch(batchOf(types, rows));
  deletes.kinds.fill(RowKind.Delete);
  return deletes;
}

/** The condition that a row has one of the keys, or one that its collation takes for the same; if there is one. */
export function keyAmong(feed: Feed, keys: readonly (readonly string[])[]): string | undefined {
  if (!takesKeys(feed)) return undefined;
  // MySQL converts a literal to its column's charset.
  const columns = keyColumnsOf(feed.definition).map((column) =>
    column.charset === null || column.charset === 'binary' ? column : { ...column, charset: 'utf8mb4' },
  );
  const fields = columns.map((column) => ({ type: columnTypeOf(column) }));
  const batch = deletesOf(fields, [...columns.keys()], keys);
  if (!batch) return undefined;
  const hasKey = (row: number): string =>
    columns.map((column, part) => `${quoteName(column.name)} = ${literalOf(column, batch, part, row)}`).join(' AND ');
  return keys.map((_, row) => hasKey(row)).join(' OR ');
}
