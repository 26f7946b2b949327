/** Sqoop compiles a record's columns and delimiters into a class. We keep them under that class's name. */
import { join } from 'node:path';
import { StoredFormat } from '@millrace/contracts';
import { type Field, messageOf } from '@millrace/core';
import { z } from 'zod';
import type { Host } from '../context.js';
import { Flags } from '../flags/flags.js';
import { TEXT_FLAG_NAMES } from '../flags/table.js';
import { Shelf } from './shelf.js';

const schema = z.object({ columns: z.array(z.string()), flags: z.record(z.string(), z.string()) });
export const layoutFormat = new StoredFormat("A record's layout", 1, schema);

const shelfOf = ({ home }: Host): Shelf<z.output<typeof schema>> => new Shelf(join(home, 'layouts'), layoutFormat);

function classNameOf(flags: Flags): string {
  const usual = [flags.text('package-name'), flags.text('table') ?? 'QueryResult'];
  return flags.text('class-name') ?? usual.filter(Boolean).join('.');
}

export function saveLayout(host: Host, flags: Flags, columns: readonly Field[]): string {
  const given = TEXT_FLAG_NAMES.flatMap((name) => (flags.has(name) ? [[name, flags.text(name)]] : []));
  const name = classNameOf(flags);
  const values = Object.fromEntries(given) as Record<string, string>;
  shelfOf(host).put(name, { columns: columns.map((column) => column.name), flags: values });
  return name;
}

/** An import has succeeded without it. */
export function rememberLayout(host: Host, flags: Flags, columns: readonly Field[]): void {
  try {
    saveLayout(host, flags, columns);
  } catch (error) {
    host.logger.warn({}, `${messageOf(error)} A merge of these files will need --columns.`);
  }
}

export function savedColumns(host: Host, flags: Flags): string[] | undefined {
  return shelfOf(host).get(classNameOf(flags))?.columns;
}

/** With --jar-file, the class's delimiters stand in for flags that are left out. */
export function withSavedDelimiters(host: Host, flags: Flags, wanted = flags.has('jar-file')): Flags {
  const saved = wanted ? shelfOf(host).get(classNameOf(flags)) : undefined;
  if (flags.has('jar-file') && !saved) {
    host.logger.warn({}, 'The jar is not read, so only the delimiter and NULL flags of this command count.');
  }
  return new Flags({ ...flags.given, values: { ...saved?.flags, ...flags.given.values } });
}
