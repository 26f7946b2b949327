/** The pieces of DDL that Hive and Spark spell alike. */
import { type HiveColumn, quoteName } from '@millrace/core';

export type Clause = string | false | undefined;
export type Parameters = ReadonlyMap<string, string>;

/** This table has no DDL; the message says why. */
export class NoDdl extends Error {}

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', "'": "\\'", '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** What the metastore, Hive or another engine works out by itself, or what a clause says. */
const DERIVED = new RegExp(
  `^(${[
    'transient_lastDdlTime|last_modified_(by|time)|SORTBUCKETCOLSPREFIX',
    'num(Files|FilesErasureCoded|Partitions|Rows)|rawDataSize|totalSize',
    'COLUMN_STATS_ACCURATE|STATS_GENERATED.*|DO_NOT_UPDATE_STATS',
    'spark\\.sql\\.statistics\\..*|impala\\.(lastComputeStatsTime|events\\..*)',
    'comment|EXTERNAL|storage_handler|bucketing_version|materializedview\\.(distribute|sort)\\.columns',
  ].join('|')})$`,
);

/** A semicolon would end the statement in many clients, and `${` would start one of Hive's variables. */
export function quoteText(text: string): string {
  const escape = (character: string): string =>
    ESCAPES[character] ?? `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `'${text.replace(/[^ -~\x80-\uffff]|[\\';]|\$(?=\{)/g, escape)}'`;
}

export function nameList(names: readonly string[]): string {
  return `(${names.map(quoteName).join(', ')})`;
}

export function block(lines: readonly string[]): string {
  return `(\n  ${lines.join(',\n  ')}\n)`;
}

export function joined(separator: string, ...clauses: Clause[]): string {
  return clauses.filter(Boolean).join(separator);
}

export function commentClause(comment: string | undefined): Clause {
  return comment !== undefined && comment !== 'from deserializer' && `COMMENT ${quoteText(comment)}`;
}

/** The metastore holds the names of a struct's fields bare. */
function typeText(type: string): string {
  return type.replace(/(?<=[<,])[^<>,:`]+(?=:)/g, quoteName);
}

export function columnLine({ name, type, comment }: HiveColumn, constraint?: string): string {
  return joined(' ', quoteName(name), typeText(type), constraint, commentClause(comment));
}

export function byName<T extends { readonly name: string }>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
}

export function propertiesClause(keyword: string, properties: Parameters): Clause {
  const lines = [...properties.keys()].sort().map((key) => `${quoteText(key)}=${quoteText(properties.get(key)!)}`);
  return lines.length > 0 && `${keyword} ${block(lines)}`;
}

export function without(parameters: Parameters, keys: RegExp): Map<string, string> {
  return new Map([...parameters].filter(([key]) => !keys.test(key)));
}

export function ownProperties(parameters: Parameters): Map<string, string> {
  return without(parameters, DERIVED);
}

/** Hive gives every table `serialization.format` 1. */
export function serdeProperties(parameters: Parameters): Parameters {
  return parameters.get('serialization.format') === '1' ? without(parameters, /^serialization\.format$/) : parameters;
}
