import {
  Column,
  ColumnBatch,
  type ColumnType,
  type Field,
  sameType,
  setBigInt,
  setSafeInteger,
  toBigInt,
} from '@millrace/core';
import type { Compression } from '../compression.js';
import { bucketIdOf, bucketProperty, EVENT_FIELDS, ROW_FIELD, ROW_ID_TYPES } from './acid.js';
import type { StructVector } from './write/column-writer.js';
import { type OrcWriterOptions, OrcWriter } from './write/file-writer.js';

const Operation = { Insert: 0, Delete: 2 } as const;

/** The columns before `row`, which every call fills anew. */
const EVENTS = ColumnBatch.empty(EVENT_FIELDS.map(({ type }) => type));

export interface AcidFileOptions extends Pick<OrcWriterOptions, 'stripeBytes' | 'usesOtherCores'> {
  /** The table's columns, without its partition columns. */
  readonly fields: readonly Field[];
  readonly writeId: bigint;
  readonly bucketId?: number;
  readonly statement?: number;
  readonly compression?: Compression;
}

/** One bucket's file of a delta (inserts only) or of a delete delta (deletes only). After an error, discard it. */
export class AcidFileWriter {
  private readonly file: OrcWriter;
  private readonly bucket: number;
  private inserts = 0;
  private deletes = 0;
  /** The last row id of each stripe, the open one included. */
  private readonly stripeEnds: string[] = [];
  private closedStripes = 0;
  private readonly lastDeleted = Int32Array.of(-1, 0, 0, 0, 0);

  constructor(private readonly options: AcidFileOptions) {
    this.bucket = bucketProperty(options.bucketId ?? 0, options.statement);
    const row = { name: ROW_FIELD, type: { kind: 'struct', fields: options.fields } } as const;
    this.file = new OrcWriter({ ...options, fields: [...EVENT_FIELDS, row] });
  }

  /** About the memory held, which ends as the file's size. */
  get byteLength(): number {
    return this.file.byteLength;
  }

  /** Adds the rows `[start, end)`. Row ids count from 0, in the order of the calls. */
  insert(rows: ColumnBatch, start = 0, end = rows.length): void {
    if (this.deletes > 0) throw new Error('A delete delta cannot hold inserts.');
    requireTypes(
      rows,
      this.options.fields.map((field) => field.type),
    );
    EVENTS.reserve(end);
    const ids = EVENTS.columns.slice(1, 4);
    const [writeIds, buckets, rowIds] = ids;
    fill(writeIds, this.options.writeId, start, end);
    fill(buckets, BigInt(this.bucket), start, end);
    rowIds.valid.fill(1, start, end);
    for (let row = start; row < end; row++) setSafeInteger(rowIds.words, row * 2, this.inserts++);
    this.write(Operation.Insert, ids, { valid: rowIds.valid, fields: rows.columns }, start, end);
  }

  /** `ids` has `ROW_ID_TYPES`. They ascend from call to call, and belong to this file's bucket. */
  delete(ids: ColumnBatch): void {
    if (this.inserts > 0) throw new Error('A delta cannot hold deletes.');
    requireTypes(ids, ROW_ID_TYPES);
    this.requireDeletable(ids);
    const noRows = {
      valid: new Uint8Array(ids.length),
      fields: this.options.fields.map((field) => new Column(field.type, 0)),
    };
    this.write(Operation.Delete, ids.columns, noRows, 0, ids.length);
    this.deletes += ids.length;
  }

  /** Waits until other cores hold at most `kept` of the file's blocks. */
  catchUp(kept = 0): Promise<void> {
    return this.file.packer.catchUp(kept);
  }

  /** The file's bytes, in order. */
  finish(): Uint8Array[] {
    return this.file.finish({
      'hive.acid.key.index': this.stripeEnds.map((id) => `${id};`).join(''),
      'hive.acid.stats': `${this.inserts},0,${this.deletes}`,
      'hive.acid.version': '2',
    });
  }

  private write(operation: number, ids: readonly Column[], rows: StructVector, start: number, end: number): void {
    if (start === end) return;
    EVENTS.reserve(end);
    const [operations, , , , writeIds] = EVENTS.columns;
    fill(operations, BigInt(operation), start, end);
    fill(writeIds, this.options.writeId, start, end);
    const idAt = (row: number): string => ids.map(({ words, width }) => toBigInt(words, row * width, width)).join();
    const ends = this.file.write([operations, ...ids, writeIds, rows], end, start);
    for (const stripeEnd of ends) this.stripeEnds[this.closedStripes++] = idAt(stripeEnd - 1);
    if (end !== ends.at(-1)) this.stripeEnds[this.closedStripes] = idAt(end - 1);
  }

  /** Hive would pass over any other delete without a word, and the row would stay. */
  private requireDeletable(ids: ColumnBatch): void {
    const [writeIds, buckets, rowIds] = ids.columns.map((column) => column.words);
    const last = this.lastDeleted;
    for (let row = 0; row < ids.length; row++) {
      const order =
        writeIds[row * 2 + 1] - last[0] ||
        (writeIds[row * 2] >>> 0) - (last[1] >>> 0) ||
        buckets[row] - last[2] ||
        rowIds[row * 2 + 1] - last[3] ||
        (rowIds[row * 2] >>> 0) - (last[4] >>> 0);
      if (order < 0) throw new Error('The row ids of a delete delta must ascend.');
      if (bucketIdOf(buckets[row]) !== bucketIdOf(this.bucket)) {
        throw new Error(`A row of bucket ${bucketIdOf(buckets[row])} cannot be deleted in another bucket's file.`);
      }
      last[0] = writeIds[row * 2 + 1];
      last[1] = writeIds[row * 2];
      last[2] = buckets[row];
      last[3] = rowIds[row * 2 + 1];
      last[4] = rowIds[row * 2];
    }
  }
}

function requireTypes({ columns }: ColumnBatch, types: readonly ColumnType[]): void {
  if (columns.length !== types.length || !columns.every((column, index) => sameType(column.type, types[index]))) {
    throw new Error("A batch's columns differ from those of its ORC file.");
  }
}

function fill({ valid, words, width }: Column, value: bigint, start: number, end: number): void {
  if (start === end) return;
  valid.fill(1, start, end);
  setBigInt(words, start * width, width, value);
  for (let filled = 1; filled < end - start; filled *= 2)
    words.copyWithin((start + filled) * width, start * width, (start + Math.min(filled, end - start - filled)) * width);
}
