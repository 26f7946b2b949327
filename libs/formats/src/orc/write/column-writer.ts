import type { Column, ColumnType } from '@millrace/core';
import { Encoding, StreamKind } from '../format.js';
import { MessageWriter } from '../protobuf.js';
import { BitStream } from './byte-streams.js';
import { IntegerStream } from './integer-stream.js';
import { type OutputStream, streamOf } from './output-stream.js';
import type { Packer } from './packer.js';
import { encodeStatistics, mergeStatistics, type Statistics, type ValueSummary } from './statistics.js';

/** The most rows in one call of `write`: few enough for their values to stay in the processor's cache. */
export const SLICE_ROWS = 1024;

/** A struct whose fields have a row for each of its own, as a file's root and an event's `row` do. */
export interface StructVector {
  readonly valid: Uint8Array;
  readonly fields: readonly Vector[];
}

export type Vector = Column | StructVector;

/** One column's part of a stripe. */
export interface EncodedColumn {
  readonly index: OutputStream;
  readonly streams: readonly OutputStream[];
  readonly encoding: MessageWriter;
  readonly statistics: Statistics;
}

export interface EncodedValues {
  readonly encoding: number;
  readonly dictionarySize?: number;
  /** Streams that a reader loads whole, and that so have no place in the row index. */
  readonly unindexed?: readonly OutputStream[];
}

const LEAF_ROWS = new Int32Array(SLICE_ROWS);

/** Writes one column of one stripe: the NULLs and the row index here, the values in a subclass. */
export abstract class ColumnWriter<V extends Vector = Vector> {
  /** The streams of values, in the order in which the row index lists their positions. */
  protected abstract readonly streams: readonly OutputStream[];
  /** Room for the rows that are not NULL. Writers with no children share it. */
  protected readonly valueRows: Int32Array = LEAF_ROWS;
  private readonly present: BitStream;
  private readonly groups: Statistics[] = [];
  private count = 0;
  private hasNull = false;

  constructor(
    protected readonly type: ColumnType,
    protected readonly packer: Packer,
  ) {
    this.present = new BitStream(StreamKind.Present, packer);
  }

  get byteLength(): number {
    return this.streams.reduce((sum, stream) => sum + stream.byteLength, this.present.byteLength);
  }

  /** Appends the rows `rows[0, count)` of the vector. */
  write(vector: V, rows: Int32Array, count: number): void {
    const kept = this.keepValues(vector.valid, rows, count);
    this.count += kept;
    this.hasNull ||= kept < count;
    if (kept > 0) this.writeValues(vector, kept < count ? this.valueRows : rows, kept);
  }

  endGroup(): void {
    const summary = this.takeSummary();
    this.groups.push({ ...(this.count > 0 && summary), count: this.count, hasNull: this.hasNull });
    for (const stream of [this.present, ...this.streams]) stream.endGroup();
    this.count = 0;
    this.hasNull = false;
  }

  /** This column and those below it, parents first. The last row group has ended. */
  finish(): EncodedColumn[] {
    const { encoding, dictionarySize, unindexed = [] } = this.finishValues();
    const statistics = mergeStatistics(this.groups);
    const indexed = statistics.hasNull ? [this.present, ...this.streams] : this.streams;
    const index = new MessageWriter();
    this.groups.forEach((summary, group) => {
      const positions = indexed.flatMap((stream) => stream.positions(group));
      index.messages(1, new MessageWriter().packed(1, positions).messages(2, encodeStatistics(this.type, summary)));
    });
    const message = new MessageWriter().uint(1, encoding);
    return [
      {
        index: streamOf(StreamKind.RowIndex, this.packer, index.view()),
        streams: [...indexed, ...unindexed].map((stream) => stream.close()),
        encoding: dictionarySize ? message.uint(2, dictionarySize) : message,
        statistics,
      },
    ];
  }

  /** None of the rows is NULL, and there is at least one. */
  protected abstract writeValues(vector: V, rows: Int32Array, count: number): void;

  /** Describes the values since the previous call. */
  protected abstract takeSummary(): ValueSummary;

  protected finishValues(): EncodedValues {
    // Version 2 concerns only streams of integers.
    return { encoding: this.streams.some((s) => s instanceof IntegerStream) ? Encoding.DirectV2 : Encoding.Direct };
  }

  private keepValues(valid: Uint8Array, rows: Int32Array, count: number): number {
    const { present, valueRows } = this;
    let kept = 0;
    while (kept < count && valid[rows[kept]] !== 0) kept++;
    present.pushOnes(kept);
    if (kept < count) valueRows.set(rows.subarray(0, kept));
    for (let i = kept; i < count; i++) {
      const isValue = valid[rows[i]];
      present.push(isValue !== 0);
      valueRows[kept] = rows[i];
      kept += isValue;
    }
    return kept;
  }
}
