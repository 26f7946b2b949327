import { matchesAny } from '@millrace/config';
import { MillraceError } from '@millrace/core';

/** A glob may leave out the first parts of a name. */
export function isNamedBy(glob: string, name: string): boolean {
  return matchesAny([glob, `*.${glob}`], name);
}

/** Those that some glob names, as `database.table` or as `table`. A glob that names none is an error. */
export function chooseTables<T>(
  tables: readonly T[],
  globs: readonly string[],
  namesOf: (table: T) => readonly string[],
): T[] {
  const names = (glob: string, table: T): boolean => namesOf(table).some((name) => isNamedBy(glob, name));
  const unknown = globs.filter((glob) => !tables.some((table) => names(glob, table)));
  if (unknown.length === 0) return tables.filter((table) => globs.some((glob) => names(glob, table)));
  throw new MillraceError(
    'bad-usage',
    `No source captures ${unknown.join(', ')}.`,
    '`millrace status` lists the tables.',
  );
}
