import { MillraceError } from '@millrace/core';
import type { Commands } from './driver.js';

type Reply<Call extends keyof Commands> = Commands[Call] extends (request: never) => Promise<infer R> ? R : never;
type ColumnDescription = Reply<'getResultSetMetadata'>['schema']['columns'][number];
type RowSet = NonNullable<Reply<'fetchResults'>['results']>;
type WireColumn = NonNullable<RowSet['columns']>[number];
type Cell = string | null;

export interface ResultColumn {
  readonly name: string;
  /** As Hive spells it, such as `decimal(8,6)`. Nested types come without their members: `array`, `map`, `struct`. */
  readonly type: string;
}

export interface ResultPage {
  readonly columns: readonly ResultColumn[];
  readonly rows: Cell[][];
}

/** In the order of TTypeId. */
const TYPE_NAMES = [
  ...'boolean tinyint smallint int bigint float double string timestamp binary array map struct uniontype'.split(' '),
  ...'user_defined decimal void date varchar char interval_year_month interval_day_time'.split(' '),
  'timestamp with local time zone',
];

export function describeColumn({ columnName, typeDesc }: ColumnDescription): ResultColumn {
  const { type, typeQualifiers } = typeDesc.types[0].primitiveEntry;
  // The driver declares a Map but gives a plain object.
  const qualifiers = (typeQualifiers?.qualifiers ?? {}) as Record<string, { i32Value: number } | undefined>;
  const sizes = ['characterMaximumLength', 'precision', 'scale'].flatMap((key) => qualifiers[key]?.i32Value ?? []);
  return { name: columnName, type: TYPE_NAMES[type] + (sizes.length > 0 ? `(${sizes.join(',')})` : '') };
}

export function rowsOf(wire: RowSet | undefined, columns: readonly ResultColumn[]): Cell[][] {
  // Such a page has no `columns`, and would pass for the end of the result.
  if (wire?.binaryColumns?.length) {
    throw new MillraceError(
      'server-settings',
      'HiveServer2 sends its results packed by tasks, which Millrace does not read.',
      'Add ?hive.server2.thrift.resultset.serialize.in.tasks=false to the URL of hive.server.',
    );
  }
  const cells = (wire?.columns ?? []).map((column, index) => cellsOf(column, columns[index].type));
  return (cells[0] ?? []).map((_, row) => cells.map((column) => column[row]));
}

function cellsOf(column: WireColumn, type: string): Cell[] {
  if (column.stringVal) return texts(column.stringVal, String);
  if (column.binaryVal) return texts(column.binaryVal, (value) => value.toString('hex'));
  if (column.doubleVal) return texts(column.doubleVal, type === 'float' ? floatText : doubleText);
  if (column.i64Val) return texts(column.i64Val, bigintText);
  return texts<unknown>(column.i32Val ?? column.i16Val ?? column.byteVal ?? column.boolVal, String);
}

/** Hive cuts the trailing zero bytes off `nulls`. */
function texts<T>({ values, nulls }: { values: T[]; nulls: Buffer }, text: (value: T) => string): Cell[] {
  return values.map((value, row) =>
    row >> 3 < nulls.length && nulls[row >> 3] & (1 << (row & 7)) ? null : text(value),
  );
}

/** The driver declares a Buffer but gives a node-int64, whose own conversions are lossy. */
function bigintText(value: unknown): string {
  const { buffer, offset } = value as { buffer: Buffer; offset: number };
  return String(buffer.readBigInt64BE(offset));
}

function doubleText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

/**
 * Hive sends a float as the double nearest to its shortest decimal. For one magnitude that double lies halfway to the
 * next float and would round to it, so it gets one more digit.
 */
function floatText(value: number): string {
  return doubleText(Math.abs(value) === 7.038531e-26 ? Math.sign(value) * 7.0385307e-26 : value);
}
