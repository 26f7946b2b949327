import { isDeepStrictEqual } from 'node:util';

/** BINARY, VARBINARY and BLOB are `char`, `varchar` and `text` in the charset `binary`, as they are inside MySQL. */
export type DataType =
  | 'tinyint'
  | 'smallint'
  | 'mediumint'
  | 'int'
  | 'bigint'
  | 'decimal'
  | 'float'
  | 'double'
  | 'bit'
  | 'year'
  | 'date'
  | 'time'
  | 'datetime'
  | 'timestamp'
  | 'char'
  | 'varchar'
  | 'text'
  | 'enum'
  | 'set'
  | 'json'
  | 'geometry'
  | 'vector';

/** What both the catalog and a table map know of a column. */
export interface ColumnDefinition {
  readonly name: string;
  readonly dataType: DataType;
  readonly nullable: boolean;
  readonly unsigned: boolean;
  /** A decimal's digits, a BIT's bits, or the most bytes of a `char`, `varchar` or `text`; otherwise 0. */
  readonly length: number;
  /** The digits after the point, of a decimal or of a second. */
  readonly scale: number;
  readonly charset: string | null;
  /** The members of an ENUM or a SET. */
  readonly labels: readonly string[];
}

export interface TableDefinition {
  readonly database: string;
  readonly table: string;
  readonly columns: readonly ColumnDefinition[];
  /** The primary key, or the unique key that MySQL uses in its place. */
  readonly primaryKey: readonly number[];
}

export function keyColumnsOf({ columns, primaryKey }: TableDefinition): ColumnDefinition[] {
  return primaryKey.map((index) => columns[index]);
}

export function defineColumn(
  name: string,
  dataType: DataType,
  details: Partial<ColumnDefinition> = {},
): ColumnDefinition {
  return {
    name,
    dataType,
    nullable: true,
    unsigned: false,
    length: 0,
    scale: 0,
    charset: null,
    labels: [],
    ...details,
  };
}

export function sameDefinition(a: TableDefinition, b: TableDefinition): boolean {
  return isDeepStrictEqual(a, b);
}

/**
 * A label as the catalog can show it, so that both sources of a definition agree: the catalog has `?` for a character
 * beyond U+FFFF, and garbles binary labels. Values always come from the exact labels.
 */
export function shownLabel(label: string, charset: string | null): string {
  if (charset === 'binary') return /^[ -~]*$/.test(label) ? label : '?';
  return label.replace(/[\u{10000}-\u{10ffff}]/gu, '?');
}
