/**
 * Hive reads ORC columns by position. If someone renamed one, the detector would append the old name anew, and old rows
 * would be NULL there. So each change that Millrace makes records the column names, and the gate compares them.
 */
import { StoredFormat } from '@millrace/contracts';
import { type HiveColumn, type HiveTable, MillraceError } from '@millrace/core';
import { shortHash } from '@millrace/schema';
import { z } from 'zod';
import { fullName } from './routes.js';

const SEAL_PARAMETER = 'millrace.columns';
export const sealFormat = new StoredFormat(
  `A table's ${SEAL_PARAMETER} property`,
  1,
  z.object({ count: z.int(), hash: z.string() }),
);

const hashOf = (columns: readonly HiveColumn[]): string => shortHash(columns.map(({ name }) => name).join());

export function sealOf(columns: readonly HiveColumn[]): Record<string, string> {
  return { [SEAL_PARAMETER]: sealFormat.encode({ count: columns.length, hash: hashOf(columns) }) };
}

/** Columns that someone appended do no harm: they stay NULL. */
export function checkSeal(table: HiveTable): void {
  if (!(SEAL_PARAMETER in table.parameters)) return;
  const { count, hash } = sealFormat.decode(table.parameters[SEAL_PARAMETER]);
  if (hashOf(table.columns.slice(0, count)) === hash) return;
  throw new MillraceError(
    'schema-not-followed',
    `Someone has renamed, moved or removed a column of ${fullName(table)}.`,
    `Undo that. To keep it, run ALTER TABLE ${fullName(table)} UNSET TBLPROPERTIES ('${SEAL_PARAMETER}'), then \`millrace resnapshot\`.`,
  );
}
