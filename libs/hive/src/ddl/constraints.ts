import { quoteName, quoteTable } from '@millrace/core';
import type { ConstraintRow } from '../metastore/constraints.js';
import type { Definition } from '../metastore/definitions.js';
import { byName, columnLine, nameList } from './syntax.js';

export interface ConstraintText {
  /** By column. Hive's grammar has room for one. */
  readonly ofColumns: ReadonlyMap<string, string>;
  readonly ofTable: readonly string[];
  /** Statements for when every table exists. */
  readonly later: readonly string[];
}

/** Each constraint's rows, in the order of its columns. */
function grouped(rows: readonly ConstraintRow[] = []): ConstraintRow[][] {
  const groups = new Map<string, ConstraintRow[]>();
  for (const row of byName(rows.toSorted((a, b) => (a.position ?? 0) - (b.position ?? 0))))
    groups.set(row.name, [...(groups.get(row.name) ?? []), row]);
  return [...groups.values()];
}

function clause({ name, enabled, validated, relied }: ConstraintRow, body: string): string {
  const traits = [enabled ? 'ENABLE' : 'DISABLE', validated ? 'VALIDATE' : 'NOVALIDATE', relied ? 'RELY' : 'NORELY'];
  return `CONSTRAINT ${quoteName(name)} ${body} ${traits.join(' ')}`;
}

const columnsOf = (rows: readonly ConstraintRow[]): string => nameList(rows.map(({ column }) => column!));

const check = (row: ConstraintRow): string => clause(row, `CHECK (${row.expression})`);

function foreignKey(rows: readonly ConstraintRow[]): string {
  const parent = quoteTable({ database: rows[0].parentDatabase!, name: rows[0].parentTable! });
  const parentColumns = nameList(rows.map(({ parentColumn }) => parentColumn!));
  return clause(rows[0], `FOREIGN KEY ${columnsOf(rows)} REFERENCES ${parent} ${parentColumns}`);
}

export function constraintText(table: Definition): ConstraintText {
  const { primary, unique, foreign, checks = [], notNull = [], defaults = [] } = table.constraints;
  const alter = `ALTER TABLE ${quoteTable(table)}`;
  const ofColumns = new Map<string, string>();
  const later = grouped(foreign).map((rows) => `${alter} ADD ${foreignKey(rows)}`);
  for (const column of [...table.storage.columns, ...(table.partitionKeys ?? [])]) {
    const own = (rows: readonly ConstraintRow[]): ConstraintRow[] =>
      byName(rows.filter((row) => row.column === column.name));
    const [first, ...others] = [
      ...own(notNull).map((row) => clause(row, 'NOT NULL')),
      ...own(defaults).map((row) => clause(row, `DEFAULT ${row.expression}`)),
      ...own(checks).map(check),
    ];
    if (first) ofColumns.set(column.name, first);
    later.push(
      ...others.map((other) => `${alter} CHANGE COLUMN ${quoteName(column.name)} ${columnLine(column, other)}`),
    );
  }
  const ofTable = [
    ...grouped(primary).map((rows) => clause(rows[0], `PRIMARY KEY ${columnsOf(rows)}`)),
    ...grouped(unique).map((rows) => clause(rows[0], `UNIQUE ${columnsOf(rows)}`)),
    ...byName(checks.filter(({ column }) => !column)).map(check),
  ];
  return { ofColumns, ofTable, later };
}
