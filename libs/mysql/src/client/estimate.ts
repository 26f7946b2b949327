import { MillraceError } from '@millrace/core';
import type { SourceName } from '../ddl/cursor.js';
import type { MysqlConnection } from './connection.js';
import { quoteName } from './quoting.js';

/** The optimizer's guess, or 0. It is newer than that of information_schema, which MySQL keeps for a day. */
export async function estimateRows(connection: MysqlConnection, { database, table }: SourceName): Promise<number> {
  try {
    const [plan] = await connection.query(`EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM ${quoteName(database, table)}`);
    return Number(plan?.rows) || 0;
  } catch (error) {
    // It serves only a progress bar, and the next chunk meets any fault that matters.
    if (error instanceof MillraceError) return 0;
    throw error;
  }
}
