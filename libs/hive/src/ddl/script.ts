import { quoteName } from '@millrace/core';
import type { Definition, Definitions, Omission } from '../metastore/definitions.js';
import { sparkLocation, sparkProvider, sparkTableDdl } from './spark-table.js';
import { byName, NoDdl } from './syntax.js';
import { hiveTableDdl } from './table.js';
import { inDependencyOrder } from './view-order.js';
import { sparkViewDatabase, viewDdl } from './view.js';

export interface DdlOptions {
  readonly sparkTables: boolean;
  readonly locations: boolean;
}

export interface DdlScript {
  readonly text: string;
  /** How many tables and views it makes. */
  readonly count: number;
  /** Those that were not asked for. */
  readonly sparkTables: readonly string[];
  readonly unreadable: readonly Omission[];
}

const isView = ({ type }: Definition): boolean => type.endsWith('_VIEW');

/** Tables, then the constraints that need other tables, then views. */
export function scriptOf(definitions: Definitions, options: DdlOptions): DdlScript {
  const [tables, constraints, views]: string[][] = [[], [], []];
  const unreadable = [...definitions.unreadable];
  const locationOf = (table: Definition, location = table.storage.location): string | undefined =>
    options.locations && !isAtHome(table, location, definitions.homes) ? location : undefined;
  const add = (table: Definition): void => {
    if (isView(table)) {
      const [create, database] = [viewDdl(table, locationOf(table)), sparkViewDatabase(table)];
      views.push(...(database === undefined ? [] : [`USE ${quoteName(database)}`]), create);
    } else if (sparkProvider(table)) {
      tables.push(sparkTableDdl(table, locationOf(table, sparkLocation(table))));
    } else {
      const { create, later } = hiveTableDdl(table, locationOf(table));
      tables.push(create);
      constraints.push(...later);
    }
  };

  const all = byName(definitions.tables);
  const isWanted = (table: Definition): boolean => options.sparkTables || !sparkProvider(table);
  let count = 0;
  for (const table of [...all.filter((it) => !isView(it) && isWanted(it)), ...inDependencyOrder(all.filter(isView))]) {
    try {
      if (!table.storage?.serde) throw new NoDdl('The metastore does not say how it is stored.');
      add(table);
      count++;
    } catch (error) {
      if (!(error instanceof NoDdl)) throw error;
      unreadable.push({ name: table.name, reason: error.message });
    }
  }
  return {
    text: [...tables, ...constraints, ...views].map(ended).join(''),
    count,
    sparkTables: all.filter((table) => !isWanted(table)).map(({ name }) => name),
    unreadable: byName(unreadable),
  };
}

/** A managed table that is where its database put it names no location, so that it can be made in any warehouse. */
function isAtHome(
  { type, database, name }: Definition,
  location: string | undefined,
  homes: readonly string[],
): boolean {
  if (type === 'EXTERNAL_TABLE' || location === undefined) return false;
  return location.endsWith(`/${database}.db/${name}`) || homes.some((home) => location === `${home}/${name}`);
}

/** A view's query can end in a comment. */
function ended(statement: string): string {
  return `${statement}${/--[^\n]*$/.test(statement) ? '\n' : ''};\n`;
}
