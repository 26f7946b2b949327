/** Changes in Hive's SQL, for people to read. The detector itself speaks to the metastore. */
import {
  type HiveColumn,
  type HiveStorage,
  type HiveTable,
  type NewTable,
  quoteName,
  quoteTable,
} from '@millrace/core';

export const literal = (text: string): string =>
  `'${text.replace(/['\\]/g, '\\$&').replace(/[^ -\uffff]/g, (control) => `\\${control.charCodeAt(0).toString(8).padStart(3, '0')}`)}'`;
const definition = ({ name, type }: HiveColumn): string => `${quoteName(name)} ${type}`;

export function createStatement(table: NewTable): string {
  const { columns, partitionKeys = [], buckets, storage, location } = table;
  return [
    `CREATE ${storage ? 'EXTERNAL ' : ''}TABLE ${quoteTable(table)} (${columns.map(definition).join(', ')})`,
    partitionKeys.length > 0 && `PARTITIONED BY (${partitionKeys.map(definition).join(', ')})`,
    buckets && `CLUSTERED BY (${buckets.by.map(quoteName).join(', ')}) INTO ${buckets.count} BUCKETS`,
    storage
      ? storageClauses(storage)
      : `STORED AS ORC TBLPROPERTIES ('transactional'='true'${buckets?.version === 1 ? ", 'bucketing_version'='1'" : ''})`,
    location && `LOCATION ${literal(location)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function storageClauses({ serde, serdeParameters, inputFormat, outputFormat }: HiveStorage): string {
  const properties = Object.entries(serdeParameters).map((entry) => entry.map(literal).join('='));
  const format = `ROW FORMAT SERDE ${literal(serde)}${properties.length > 0 ? ` WITH SERDEPROPERTIES (${properties.join(', ')})` : ''}`;
  return `${format} STORED AS INPUTFORMAT ${literal(inputFormat)} OUTPUTFORMAT ${literal(outputFormat)}`;
}

export function alterStatements(table: HiveTable, columns: readonly HiveColumn[]): string[] {
  const widened = columns.filter((column, place) => column.type !== (table.columns[place] ?? column).type);
  const added = columns.slice(table.columns.length);
  const changes = widened.map((column) => `CHANGE COLUMN ${quoteName(column.name)} ${definition(column)}`);
  if (added.length > 0) changes.push(`ADD COLUMNS (${added.map(definition).join(', ')})`);
  return changes.map((change) => `ALTER TABLE ${quoteTable(table)} ${change} CASCADE`);
}
