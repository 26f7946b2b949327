import { actionFor, MillraceError } from '@millrace/core';
import { HiveServer } from '@millrace/hive';
import { kafkaPorts } from '@millrace/kafka';
import { DiskCache } from '@millrace/storage';
import {
  fullName,
  KeyIndexes,
  type ReplayContext,
  routesOf,
  tableNameFor,
  TopicSchemas,
  withWarehouse,
} from '@millrace/tables';
import { isNamedBy } from './choose-tables.js';
import type { Session } from './session.js';

export interface SinkTable {
  /** `database.table` in Hive. */
  readonly name: string;
  readonly context: ReplayContext;
}

/** Runs `work` on the sinks' tables that the globs name, by Hive table or by topic; with no globs, on all. */
export async function withSinkTables(
  session: Session,
  globs: readonly string[],
  work: (tables: readonly SinkTable[]) => Promise<void>,
): Promise<void> {
  const { config, logger } = session;
  const [topics, registry] = [await session.kafka(), await session.registry()];
  const [metastore, files] = [await session.metastore(), await session.storage()];
  const keyIndexes = new KeyIndexes(new DiskCache(config.cacheDirectory), logger);
  const servers = { ...kafkaPorts(topics, logger), registry, metastore, files, keyIndexes, logger };
  await withWarehouse(config, servers, HiveServer, async (warehouse) => {
    const contexts = (await topics.list()).flatMap((topic) =>
      routesOf(config.sinks, topic.name).map((route) => ({
        ...warehouse,
        topic,
        route,
        schemas: new TopicSchemas(registry, route),
      })),
    );
    const all = (await Promise.all(contexts.map(named))).flat().sort((a, b) => a.name.localeCompare(b.name));
    await work(chosen(all, globs)).finally(() => keyIndexes.flush());
  });
}

function chosen(all: readonly SinkTable[], globs: readonly string[]): SinkTable[] {
  const names = (glob: string, { name, context }: SinkTable): boolean =>
    isNamedBy(glob, name) || isNamedBy(glob, context.topic.name);
  const unknown = globs.filter((glob) => !all.some((table) => names(glob, table)));
  if (unknown.length > 0)
    throw new MillraceError(
      'bad-usage',
      `No sink has the table ${unknown.join(', ')}.`,
      '`millrace status` lists the tables.',
    );
  // A topic's name ends like its table's, and would bring in the other sinks' tables.
  const chooses = (glob: string, table: SinkTable): boolean =>
    all.some(({ name }) => isNamedBy(glob, name)) ? isNamedBy(glob, table.name) : names(glob, table);
  return all.filter((table) => globs.length === 0 || globs.some((glob) => chooses(glob, table)));
}

/** Nothing if the topic has no schema that a table can hold, or the table is not made yet. */
async function named(context: ReplayContext): Promise<SinkTable[]> {
  const name = await tableNameFor(context).catch((error: unknown) => {
    if (actionFor(error) !== 'park') throw error;
  });
  return name && (await context.metastore.getTable(name)) ? [{ name: fullName(name), context }] : [];
}
