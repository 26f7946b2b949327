/** A mirror is rebuilt beside the old table, which users read until the new one is whole. */
import { type HiveTransaction, type TableName } from '@millrace/core';
import { recordChange } from '../change-log.js';
import { LOCK_TIMEOUT_MS } from '../context.js';
import { newTable } from '../new-table.js';
import { owned, ownerFor } from '../owner.js';
import { fullName, rebuildNameOf } from '../routes.js';
import { overtaken, type SinkState, tableIdOf } from '../state.js';
import type { TargetSchema } from '../topic-schemas.js';
import type { IngestContext, Target } from './target.js';

/** On a table of rows that a TRUNCATE removed: when the detector may drop it, as an ISO time. */
export const EXPIRES_PARAMETER = 'millrace.expires';
const KEEP_TRUNCATED_MS = 7 * 86_400_000;

export function asideName({ name }: TableName): string {
  return `${name}__old_${new Date().toISOString().replace(/\D/g, '')}`;
}

/** Returns the new table's id. A rebuild that was under way is given up. */
export async function createRebuildTable(
  context: IngestContext,
  target: Target,
  schema: TargetSchema,
  transaction: HiveTransaction,
): Promise<string> {
  const { metastore, route, schemas } = context;
  const name = rebuildNameOf(target.name);
  const versions = await schemas.all();
  const abandoned = await metastore.getTable(name);
  // A writer that has lost its lock would be looking at another's rebuild.
  await transaction.confirmOpen();
  if (abandoned) await metastore.dropTable(owned(route, abandoned).table);
  const made = await metastore.createTable(
    newTable(name, ownerFor(route, schema, target.owner.state), route.sink, schema, versions.schemas),
  );
  const table = made && (await metastore.getTable(name));
  if (!table) throw overtaken();
  context.logger.info({ table: fullName(name) }, 'Began a rebuild.');
  await recordChange(context, route, { table: fullName(target.name), outcome: 'rebuilding' }, 'rebuild');
  return tableIdOf(table);
}

/** Each rename is done only if it is still to do, so a swap that was cut short is finished by the next. */
export async function swapTables(
  { metastore, logger, meter, topics, route, impala }: IngestContext,
  { name, state }: Target,
  transaction: HiveTransaction,
): Promise<(state: SinkState) => SinkState> {
  const { rebuild } = state;
  const rebuilt = rebuildNameOf(name);
  if (!rebuild?.aside) throw overtaken();
  const aside = { database: name.database, name: rebuild.aside };
  await transaction.lock(name, 'exclusive', LOCK_TIMEOUT_MS);
  await transaction.lock(rebuilt, 'exclusive', LOCK_TIMEOUT_MS);
  const [old, next] = [await metastore.getTable(name), await metastore.getTable(rebuilt)];
  if (next && tableIdOf(next) === rebuild.tableId) {
    const expires = new Date(Date.now() + KEEP_TRUNCATED_MS).toISOString();
    await transaction.confirmOpen();
    if (old) await metastore.renameTable(name, aside);
    // Only under its new name, so that a writer that wakes late cannot mark the table that users read.
    if (rebuild.expires && (await metastore.getTable(aside)))
      await metastore.alterTable(aside, { parameters: { [EXPIRES_PARAMETER]: expires } });
    await metastore.renameTable(rebuilt, name);
    for (const table of [name, aside]) impala?.invalidate(table);
    logger.info({ table: fullName(name), old: fullName(aside) }, 'Swapped in a rebuilt table.');
    await recordChange({ topics, logger, meter }, route, { table: fullName(name), outcome: 'swapped' }, 'rebuild');
  }
  return (current) => ({ ...current, tableId: rebuild.tableId, rebuild: undefined, firstWriteId: undefined });
}
