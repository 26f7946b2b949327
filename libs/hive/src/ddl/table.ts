import { type HiveColumn, quoteName, quoteTable } from '@millrace/core';
import type { WireStorage } from '../metastore/calls.js';
import type { Definition } from '../metastore/definitions.js';
import { constraintText } from './constraints.js';
import {
  block,
  type Clause,
  columnLine,
  commentClause,
  joined,
  nameList,
  NoDdl,
  ownProperties,
  propertiesClause,
  quoteText,
  serdeProperties,
} from './syntax.js';

export function hiveTableDdl(
  table: Definition,
  location: string | undefined,
): { create: string; later: readonly string[] } {
  const { storage, partitionKeys = [], parameters } = table;
  const { ofColumns, ofTable, later } = constraintText(table);
  const line = (column: HiveColumn): string => columnLine(column, ofColumns.get(column.name));
  const create = joined(
    '\n',
    joined(
      ' ',
      table.type === 'EXTERNAL_TABLE' ? 'CREATE EXTERNAL TABLE' : 'CREATE TABLE',
      quoteTable(table),
      // A SerDe can bring the columns, as Avro's does from a schema file.
      storage.columns.length > 0 && block([...storage.columns.map(line), ...ofTable]),
    ),
    commentClause(parameters.get('comment')),
    partitionKeys.length > 0 && `PARTITIONED BY ${block(partitionKeys.map(line))}`,
    bucketsClause(storage),
    skewClause(storage),
    storageClauses(table, location),
  );
  return { create, later };
}

/** The format, the location and the properties. */
export function storageClauses({ storage, parameters }: Definition, location: string | undefined): string {
  const { inputFormat, outputFormat, serde } = storage;
  const handler = parameters.get('storage_handler');
  if (!handler && !(inputFormat && outputFormat && serde.library))
    throw new NoDdl('It has no SerDe or no file format.');
  const properties = ownProperties(parameters);
  // Where it is not said, the table is of Hive 2's hash, and a new one would be of Hive 3's.
  if (bucketsClause(storage)) properties.set('bucketing_version', parameters.get('bucketing_version') ?? '1');
  return joined(
    '\n',
    handler ? `STORED BY ${quoteText(handler)}` : `ROW FORMAT SERDE ${quoteText(serde.library!)}`,
    propertiesClause('WITH SERDEPROPERTIES', serdeProperties(serde.parameters)),
    !handler && `STORED AS INPUTFORMAT ${quoteText(inputFormat!)}\nOUTPUTFORMAT ${quoteText(outputFormat!)}`,
    location && `LOCATION ${quoteText(location)}`,
    propertiesClause('TBLPROPERTIES', properties),
  );
}

export function bucketsClause({
  bucketCount,
  bucketColumns = [],
  sortColumns = [],
}: Pick<WireStorage, 'bucketCount' | 'bucketColumns' | 'sortColumns'>): Clause {
  if (!(bucketCount > 0 && bucketColumns.length > 0)) return false;
  const order = sortColumns.map(({ name, ascending }) => `${quoteName(name)} ${ascending ? 'ASC' : 'DESC'}`);
  const sorted = order.length > 0 && `SORTED BY (${order.join(', ')})`;
  return joined(' ', `CLUSTERED BY ${nameList(bucketColumns)}`, sorted, `INTO ${bucketCount} BUCKETS`);
}

function skewClause({ skew, skewedIntoDirectories }: WireStorage): Clause {
  const { columns = [], values = [] } = skew ?? {};
  if (columns.length === 0) return false;
  const texts = values.map((row) => (row.length === 1 ? quoteText(row[0]) : `(${row.map(quoteText).join(', ')})`));
  return joined(
    ' ',
    `SKEWED BY ${nameList(columns)} ON (${texts.join(', ')})`,
    skewedIntoDirectories && 'STORED AS DIRECTORIES',
  );
}
