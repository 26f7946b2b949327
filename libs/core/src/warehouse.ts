/** The metastore, as table writers see it. Nothing here retries: the commit loop does. */

export interface TableName {
  readonly database: string;
  readonly name: string;
}

/** For the SQL of Hive, Impala and Spark. */
export const quoteName = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
export const quoteTable = ({ database, name }: TableName): string => `${quoteName(database)}.${quoteName(name)}`;

export interface HiveColumn {
  readonly name: string;
  /** As Hive spells it, such as `decimal(8,6)`. */
  readonly type: string;
  readonly comment?: string;
}

export interface Buckets {
  /** In the order of CLUSTERED BY. */
  readonly by: readonly string[];
  readonly count: number;
  /** Of Hive's hash. */
  readonly version: 1 | 2;
}

export interface HiveTable extends TableName {
  /** It stays through a rename, and differs for a table that is made again. */
  readonly id: bigint;
  /** A URI, such as `hdfs://namenode:8020/warehouse/t`. */
  readonly location: string;
  readonly columns: readonly HiveColumn[];
  readonly parameters: Readonly<Record<string, string>>;
  readonly storage: HiveStorage;
  /** Transactional ORC that takes updates and deletes. */
  readonly fullAcid: boolean;
  /** They are not among `columns`, and not in the files. */
  readonly partitionKeys: readonly HiveColumn[];
  readonly buckets: Buckets | undefined;
  /** SORTED BY, or skewed values in directories of their own. */
  readonly arranged: boolean;
  /** A view's SELECT. */
  readonly query?: string;
}

export interface HivePartition {
  readonly name: string;
  readonly location: string;
  readonly parameters: Readonly<Record<string, string>>;
  /** A partition keeps the format and the bucket count (0 for none) that its table had when it was made. */
  readonly orc: boolean;
  readonly bucketCount: number;
}

/** The classes with which Hive reads a format. */
export interface HiveStorage {
  readonly serde: string;
  readonly inputFormat: string;
  readonly outputFormat: string;
  readonly serdeParameters: Readonly<Record<string, string>>;
}

export interface NewTable extends TableName {
  /**
   * `acid` is managed, transactional ORC. `state` is an empty external table that only carries parameters.
   * An `external` table's files stay when it is dropped.
   */
  readonly kind: 'acid' | 'state' | 'external' | 'view';
  /** Left out: ORC. */
  readonly storage?: HiveStorage;
  /** Left out: in the database's directory. */
  readonly location?: string;
  /** A view's SELECT, with every name quoted and in full. */
  readonly query?: string;
  readonly partitionKeys?: readonly HiveColumn[];
  readonly buckets?: Buckets;
  readonly columns: readonly HiveColumn[];
  readonly parameters: Readonly<Record<string, string>>;
}

export interface TableChange {
  /** The whole new list. */
  readonly columns?: readonly HiveColumn[];
  /** No file moves. */
  readonly location?: string;
  readonly query?: string;
  /** `undefined` removes a parameter. */
  readonly parameters?: Readonly<Record<string, string | undefined>>;
}

export interface Compaction {
  readonly id: bigint;
  /** `minor` or `major`; Hive's own requests may be of other kinds. */
  readonly kind: string;
  readonly partition: string;
  /** A `finished` one is what readers now use; the files that it replaced may not be deleted yet. */
  readonly state: 'waiting' | 'working' | 'finished' | 'failed';
  /** Finished, but the cleaner has not been there yet. Until then Hive refuses another. */
  readonly uncleaned: boolean;
  readonly error: string | undefined;
}

export interface HiveCatalog {
  isHive3(): Promise<boolean>;
  getTable(name: TableName): Promise<HiveTable | undefined>;
  ensureDatabase(name: string): Promise<void>;
  /** False if the table exists. */
  createTable(table: NewTable): Promise<boolean>;
  /** Applies the change to a fresh read of the table and keeps all else. If it is transactional, the caller holds a lock on it. */
  alterTable(name: TableName, change: TableChange): Promise<void>;
  /** With its files. An absent table is no error. */
  dropTable(name: TableName): Promise<void>;
  /** A managed table's directory moves with it; its id and write ids stay. The caller holds `exclusive` locks. */
  renameTable(from: TableName, to: TableName): Promise<void>;
  /** Sorted. Empty if the database is absent. */
  listTables(database: string): Promise<string[]>;
  listPartitions(table: TableName): Promise<readonly string[]>;
  /** Those that exist, in any order. */
  getPartitions(table: HiveTable, names: readonly string[]): Promise<HivePartition[]>;
  /** Those that exist are passed over. It is no part of any transaction. */
  addPartitions(table: HiveTable, names: readonly string[], locationOf?: (name: string) => string): Promise<void>;
  /** No file moves. An absent partition is passed over. */
  relocatePartition(table: TableName, name: string, location: string): Promise<void>;
  /** The caller holds a lock on the table. */
  removePartitionParameters(table: TableName, names: readonly string[], keys: readonly string[]): Promise<void>;
  /** Does nothing if one is already waiting or working. It may end `failed` while the last one's cleaning is due. */
  requestCompaction(table: TableName, kind: 'minor' | 'major', partition?: string): Promise<void>;
  /** The requests that the metastore remembers, newest first. */
  compactions(table: TableName): Promise<Compaction[]>;
}

/**
 * `insert` is shared with other writers. `update` (EXCL_WRITE) waits for them and lets readers through.
 * `exclusive` waits for readers too, and records no write: it is for DDL and for state tables.
 * `exclusive-insert` is the same, with a write.
 */
export type LockMode = 'insert' | 'update' | 'exclusive' | 'exclusive-insert';

/** Which writes a reader of one table sees. */
export interface Visibility {
  /** No write above it is visible. It can be below the asking transaction's own write id. */
  readonly highWriteId: bigint;
  /** Write ids up to the highest that are open or aborted. The asking transaction's own counts as open. */
  readonly invalidWriteIds: ReadonlySet<bigint>;
  /** For the `_v` suffix of a compactor's directory. */
  isCommitted(transactionId: bigint): boolean;
}

/** A parameter to set in the same database transaction as the commit. The key exists already. */
export interface CommitParameter {
  readonly tableId: bigint;
  readonly key: string;
  readonly value: string;
}

/** It keeps itself alive until it ends. A call on a transaction that someone aborted fails with `conflict`. */
export interface HiveTransaction {
  readonly id: bigint;
  /** Comes before `lock`. */
  allocateWriteId(table: TableName): Promise<bigint>;
  /** Waits for the lock, and aborts a Millrace holder that has gone silent. At the deadline it aborts with `conflict`. */
  lock(table: TableName | HiveTable, mode: LockMode, timeoutMs: number): Promise<void>;
  /** Comes after `lock` and before any file: the compactor and the cleaner look only at these partitions. */
  declarePartitions(
    table: TableName,
    writeId: bigint,
    mode: 'insert' | 'update',
    names: readonly string[],
  ): Promise<void>;
  visibility(table: TableName): Promise<Visibility>;
  /** The last write id that the table has given out, whatever became of it. */
  lastWriteId(table: TableName): Promise<bigint>;
  confirmOpen(): Promise<void>;
  commit(parameter?: CommitParameter): Promise<void>;
  /** Does not throw: a transaction that is left open falls silent and is aborted by whoever comes next. */
  abort(): Promise<void>;
}

export interface OpenTransaction {
  readonly id: bigint;
  readonly holder: string;
  /** It has had no heartbeat since an earlier look, half a minute ago or more. */
  readonly silent: boolean;
}

export interface HiveTransactions {
  /** `agent` names the work; any length and characters will do. `holder` names the process, in about 80 ASCII characters. */
  begin(agent: string, holder?: string): Promise<HiveTransaction>;
  /** The open transactions that were begun as `agent`, by any process. */
  openTransactions(agent: string): Promise<OpenTransaction[]>;
  abort(ids: readonly bigint[]): Promise<void>;
  /** With no transaction, so the cleaner may remove the files that it points to. */
  visibility(table: TableName): Promise<Visibility>;
}
