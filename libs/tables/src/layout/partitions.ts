/** Finds the directories that a write goes to, and makes the partitions that are new. */
import {
  eachAtOnce,
  type FileStore,
  type HiveCatalog,
  type HivePartition,
  type HiveTable,
  isHidden,
  MillraceError,
} from '@millrace/core';
import { fullName } from '../routes.js';
import { overtaken } from '../state.js';

export interface Stores {
  readonly metastore: HiveCatalog;
  readonly files: FileStore;
}

/** With either of these, Hive answers count(*) and max() from statistics that know nothing of our rows. */
const STATISTICS = ['COLUMN_STATS_ACCURATE', 'numRows'];

/** Those that exist. A table without partitions stands for its own, whose name is empty. */
export async function findPartitions(
  { metastore }: Stores,
  table: HiveTable,
  names: readonly string[],
): Promise<Map<string, HivePartition>> {
  const { location, parameters, partitionKeys, buckets } = table;
  const whole = { name: '', location, parameters, orc: true, bucketCount: buckets?.count ?? 0 };
  const found = partitionKeys.length > 0 ? await metastore.getPartitions(table, names) : [whole];
  return new Map(found.map((partition) => [partition.name, partition]));
}

/** In the order of `names`. The caller holds a lock on the table. */
export async function ensurePartitions(
  stores: Stores,
  table: HiveTable,
  names: readonly string[],
  maxNew: number,
): Promise<HivePartition[]> {
  if (names.length > maxNew) {
    // One call, where asking for a hundred thousand names would take hundreds.
    const known = new Set(await stores.metastore.listPartitions(table));
    const count = names.filter((name) => !known.has(name)).length;
    if (count > maxNew) throw tooManyPartitions(table, count, maxNew);
  }
  const found = await findPartitions(stores, table, names);
  const fresh = names.filter((name) => !found.has(name));
  if (fresh.length > 0) {
    await requireEmpty(stores, table, fresh);
    await stores.metastore.addPartitions(table, fresh);
    for (const [name, partition] of await findPartitions(stores, table, fresh)) found.set(name, partition);
  }
  return names.map((name) => writable(table, found.get(name)));
}

/** The caller holds a lock on the table. */
export async function dropStatistics(
  { metastore }: Stores,
  table: HiveTable,
  partitions: readonly HivePartition[],
): Promise<void> {
  const stale = partitions.filter(({ parameters }) => STATISTICS.some((key) => key in parameters));
  if (stale.length === 0) return;
  if (table.partitionKeys.length > 0)
    return metastore.removePartitionParameters(
      table,
      stale.map(({ name }) => name),
      STATISTICS,
    );
  return metastore.alterTable(table, { parameters: Object.fromEntries(STATISTICS.map((key) => [key, undefined])) });
}

export function tooManyPartitions(table: HiveTable, count: number, limit: number): MillraceError {
  return new MillraceError(
    'limit-exceeded',
    `One commit would add ${count} partitions to ${fullName(table)}, and the limit is ${limit}.`,
    "Partition by something with fewer values, or raise the sink's `maxNewPartitions`.",
  );
}

export function leftover(table: HiveTable, path: string): MillraceError {
  return new MillraceError(
    'unsupported',
    `${path} is left from an earlier table or partition, and Hive would read its rows as those of ${fullName(table)}.`,
    'Move it out of the table or delete it, with all others like it.',
  );
}

async function requireEmpty(stores: Stores, table: HiveTable, names: readonly string[]): Promise<void> {
  await eachAtOnce(names, async (name) => {
    const directory = `${table.location}/${name}`;
    const entry = (await stores.files.list(directory)).find((it) => !isHidden(it.name));
    // Another writer may have just added the partition.
    if (entry && (await findPartitions(stores, table, [name])).size === 0)
      throw leftover(table, `${directory}/${entry.name}`);
  });
}

function writable(table: HiveTable, partition: HivePartition | undefined): HivePartition {
  if (!partition) throw overtaken();
  if (partition.orc && partition.bucketCount === (table.buckets?.count ?? 0)) return partition;
  throw new MillraceError(
    'unsupported',
    `The partition at ${partition.location} has another file format or bucket count than ${fullName(table)}.`,
    'Copy its rows aside, drop it, and insert them again.',
  );
}
