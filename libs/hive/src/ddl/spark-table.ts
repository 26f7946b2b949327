/** Spark keeps a data source table's real definition in its properties, beside columns that may be placeholders. */
import { quoteName, quoteTable } from '@millrace/core';
import type { Definition } from '../metastore/definitions.js';
import {
  block,
  commentClause,
  joined,
  nameList,
  NoDdl,
  ownProperties,
  type Parameters,
  propertiesClause,
  quoteText,
  serdeProperties,
  without,
} from './syntax.js';
import { bucketsClause } from './table.js';

const SCHEMA = 'spark.sql.sources.schema';

interface SparkField {
  readonly name: string;
  readonly type: SparkType;
  readonly nullable?: boolean;
  readonly metadata?: { comment?: string; CURRENT_DEFAULT?: string; __CHAR_VARCHAR_TYPE_STRING?: string };
}

type SparkType =
  | string
  | { readonly type: 'struct'; readonly fields: readonly SparkField[] }
  | { readonly type: 'array'; readonly elementType: SparkType }
  | { readonly type: 'map'; readonly keyType: SparkType; readonly valueType: SparkType }
  | { readonly type: 'udt'; readonly sqlType: SparkType };

const SQL_NAMES = new Map(Object.entries({ byte: 'tinyint', short: 'smallint', integer: 'int', long: 'bigint' }));

export function sparkProvider({ parameters }: Definition): string | undefined {
  const provider = parameters.get('spark.sql.sources.provider');
  return provider?.toLowerCase() === 'hive' ? undefined : provider;
}

function typeOf(type: SparkType): string {
  if (typeof type === 'string') return SQL_NAMES.get(type) ?? type;
  switch (type.type) {
    case 'struct':
      return `struct<${type.fields.map((field) => fieldText(field, ':')).join(',')}>`;
    case 'array':
      return `array<${typeOf(type.elementType)}>`;
    case 'map':
      return `map<${typeOf(type.keyType)},${typeOf(type.valueType)}>`;
    case 'udt':
      return typeOf(type.sqlType);
  }
}

function fieldText({ name, type, nullable, metadata = {} }: SparkField, separator: string): string {
  return joined(
    ' ',
    `${quoteName(name)}${separator}${metadata.__CHAR_VARCHAR_TYPE_STRING ?? typeOf(type)}`,
    nullable === false && 'NOT NULL',
    metadata.CURRENT_DEFAULT && `DEFAULT ${metadata.CURRENT_DEFAULT}`,
    commentClause(metadata.comment),
  );
}

function numbered(parameters: Parameters, count: string, item: string): string[] {
  const length = Math.min(Number(parameters.get(`${SCHEMA}.${count}`) ?? 0), parameters.size);
  return Array.from({ length }, (_, index) => {
    const value = parameters.get(`${SCHEMA}.${item}.${index}`);
    if (value === undefined) throw new NoDdl(`It lacks the property ${SCHEMA}.${item}.${index}.`);
    return value;
  });
}

/** None where the files hold the schema, as with Delta Lake. */
function columnLines(parameters: Parameters): string[] {
  const json = parameters.get(SCHEMA) ?? numbered(parameters, 'numParts', 'part').join('');
  try {
    return json ? (JSON.parse(json) as { fields: SparkField[] }).fields.map((field) => fieldText(field, ' ')) : [];
  } catch {
    throw new NoDdl(`Its property ${SCHEMA} is not a schema.`);
  }
}

export function sparkLocation({ storage }: Definition): string | undefined {
  return [...storage.serde.parameters].find(([key]) => key.toLowerCase() === 'path')?.[1] ?? storage.location;
}

export function sparkTableDdl(table: Definition, location: string | undefined): string {
  const { parameters } = table;
  const [columns, partitionKeys] = [columnLines(parameters), numbered(parameters, 'numPartCols', 'partCol')];
  return joined(
    '\n',
    joined(' ', 'CREATE TABLE', quoteTable(table), columns.length > 0 && block(columns)),
    `USING ${sparkProvider(table)!.replace(/[^.]*[^\w.][^.]*/g, quoteName)}`,
    propertiesClause('OPTIONS', without(serdeProperties(table.storage.serde.parameters), /^path$/i)),
    partitionKeys.length > 0 && `PARTITIONED BY ${nameList(partitionKeys)}`,
    bucketsClause({
      bucketCount: Number(parameters.get(`${SCHEMA}.numBuckets`)),
      bucketColumns: numbered(parameters, 'numBucketCols', 'bucketCol'),
      sortColumns: numbered(parameters, 'numSortCols', 'sortCol').map((name) => ({ name, ascending: 1 })),
    }),
    commentClause(parameters.get('comment')),
    location && `LOCATION ${quoteText(location)}`,
    propertiesClause('TBLPROPERTIES', without(ownProperties(parameters), /^spark\.sql\./)),
  );
}
