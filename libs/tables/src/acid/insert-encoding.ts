import { ColumnBatch } from '@millrace/core';
import { type AcidFileOptions, AcidFileWriter } from '@millrace/formats';
import { TimeSlice } from './key-index/time-slice.js';

/** A batch, and its inserted rows file by file. With no `order`, all of it goes to one file. */
export interface Held {
  readonly rows: ColumnBatch;
  readonly order: Int32Array | undefined;
}

/** The rows of one file. */
export interface Inserts {
  readonly partition: string;
  readonly bucket: number;
  count: number;
  /** For each stretch of rows: which held batch, and where in its `order` it starts and ends. */
  readonly stretches: number[];
}

/** Fewer rows would not repay a call of the ORC writer, so they wait for more. */
const WRITE_FROM_ROWS = 128;

/** Other cores compress these while the next batch is encoded. */
const BLOCKS_AHEAD = 12;

interface Stretch {
  readonly encoder: InsertEncoder;
  readonly start: number;
  readonly end: number;
}

/** The content of each file. */
export async function encodeInserts(
  held: readonly Held[],
  files: readonly Inserts[],
  options: AcidFileOptions,
): Promise<Uint8Array[][]> {
  const encoders = files.map(({ bucket }) => new InsertEncoder({ ...options, bucketId: bucket, usesOtherCores: true }));
  const sorted = emptyBatch(options);
  const next = new Int32Array(files.length);
  const slice = new TimeSlice();
  for (const [number, batch] of held.entries()) {
    const present: Stretch[] = [];
    files.forEach(({ stretches }, file) => {
      const at = next[file];
      if (at === stretches.length || stretches[at] !== number) return;
      present.push({ encoder: encoders[file], start: stretches[at + 1], end: stretches[at + 2] });
      next[file] += 3;
    });
    if (present.length > 0) distribute(batch, present, sorted);
    for (const { encoder } of present) await encoder.writer.catchUp(Math.floor(BLOCKS_AHEAD / present.length));
    if (slice.isOver) await slice.breathe();
  }
  const contents: Uint8Array[][] = [];
  for (const encoder of encoders) {
    await encoder.writer.catchUp();
    contents.push(encoder.finish());
    await slice.breathe();
  }
  return contents;
}

/** All files' rows are sorted together, a column at a time, so that the column stays in the processor's cache. */
function distribute({ rows, order }: Held, stretches: readonly Stretch[], sorted: ColumnBatch): void {
  if (!order) {
    const stored = new ColumnBatch(rows.columns.slice(0, sorted.columns.length), rows.length);
    return stretches[0].encoder.add(stored, 0, rows.length);
  }
  const picked = new Int32Array(stretches.reduce((sum, { start, end }) => sum + end - start, 0));
  let at = 0;
  for (const { start, end } of stretches) {
    picked.set(order.subarray(start, end), at);
    at += end - start;
  }
  sorted.truncate(0);
  sorted.gather(rows, picked);
  at = 0;
  for (const { encoder, start, end } of stretches) encoder.add(sorted, at, (at += end - start));
}

const emptyBatch = ({ fields }: AcidFileOptions): ColumnBatch =>
  ColumnBatch.empty(
    fields.map(({ type }) => type),
    0,
  );

class InsertEncoder {
  readonly writer: AcidFileWriter;
  private waiting: ColumnBatch | undefined;

  constructor(private readonly options: AcidFileOptions) {
    this.writer = new AcidFileWriter(options);
  }

  add(rows: ColumnBatch, start: number, end: number): void {
    if (end - start >= WRITE_FROM_ROWS) {
      this.flush();
      return this.writer.insert(rows, start, end);
    }
    const waiting = (this.waiting ??= emptyBatch(this.options));
    waiting.append(rows, start, end);
    if (waiting.length >= WRITE_FROM_ROWS) this.flush();
  }

  finish(): Uint8Array[] {
    this.flush();
    return this.writer.finish();
  }

  private flush(): void {
    if (!this.waiting?.length) return;
    this.writer.insert(this.waiting);
    this.waiting.truncate(0);
  }
}
