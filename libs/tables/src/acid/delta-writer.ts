import type { AcidSinkConfig } from '@millrace/config';
import {
  type ColumnBatch,
  eachAtOnce,
  type Field,
  type HivePartition,
  type HiveTable,
  type HiveTransaction,
} from '@millrace/core';
import { LOCK_TIMEOUT_MS } from '../context.js';
import type { RowPartitions } from '../layout/partitioner.js';
import { dropStatistics, ensurePartitions, type Stores } from '../layout/partitions.js';
import { overtaken } from '../state.js';
import { type DeltaFile, DeltaFiles, type Placement } from './delta-files.js';
import { fieldsOf } from './table-rows.js';

const ACID_VERSION = [Buffer.from('2')];

/** Beside the table, never inside it: Trino takes any file there for data. */
export function stagingDirectory(table: HiveTable, stateName: string): string {
  return `${table.location.replace(/\/[^/]*\/?$/, '')}/.millrace-staging/${stateName}`;
}

export interface WriteOptions extends Pick<AcidSinkConfig, 'compression' | 'maxNewPartitions'> {
  readonly mode: 'insert' | 'update';
  readonly staging: string;
  /** For more rows than memory holds: each `publish` ends a statement, and another may follow. */
  readonly inStatements?: boolean;
}

/** One transaction's write to a table, from its lock to its files. The caller commits. */
export class DeltaWriter {
  /** The data columns, then the partition columns. */
  readonly fields: Field[];
  inserted = 0;
  deleted = 0;
  /** Where `publish` put files. */
  written: readonly HivePartition[] = [];
  private content: DeltaFiles;
  private statement = 0;

  private constructor(
    private readonly stores: Stores,
    private readonly transaction: HiveTransaction,
    /** As it was read under the lock, so its columns stay as they are. */
    readonly table: HiveTable,
    readonly writeId: bigint,
    private readonly options: WriteOptions,
  ) {
    this.fields = fieldsOf(table);
    this.content = this.newContent();
  }

  static async open(
    stores: Stores,
    table: HiveTable,
    transaction: HiveTransaction,
    options: WriteOptions,
  ): Promise<DeltaWriter> {
    const writeId = await transaction.allocateWriteId(table);
    await transaction.lock(table, options.mode, LOCK_TIMEOUT_MS);
    const now = await stores.metastore.getTable(table);
    if (!now || now.id !== table.id) throw overtaken();
    return new DeltaWriter(stores, transaction, now, writeId, options);
  }

  /** Inserts the rows `kept`, or all. The batch starts with the table's data columns, and is held until `publish`. */
  insert(rows: ColumnBatch, partitions: RowPartitions, kept?: ArrayLike<number>): Placement {
    this.inserted += kept?.length ?? rows.length;
    return this.content.insert(rows, partitions, kept);
  }

  /** The calls for one partition follow each other, and within a bucket their ids ascend. */
  delete(partition: string, ids: ColumnBatch): void {
    this.content.delete(partition, ids);
    this.deleted += ids.length;
  }

  async publish(): Promise<void> {
    const { stores, table, transaction, options } = this;
    const files = this.content.finish();
    const names = [...new Set(files.map(({ partition }) => partition))];
    if (names.length === 0) return;
    this.written = await ensurePartitions(stores, table, names, options.maxNewPartitions);
    if (table.partitionKeys.length > 0) await transaction.declarePartitions(table, this.writeId, options.mode, names);
    await this.upload(files);
    await dropStatistics(stores, table, this.written);
    if (!options.inStatements) return;
    this.statement++;
    this.content = this.newContent();
  }

  private newContent(): DeltaFiles {
    const { table, writeId, statement, options } = this;
    const fields = this.fields.slice(0, table.columns.length);
    return new DeltaFiles(table, { fields, writeId, statement, compression: options.compression });
  }

  /**
   * Hive forgets an aborted write id once the cleaner has removed its directory, and a file that came later would
   * look committed. So the directory is made first, and files are moved in only while the transaction is still open.
   */
  private async upload(deltaFiles: readonly DeltaFile[]): Promise<void> {
    const { files } = this.stores;
    const locations = new Map(this.written.map(({ name, location }) => [name, location]));
    const id = String(this.writeId).padStart(7, '0');
    const suffix = this.options.inStatements ? `_${String(this.statement).padStart(4, '0')}` : '';
    const directoryOf = ({ partition, kind }: DeltaFile): string =>
      `${locations.get(partition)}/${kind}_${id}_${id}${suffix}`;
    const staged = (index: number): string => `${this.options.staging}/${this.transaction.id}-${index}`;
    const uploads = [
      ...[...new Set(deltaFiles.map(directoryOf))].map(
        (directory) => () => files.write(`${directory}/_orc_acid_version`, ACID_VERSION),
      ),
      ...deltaFiles.map((file, index) => async () => files.write(staged(index), await file.encode())),
    ];
    await eachAtOnce(uploads, (upload) => upload());
    await this.transaction.confirmOpen();
    await eachAtOnce(deltaFiles, (file, index) =>
      files.rename(staged(index), `${directoryOf(file)}/bucket_${String(file.bucket).padStart(5, '0')}`),
    );
  }
}
