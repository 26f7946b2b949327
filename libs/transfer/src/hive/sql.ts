/** HiveQL, and the table and partition that the flags name. */
import type { TableName } from '@millrace/core';
import { plainName } from '@millrace/schema';
import { badUsage, type Flags } from '../flags/flags.js';

/** Octal escapes keep it from being taken for a variable, or for the end of a statement. */
export function quoteText(text: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `'${text.replace(/[^ -~\u0080-\uffff]|['\\;$]/g, octal)}'`;
}

export function tableNameOf(flags: Flags): TableName {
  flags.exclusive('hive-import', 'hcatalog-table');
  const side = flags.has('hcatalog-table') ? 'hcatalog' : 'hive';
  const table = flags.text('table');
  const given = flags.optional(`${side}-table`) ?? (table === undefined ? undefined : plainName(table));
  if (given === undefined) throw badUsage('The rows of a query have no Hive table.', 'Add --hive-table.');
  const [name, database = flags.optional(`${side}-database`) ?? 'default'] = given.split('.').reverse();
  if (/^\w+$/.test(name) && /^\w+$/.test(database) && given.split('.').length < 3) {
    return { database: database.toLowerCase(), name: name.toLowerCase() };
  }
  throw badUsage(`${database}.${name} cannot name a Hive table.`, 'Use letters, digits and underscores.');
}

/** Each static partition column's value. */
export function staticPartition(flags: Flags): Map<string, string> {
  flags.needs('hcatalog-partition-keys', 'hcatalog-partition-values');
  flags.needs('hcatalog-partition-values', 'hcatalog-partition-keys');
  flags.needs('hive-partition-value', 'hive-partition-key');
  const one = (name: 'hive-partition-key' | 'hive-partition-value'): string[] =>
    flags.has('hive-partition-key') ? [flags.required(name)] : [];
  const keys = flags.list('hcatalog-partition-keys') ?? one('hive-partition-key');
  const values = flags.list('hcatalog-partition-values') ?? one('hive-partition-value');
  if (keys.length === values.length) return new Map(keys.map((key, place) => [key.toLowerCase(), values[place]]));
  throw badUsage(`There are ${keys.length} partition keys and ${values.length} values.`, 'Give one for each.');
}
