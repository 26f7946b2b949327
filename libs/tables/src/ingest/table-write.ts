import type { Field, HiveTransaction } from '@millrace/core';
import { DeltaWriter, stagingDirectory } from '../acid/delta-writer.js';
import { isBeyond, WriteIds } from '../acid/directories.js';
import { DeletedRows } from '../acid/row-ids.js';
import { TableSnapshot } from '../acid/table-reader.js';
import { leftover } from '../layout/partitions.js';
import { type RecentWrites, withWrite } from '../layout/recent-writes.js';
import { tableIdOf } from '../state.js';
import { type IngestContext, reread, type Target } from './target.js';

/** One transaction's write to a route's table. The caller commits. */
export class TableWrite {
  readonly fields: Field[];

  private constructor(
    private readonly context: IngestContext,
    private readonly transaction: HiveTransaction,
    /** Its table was read under the lock, so its columns stay as they are. */
    readonly target: Target,
    readonly delta: DeltaWriter,
  ) {
    this.fields = delta.fields;
  }

  static async open(
    context: IngestContext,
    target: Target,
    transaction: HiveTransaction,
    mode: 'insert' | 'update',
  ): Promise<TableWrite> {
    const { table, owner, state } = target;
    await reread(context, table);
    if (state.firstWriteId === undefined || state.rebuild) await requireNoLeftovers(context, target, transaction);
    const staging = stagingDirectory(table, owner.state.name);
    const delta = await DeltaWriter.open(context, table, transaction, { ...context.route.sink, mode, staging });
    return new TableWrite(context, transaction, { ...target, table: delta.table }, delta);
  }

  snapshot(): Promise<TableSnapshot> {
    return TableSnapshot.open(this.context, this.delta, this.transaction, async () => {
      const { recentWrites } = await this.target.stateTable.read();
      return recentWrites?.tableId === tableIdOf(this.target.table) ? recentWrites.writes : [];
    });
  }

  /** The record of recent writes, with this one. Only a partitioned mirror needs it. */
  addedTo(recent: RecentWrites | undefined): RecentWrites | undefined {
    const { table, owner } = this.target;
    if (owner.mode !== 'mirror' || table.partitionKeys.length === 0) return undefined;
    const { writeId, written } = this.delta;
    return withWrite(recent, tableIdOf(table), {
      writeId: Number(writeId),
      partitions: written.map(({ name }) => name),
    });
  }

  /** Deletes every row whose write id is from `first` to `last`. */
  async deleteWrites(first: number, last: number): Promise<void> {
    const snapshot = await this.snapshot();
    const known = first > 0 ? new WriteIds(first - 1, new Set()) : WriteIds.NONE;
    for (const reader of await snapshot.readers(await snapshot.partitionNames())) {
      const deleted = new DeletedRows();
      await reader.readDeletes(known, deleted);
      for await (const { ids, live } of reader.liveRows(known, deleted, [], last))
        this.delta.delete(reader.partition, ids.select(live));
    }
  }

  publish(): Promise<void> {
    return this.delta.publish();
  }
}

/** A new table counts its write ids from 1, so an earlier table's deltas would turn visible as we reach theirs. */
async function requireNoLeftovers(
  { files }: IngestContext,
  { table }: Target,
  transaction: HiveTransaction,
): Promise<void> {
  if (table.partitionKeys.length > 0) return;
  const entries = await files.list(table.location);
  if (entries.length === 0) return;
  const lastWriteId = await transaction.lastWriteId(table);
  const entry = entries.find(({ name }) => isBeyond(name, Number(lastWriteId)));
  if (entry) throw leftover(table, `${table.location}/${entry.name}`);
}
