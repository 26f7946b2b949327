import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { HiveConfig } from '@millrace/config';
import {
  type Compaction,
  hasCode,
  type HiveCatalog,
  type HivePartition,
  type HiveTable,
  type HiveTransaction,
  type HiveTransactions,
  type Logger,
  MillraceError,
  type NewTable,
  type OpenTransaction,
  type TableChange,
  type TableName,
  type Visibility,
} from '@millrace/core';
import { withoutStack } from '../errors.js';
import * as calls from './calls.js';
import { type Definitions, type Progress, readDefinitions } from './definitions.js';
import * as hive3 from './hive3.js';
import type { Method } from './method.js';
import { addPartitions, changePartitions, getPartitions, listPartitions } from './partitions.js';
import { Pool } from './pool.js';
import { changedTable, describeTable, newTable, storedName } from './table-shape.js';
import { Transaction } from './transaction.js';
import { Transactions } from './transactions.js';

/** Below the ten connections that a metastore keeps to its own database. */
const POOL_SIZE = 8;
/** A change of columns visits every partition. */
const ALTER_TIMEOUT_MS = 600_000;
const OWNER_IS_USER = 1;
const ALTER_CONTEXT = { properties: new Map([...calls.KEEP_STATISTICS.properties, ['CASCADE', 'true']]) };

/** Hive's other states are `failed`, `did not initiate`, `refused` and `aborted`. */
const COMPACTION_STATES = new Map<string, Compaction['state']>([
  ['initiated', 'waiting'],
  ['working', 'working'],
  ['ready for cleaning', 'finished'],
  ['succeeded', 'finished'],
]);

export class Metastore implements HiveCatalog, HiveTransactions {
  private readonly pool: Pool;
  private readonly transactions: Transactions;
  /** Hundreds of tables ask for one database at once. */
  private readonly ensuring = new Map<string, Promise<void>>();

  constructor(config: HiveConfig, logger: Logger) {
    this.pool = new Pool(config, POOL_SIZE);
    this.transactions = new Transactions(this.pool, config, logger);
  }

  async ping(): Promise<void> {
    await this.pool.call(calls.getIdentity, {});
  }

  /** Calls under way fail, and open transactions fall silent. */
  async close(): Promise<void> {
    this.transactions.heartbeats.close();
    this.pool.close();
  }

  isHive3(): Promise<boolean> {
    return this.transactions.isHive3();
  }

  async getTable(name: TableName): Promise<HiveTable | undefined> {
    const table = await this.readTable(name);
    return table && describeTable(table);
  }

  async listTables(database: string): Promise<string[]> {
    return (await this.pool.call(calls.listTables, { database })).toSorted();
  }

  /** Every table and view, as the metastore holds it. Nothing if the database is absent. */
  async readDefinitions(database: string, progress: Progress): Promise<Definitions | undefined> {
    return readDefinitions(this.pool, await this.transactions.isHive3(), database, progress);
  }

  ensureDatabase(name: string): Promise<void> {
    const ensured = this.ensuring.get(name) ?? this.createDatabase(name).finally(() => this.ensuring.delete(name));
    this.ensuring.set(name, ensured);
    return ensured;
  }

  async createTable(table: NewTable): Promise<boolean> {
    const request = {
      table: newTable(table, await this.pool.user()),
      context: calls.KEEP_STATISTICS,
      capabilities: ['HIVEFULLACIDWRITE'],
    };
    const find = (): Promise<unknown> => this.readTable(table);
    return (await this.transactions.isHive3())
      ? this.create(hive3.createTable, { ...request, table: hive3.withId(request.table) }, find)
      : this.create(calls.createTable, request, find);
  }

  alterTable(name: TableName, change: TableChange): Promise<void> {
    return this.replaceTable(name, (table) => changedTable(table, change));
  }

  renameTable(from: TableName, to: TableName): Promise<void> {
    return this.replaceTable(from, (table) => ({ ...table, ...storedName(to) }));
  }

  async dropTable(name: TableName): Promise<void> {
    await this.pool.callUnless('NoSuchObject', calls.dropTable, { ...storedName(name), deleteData: true });
  }

  listPartitions(table: TableName): Promise<readonly string[]> {
    return listPartitions(this.pool, table);
  }

  getPartitions(table: HiveTable, names: readonly string[]): Promise<HivePartition[]> {
    return getPartitions(this.pool, table, names);
  }

  /** The loser of a close race fails on a duplicate key. */
  async addPartitions(
    table: HiveTable,
    names: readonly string[],
    locationOf?: (name: string) => string,
  ): Promise<void> {
    try {
      const made = await this.existingTable(table);
      await addPartitions(this.pool, made, names, locationOf);
      if (!table.fullAcid) await this.keepColumns(made, names);
    } catch (error) {
      const raced = error instanceof MillraceError && /AlreadyExists|Duplicate|unique/i.test(error.message);
      if (!raced) throw error;
      throw new MillraceError('conflict', 'Another writer added a partition first.', 'Nothing needs doing.');
    }
  }

  removePartitionParameters(table: TableName, names: readonly string[], keys: readonly string[]): Promise<void> {
    return this.replacePartitions(table, names, (partition) => ({
      ...partition,
      parameters: new Map([...partition.parameters].filter(([key]) => !keys.includes(key))),
    }));
  }

  async relocatePartition(table: TableName, name: string, location: string): Promise<void> {
    const before = await this.existingTable(table);
    const { columns } = before.storage;
    await this.replacePartitions(table, [name], (old) => ({ ...old, storage: { ...old.storage, columns, location } }));
    await this.keepColumns(before, [name]);
  }

  async requestCompaction(table: TableName, kind: 'minor' | 'major', partition?: string): Promise<void> {
    await this.pool.call(calls.compact, {
      ...storedName(table),
      partition: partition || undefined,
      kind: calls.COMPACTION_KINDS.indexOf(kind) + 1,
    });
  }

  async compactions(table: TableName): Promise<Compaction[]> {
    const wanted = storedName(table);
    const { compactions } = await this.pool.call(calls.showCompactions, wanted);
    // Hive 3 answers with those of every table.
    return compactions
      .filter(({ database, name }) => database === wanted.database && name === wanted.name)
      .map(({ id, kind, partition = '', state, error }) => ({
        id,
        partition,
        kind: calls.COMPACTION_KINDS[kind - 1],
        state: COMPACTION_STATES.get(state) ?? 'failed',
        uncleaned: state === 'ready for cleaning',
        error: error && withoutStack(error),
      }))
      .sort((a, b) => Number(b.id - a.id));
  }

  async begin(agent: string, holder = hostname()): Promise<HiveTransaction> {
    const { id, identity } = await this.transactions.open(agent, holder);
    return new Transaction(id, identity, this.transactions);
  }

  openTransactions(agent: string): Promise<OpenTransaction[]> {
    return this.transactions.openAs(agent);
  }

  abort(ids: readonly bigint[]): Promise<void> {
    return this.transactions.abort(ids);
  }

  visibility(table: TableName): Promise<Visibility> {
    return this.transactions.visibility(storedName(table));
  }

  /** Ends every open transaction that was begun as `agent`, by any process. */
  async abortAll(agent: string): Promise<void> {
    await this.abort((await this.openTransactions(agent)).map(({ id }) => id));
  }

  private async createDatabase(name: string): Promise<void> {
    const find = (): Promise<unknown> => this.pool.callUnless('NoSuchObject', calls.getDatabase, { name });
    const database = { name, parameters: new Map(), owner: await this.pool.user(), ownerType: OWNER_IS_USER };
    // Asking first needs no right to create databases.
    if (!(await find())) await this.create(calls.createDatabase, database, find);
  }

  /** False if it exists. The loser of a close race is not told so: it fails on a duplicate key. */
  private async create<A>(method: Method<A, unknown>, request: A, find: () => Promise<unknown>): Promise<boolean> {
    try {
      return Boolean(await this.pool.callUnless('AlreadyExists', method, request));
    } catch (error) {
      if (hasCode(error, 'server-fault') && (await find())) return false;
      throw error;
    }
  }

  private async readTable(name: TableName): Promise<calls.WireTable | undefined> {
    const request = { ...storedName(name), client: calls.KNOWS_INSERT_ONLY_TABLES };
    return (await this.pool.callUnless('NoSuchObject', calls.getTable, request))?.result.table;
  }

  /** Needs no write id: Hive asks for one only of a change that leaves the statistics marked accurate. */
  private async replaceTable(name: TableName, change: (table: calls.WireTable) => calls.WireTable): Promise<void> {
    const request = { ...storedName(name), table: change(await this.wholeTable(name)), context: ALTER_CONTEXT };
    await this.pool.call(
      (await this.transactions.isHive3()) ? hive3.alterTable : calls.alterTable,
      request,
      ALTER_TIMEOUT_MS,
    );
  }

  /** No lock guards an external table, so a change of its columns may have passed these partitions by. */
  private async keepColumns(before: calls.WireTable, names: readonly string[]): Promise<void> {
    const now = await this.existingTable(before);
    const { columns } = now.storage;
    if (isDeepStrictEqual(columns, before.storage.columns)) return;
    await this.replacePartitions(now, names, (old) => ({ ...old, storage: { ...old.storage, columns } }));
    await this.keepColumns(now, names);
  }

  private async replacePartitions(
    table: TableName,
    names: readonly string[],
    change: (partition: calls.WirePartition) => calls.WirePartition,
  ): Promise<void> {
    const alter = (await this.transactions.isHive3()) ? hive3.alterPartitions : calls.alterPartitions;
    return changePartitions(this.pool, alter, table, names, change);
  }

  /** A read that meets an ALTER can have the columns from before it and the properties from after it. */
  private async wholeTable(name: TableName): Promise<calls.WireTable> {
    const table = await this.existingTable(name);
    const { storage } = await this.existingTable(name);
    return isDeepStrictEqual(storage.columns, table.storage.columns) ? table : this.wholeTable(name);
  }

  private async existingTable(name: TableName): Promise<calls.WireTable> {
    const table = await this.readTable(name);
    if (table) return table;
    throw new MillraceError(
      'conflict',
      `The table ${name.database}.${name.name} is gone, and cannot be changed.`,
      'Find out who dropped or renamed it.',
    );
  }
}
