import type { AcidSinkConfig, HdfsSinkConfig, SinkConfig } from '@millrace/config';
import type { SchemaRegistry } from '@millrace/contracts';
import type { HiveCatalog, HiveTransaction, HiveTransactions, Logger, Meter, TableName } from '@millrace/core';
import type { ImpalaRefresher } from './impala/refresher.js';

export type Metastore = HiveCatalog & HiveTransactions;

/** One topic on its way into one sink's table. */
export interface Route<Sink extends SinkConfig = SinkConfig> {
  readonly sinkName: string;
  readonly sink: Sink;
  readonly topic: string;
}
export type AcidRoute = Route<AcidSinkConfig>;
export type FileRoute = Route<HdfsSinkConfig>;

export function byKind<T>(route: Route, kinds: { acid: (route: AcidRoute) => T; hdfs: (route: FileRoute) => T }): T {
  const { sink } = route;
  return sink.type === 'acid' ? kinds.acid({ ...route, sink }) : kinds.hdfs({ ...route, sink });
}

/** What the detector and the sinks all work with. */
export interface Warehouse {
  readonly metastore: Metastore;
  readonly registry: SchemaRegistry;
  readonly stateDatabase: string;
  readonly logger: Logger;
  readonly meter?: Meter;
  readonly impala?: ImpalaRefresher;
}

/** After this a waiter steps back and tries again, since readers queue up behind it. */
export const LOCK_TIMEOUT_MS = 45_000;

/** `work` commits the transaction; if it throws, the transaction is aborted. */
export async function inTransaction<T>(
  metastore: Metastore,
  agent: string,
  work: (transaction: HiveTransaction) => Promise<T>,
  holder?: string,
): Promise<T> {
  const transaction = await metastore.begin(agent, holder);
  try {
    return await work(transaction);
  } catch (error) {
    await transaction.abort();
    throw error;
  }
}

/** Ends what `agent` left open, and says whether a write of a moment ago took effect. The cleaner forgets older aborts. */
export async function wasCommitted(
  metastore: Metastore,
  agent: string,
  table: TableName,
  writeId: bigint | undefined,
): Promise<boolean> {
  await metastore.abort((await metastore.openTransactions(agent)).map(({ id }) => id));
  if (writeId === undefined) return false;
  return inTransaction(metastore, agent, async (transaction) => {
    const { highWriteId, invalidWriteIds } = await transaction.visibility(table);
    await transaction.commit();
    return writeId <= highWriteId && !invalidWriteIds.has(writeId);
  });
}
