import {
  Column,
  ColumnBatch,
  type ColumnType,
  eachAtOnce,
  type FileStore,
  type HiveTable,
  type HiveTransaction,
  isHidden,
  partitionValues,
  setValue,
  type Visibility,
} from '@millrace/core';
import { readAcidFile } from '@millrace/formats';
import { partitionValue } from '../layout/partition-values.js';
import { findPartitions, type Stores } from '../layout/partitions.js';
import type { RecentWrites } from '../layout/recent-writes.js';
import { staticParts } from '../layout/rules.js';
import { OWNER_PARAMETER, ownerFormat } from '../owner.js';
import { overtaken } from '../state.js';
import { type AcidDirectory, notAcid, visibleDirectories, WriteIds } from './directories.js';
import { bucketAt, type DeletedRows, rowNumberAt, writeIdAt } from './row-ids.js';

interface Write {
  readonly table: HiveTable;
  /** Absent for a mere reader, which needs no lock. */
  readonly writeId?: bigint;
}

/** `index` counts the data columns, then the partition columns. */
export type Projection = readonly { readonly index: number; readonly type: ColumnType }[];

export interface LiveRows {
  readonly ids: ColumnBatch;
  readonly rows: ColumnBatch;
  /** Which of them count, ascending. */
  readonly live: readonly number[];
}

/** A table as the holder of its write lock sees it. While that transaction is open, the cleaner leaves these files. */
export class TableSnapshot {
  readonly committed: WriteIds;

  private constructor(
    private readonly stores: Stores,
    private readonly write: Write,
    private readonly visibility: Visibility,
    private readonly recentWrites: () => Promise<RecentWrites['writes']>,
  ) {
    this.committed = WriteIds.of(visibility);
  }

  static async open(
    stores: Stores,
    write: Write,
    transaction: HiveTransaction,
    recentWrites: TableSnapshot['recentWrites'] = () => Promise.resolve([]),
  ): Promise<TableSnapshot> {
    return new TableSnapshot(stores, write, await transaction.visibility(write.table), recentWrites);
  }

  /** The partitions of the writes that `known` lacks. Nothing if one of those writes is not on record. */
  async writtenSince(known: WriteIds): Promise<readonly string[] | undefined> {
    const { committed } = this;
    const lacks = (ids: WriteIds): boolean => committed.addsTo(ids, { first: 0, last: Infinity });
    if (!lacks(known)) return [];
    const missed = (await this.recentWrites()).filter(({ writeId }) => committed.has(writeId) && !known.has(writeId));
    const accounted = missed.reduce((ids, { writeId }) => ids.with(writeId), known);
    return lacks(accounted) ? undefined : missed.flatMap(({ partitions }) => partitions);
  }

  /** Partitions with another static value than the sink's are someone else's. */
  async partitionNames(): Promise<readonly string[]> {
    const { table } = this.write;
    if (table.partitionKeys.length === 0) return [''];
    const parts = staticParts(table, ownerFormat.decode(table.parameters[OWNER_PARAMETER]).partitionBy);
    const names = await this.stores.metastore.listPartitions(table);
    return names.filter((name) => parts.every((part) => name.split('/').includes(part)));
  }

  /** In the order of `names`. A partition that is gone has no directories. */
  async readers(names: readonly string[]): Promise<TableReader[]> {
    const { stores, visibility, committed } = this;
    const { table, writeId = Infinity } = this.write;
    const found = await findPartitions(stores, table, names);
    const readers: TableReader[] = [];
    await eachAtOnce(names, async (name, index) => {
      const location = found.get(name)?.location ?? '';
      const directories = location ? visibleDirectories(location, await stores.files.list(location), visibility) : [];
      // Hive skips deletes from a lower write id than their rows', so a later writer that got the lock first wins.
      if (directories.some(({ last }) => last > writeId)) throw overtaken();
      readers[index] = new TableReader(stores.files, table, name, location, committed, directories);
    });
    return readers;
  }
}

/** One partition of a snapshot. Row ids are unique only within it. */
export class TableReader {
  constructor(
    private readonly files: FileStore,
    private readonly table: HiveTable,
    readonly partition: string,
    private readonly location: string,
    readonly committed: WriteIds,
    readonly directories: readonly AcidDirectory[],
  ) {}

  only(directory: AcidDirectory): TableReader {
    return new TableReader(this.files, this.table, this.partition, this.location, this.committed, [directory]);
  }

  /** Adds the delete events of the writes that `known` lacks. */
  async readDeletes(known: WriteIds, into: DeletedRows): Promise<void> {
    for (const directory of this.directories) {
      if (directory.kind !== 'delete_delta' || !this.committed.addsTo(known, directory)) continue;
      for await (const { ids } of this.read(directory, [])) into.addAll(ids);
    }
  }

  /** The rows of the writes that `known` lacks, up to write id `last`. Within a bucket they ascend by row id. */
  async *liveRows(
    known: WriteIds,
    deleted: DeletedRows,
    columns: Projection,
    last = Infinity,
  ): AsyncGenerator<LiveRows> {
    const stored = columns.filter(({ index }) => index < this.table.columns.length);
    for (const directory of this.directories) {
      if (directory.kind === 'delete_delta' || directory.first > last || !this.committed.addsTo(known, directory))
        continue;
      for await (const { ids, rows } of this.read(directory, stored)) {
        const live: number[] = [];
        for (let row = 0; row < ids.length; row++) {
          const writeId = writeIdAt(ids, row);
          // Rows from before a table became transactional have write id 0.
          const isNew = writeId === 0 || (writeId <= last && this.committed.has(writeId) && !known.has(writeId));
          if (isNew && !deleted.has(writeId, bucketAt(ids, row), rowNumberAt(ids, row))) live.push(row);
        }
        if (live.length > 0) yield { ids, rows: this.withPartitionColumns(rows, columns), live };
      }
    }
  }

  private withPartitionColumns(stored: ColumnBatch, wanted: Projection): ColumnBatch {
    const { columns, partitionKeys } = this.table;
    let next = 0;
    const all = wanted.map(({ index, type }) => {
      const level = index - columns.length;
      if (level < 0) return stored.columns[next++];
      const one = new Column(type, 1);
      setValue(one, 0, partitionValue(partitionKeys[level].type, partitionValues(this.partition)[level]));
      return new ColumnBatch([one], 1).select(new Int32Array(stored.length)).columns[0];
    });
    return new ColumnBatch(all, stored.length);
  }

  private async *read({ name }: AcidDirectory, columns: Projection): ReturnType<typeof readAcidFile> {
    const directory = `${this.location}/${name}`;
    for (const { name: file, size } of await this.files.list(directory)) {
      if (isHidden(file) || size === 0 || file.endsWith('_flush_length')) continue;
      const path = `${directory}/${file}`;
      if (!file.startsWith('bucket_')) throw notAcid(path);
      yield* readAcidFile({ size, read: (offset, length) => this.files.read(path, offset, length) }, [...columns]);
    }
  }
}
