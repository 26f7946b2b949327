import type { ChangeBatch, Column, ColumnBatch } from '@millrace/core';
import type { Placement } from '../delta-files.js';
import type { WriteIds } from '../directories.js';
import type { Projection, TableReader } from '../table-reader.js';

/** A table's key columns, in key order, and its identity column if it has one. */
export interface KeyColumns<T> {
  readonly key: readonly T[];
  readonly identity: T | undefined;
}

export interface KeyedChanges extends KeyColumns<Column> {
  readonly changes: ChangeBatch;
}

export type PartitionReader = Pick<TableReader, 'directories' | 'readDeletes' | 'liveRows'>;

/** A mirror as the holder of its write lock sees it. */
export interface IndexedTable {
  /** Differs for another table, and for another key. */
  readonly id: string;
  readonly columns: KeyColumns<Projection[number]>;
  readonly snapshot: {
    readonly committed: WriteIds;
    /** The partitions of the writes that `known` lacks, if that can be told. */
    writtenSince(known: WriteIds): Promise<readonly string[] | undefined>;
    partitionNames(): Promise<readonly string[]>;
    readers(names: readonly string[]): Promise<readonly PartitionReader[]>;
  };
}

export interface MirrorPlan {
  /** For each batch, the rows to insert, in order. */
  readonly inserts: readonly (readonly number[])[];
  /** For each partition, the ids of the rows to delete, in the order that delete events must have. */
  readonly victims: ReadonlyMap<string, ColumnBatch>;
  /** To be called once the commit is confirmed, and only then. */
  confirm(writeId: number, places: readonly Placement[]): void;
}
