/** The Hive table that an import makes. */
import { type DatabaseColumn, MillraceError, quoteName, quoteTable, type TableName } from '@millrace/core';
import { fileFormat, HIVE_TEXT } from '@millrace/formats';
import { assignNames, hiveTypeOf } from '@millrace/schema';
import { fullName } from '@millrace/tables';
import { shownType } from '../columns/convert.js';
import { requirePlace } from '../columns/names.js';
import type { Hive } from '../context.js';
import { formatOf } from '../files/output.js';
import { badUsage, type Flags } from '../flags/flags.js';
import { hasOutputDelimiters, outputText, type TextSettings } from '../flags/text.js';
import { javaTypes } from '../import/layout.js';
import { quoteText, tableNameOf } from './sql.js';

const TYPE = /^[a-z]+( *\( *\d+ *(, *\d+ *)?\))?$/i;

export const hiveNames = (source: readonly DatabaseColumn[]): string[] => assignNames(source.map(({ name }) => name));

export function createStatement(
  flags: Flags,
  source: readonly DatabaseColumn[],
  partitionKeys: readonly string[],
  location: string | undefined,
): string {
  const java = javaTypes(source, flags);
  const types = source.map((column, place) => hiveTypeOf(java.get(place) ?? shownType(column)));
  for (const [name, type] of flags.pairs('map-column-hive')) {
    if (!TYPE.test(type)) throw badUsage(`--map-column-hive cannot make ${type}.`, "Give one of Hive's plain types.");
    types[requirePlace(source, name, 'map-column-hive')] = type;
  }
  const columns = hiveNames(source).flatMap((name, place) =>
    partitionKeys.includes(name) ? [] : [`${quoteName(name)} ${types[place]}`],
  );
  const keys = partitionKeys.map((key) => `${quoteName(key)} string`);
  return [
    `CREATE ${location ? 'EXTERNAL ' : ''}TABLE ${quoteTable(tableNameOf(flags))} (${columns.join(', ')})`,
    keys.length > 0 && `PARTITIONED BY (${keys.join(', ')})`,
    flags.has('hcatalog-table') ? (flags.text('hcatalog-storage-stanza') ?? 'STORED AS ORC') : storage(flags, types),
    location && `LOCATION ${quoteText(location)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function storage(flags: Flags, types: readonly string[]): string {
  const format = formatOf(flags);
  if (format !== 'text') return `STORED AS ${format.toUpperCase()}`;
  const { field, line, escape } = outputText(flags);
  if (line !== '\n') throw badUsage('Hive ends lines only with \\n.', 'Leave out --lines-terminated-by.');
  const text = { ...HIVE_TEXT, escape, escapeLineBreaks: escape !== undefined };
  return textStorage(hasOutputDelimiters(flags) ? { ...text, field } : text, types);
}

export function textStorage(text: TextSettings, types: readonly string[]): string {
  const { field, escape, escapeLineBreaks, nullString } = text;
  // Hive takes a digit here for a character's code.
  const character = (it: string): string => (/\d/.test(it) ? String(it.charCodeAt(0)) : it);
  const properties = Object.entries({
    'field.delim': character(field),
    'serialization.format': character(field),
    'escape.delim': escape && character(escape),
    'serialization.escape.crlf': escape && escapeLineBreaks ? 'true' : undefined,
    'serialization.null.format': nullString === HIVE_TEXT.nullString ? undefined : nullString,
    ...fileFormat({ format: 'text', text }).parametersFor(types.map((type) => type.toLowerCase())),
  }).flatMap(([name, value]) => (value === undefined ? [] : [`${quoteText(name)} = ${quoteText(value)}`]));
  return `ROW FORMAT SERDE '${TEXT_SERDE}' WITH SERDEPROPERTIES (${properties.join(', ')}) STORED AS TEXTFILE`;
}

export const TEXT_SERDE = 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe';

/** Says whether it made the table. */
export async function ensureTable(
  { metastore, server }: Hive,
  flags: Flags,
  statement: () => string,
): Promise<boolean> {
  flags.exclusive('create-hcatalog-table', 'drop-and-create-hcatalog-table');
  const name = tableNameOf(flags);
  const exists = (await metastore.getTable(name)) !== undefined;
  const isCatalog = flags.has('hcatalog-table');
  const mustBeNew = isCatalog ? 'create-hcatalog-table' : 'create-hive-table';
  const drops = isCatalog && flags.has('drop-and-create-hcatalog-table');
  if (exists && flags.has(mustBeNew)) {
    throw new MillraceError('request-refused', `The Hive table ${fullName(name)} exists.`, `Leave out --${mustBeNew}.`);
  }
  if (exists && !drops) return false;
  if (isCatalog && !drops && !flags.has(mustBeNew)) throw noTable(name, `Correct its name, or add --${mustBeNew}.`);
  const create = statement();
  if (exists) await server.rows(`DROP TABLE ${quoteTable(name)}`);
  await server.rows(create);
  return true;
}

export function noTable(name: TableName, remedy: string): MillraceError {
  return new MillraceError('missing-prerequisite', `The Hive table ${fullName(name)} does not exist.`, remedy);
}
