import {
  childTypes,
  type ColumnType,
  type Field,
  isNested,
  type ScalarType,
  type StructType,
  withRoom,
} from '@millrace/core';
import type { Compression } from '../../compression.js';
import { joinSmall } from '../../files/writer-base.js';
import { CODECS, MAGIC, PROLEPTIC_CALENDAR, StreamKind } from '../format.js';
import { MessageWriter } from '../protobuf.js';
import { BinaryWriter, StringWriter } from './bytes-writers.js';
import { type ColumnWriter, SLICE_ROWS, type Vector } from './column-writer.js';
import { NestedWriter } from './nested-writer.js';
import {
  BooleanWriter,
  ByteColumnWriter,
  DecimalWriter,
  FloatWriter,
  IntegerWriter,
  TimestampWriter,
} from './number-writers.js';
import { BLOCK_BYTES, type OutputStream, streamOf } from './output-stream.js';
import { Packer } from './packer.js';
import { encodeType, flattenType } from './schema.js';
import { encodeStatistics, mergeStatistics, type Statistics } from './statistics.js';

const ROW_GROUP_ROWS = 10_000;
const STRIPE_BYTES = 32 * 1024 * 1024;
const FILE_VERSION = [0, 12];
/** Not one of the registered writers, so readers apply none of their workarounds. Such writers count versions from 6. */
const WRITER_ID = 0x4d52;
const WRITER_VERSION = 6;

const LEAF_WRITERS: Record<ScalarType['kind'], new (type: ColumnType, packer: Packer) => ColumnWriter> = {
  boolean: BooleanWriter,
  int8: ByteColumnWriter,
  int16: IntegerWriter,
  int32: IntegerWriter,
  int64: IntegerWriter,
  date: IntegerWriter,
  float32: FloatWriter,
  float64: FloatWriter,
  decimal: DecimalWriter,
  timestamp: TimestampWriter,
  instant: TimestampWriter,
  string: StringWriter,
  binary: BinaryWriter,
};

const SLICE = new Int32Array(SLICE_ROWS);
let allValid = new Uint8Array();

export interface OrcWriterOptions {
  readonly fields: readonly Field[];
  readonly compression?: Compression;
  /** A stripe ends once it holds about this much. */
  readonly stripeBytes?: number;
  /** Pays only if the caller waits for `packer.catchUp` between writes, and before the end. */
  readonly usesOtherCores?: boolean;
}

/** Builds one ORC file. After an error, discard it. */
export class OrcWriter {
  readonly packer: Packer;
  private readonly type: StructType;
  private readonly stripeBytes: number;
  private readonly parts: Uint8Array[] = [Buffer.from(MAGIC)];
  private length = MAGIC.length;
  private readonly stripes: { readonly information: MessageWriter; readonly statistics: Statistics[] }[] = [];
  private stripe: ColumnWriter | undefined;
  private stripeRows = 0;
  private rows = 0;

  constructor({ fields, compression = 'zlib', stripeBytes = STRIPE_BYTES, usesOtherCores }: OrcWriterOptions) {
    this.type = { kind: 'struct', fields };
    this.packer = new Packer(compression, usesOtherCores);
    this.stripeBytes = stripeBytes;
  }

  /** About the file's size so far, which is also the memory held if nothing was taken. */
  get byteLength(): number {
    return this.length + (this.stripe?.byteLength ?? 0);
  }

  get hasOpenStripe(): boolean {
    return this.stripe !== undefined;
  }

  /** Appends the rows `[start, end)`, one vector for each field. Returns the row before which each full stripe ended. */
  write(fields: readonly Vector[], end: number, start = 0): number[] {
    allValid = withRoom(allValid, end).fill(1, start, end);
    const root = { valid: allValid, fields };
    const stripeEnds: number[] = [];
    for (let row = start; row < end;) {
      const count = Math.min(SLICE_ROWS, end - row, ROW_GROUP_ROWS - (this.stripeRows % ROW_GROUP_ROWS));
      for (let i = 0; i < count; i++) SLICE[i] = row++;
      const stripe = (this.stripe ??= writerFor(this.type, this.packer));
      stripe.write(root, SLICE, count);
      this.stripeRows += count;
      if (this.stripeRows % ROW_GROUP_ROWS === 0) stripe.endGroup();
      if (stripe.byteLength < this.stripeBytes) continue;
      this.endStripe();
      stripeEnds.push(row);
    }
    return stripeEnds;
  }

  /** The bytes of the stripes that have ended since the last call. */
  take(): Uint8Array[] {
    return this.parts.splice(0);
  }

  /** The file's bytes that were not taken, in order. */
  finish(userMetadata: Readonly<Record<string, string>> = {}): Uint8Array[] {
    this.endStripe();
    const types = flattenType(this.type);
    const encodeAll = (columns: readonly Statistics[]): MessageWriter[] =>
      columns.map((statistics, id) => encodeStatistics(types[id], statistics));
    const metadata = new MessageWriter();
    const footer = new MessageWriter().uint(1, MAGIC.length).uint(2, this.length);
    for (const { information, statistics } of this.stripes) {
      metadata.messages(1, new MessageWriter().messages(1, ...encodeAll(statistics)));
      footer.messages(3, information);
    }
    footer
      .messages(4, ...types.map(encodeType))
      .messages(
        5,
        ...Object.entries(userMetadata).map(([key, text]) => new MessageWriter().bytes(1, key).bytes(2, text)),
      )
      .uint(6, this.rows)
      .messages(7, ...encodeAll(types.map((_, id) => mergeStatistics(this.stripes.map((s) => s.statistics[id])))))
      .uint(8, ROW_GROUP_ROWS)
      .uint(9, WRITER_ID)
      .uint(11, PROLEPTIC_CALENDAR)
      .bytes(12, 'Millrace');
    const [storedMetadata, storedFooter] = [this.store(metadata), this.store(footer)];
    const postscript = new MessageWriter()
      .uint(1, storedFooter.length)
      .uint(2, CODECS.indexOf(this.packer.compression))
      .uint(3, BLOCK_BYTES)
      .packed(4, FILE_VERSION)
      .uint(5, storedMetadata.length)
      .uint(6, WRITER_VERSION)
      .bytes(8000, MAGIC)
      .view();
    const tail = [...storedMetadata.chunks, ...storedFooter.chunks, postscript, Uint8Array.of(postscript.length)];
    return [...this.take(), Buffer.concat(tail)];
  }

  endStripe(): void {
    const { stripe } = this;
    if (!stripe) return;
    if (this.stripeRows % ROW_GROUP_ROWS !== 0) stripe.endGroup();
    const columns = stripe.finish();
    const indexes = columns.map(({ index }, id) => ({ id, stream: index }));
    const data = columns.flatMap(({ streams }, id) => streams.map((stream) => ({ id, stream })));
    const footer = new MessageWriter();
    const chunks: Uint8Array[] = [];
    for (const { id, stream } of [...indexes, ...data]) {
      footer.messages(1, new MessageWriter().uint(1, stream.kind).uint(2, id).uint(3, stream.length));
      chunks.push(...stream.chunks);
    }
    const storedFooter = this.store(footer.messages(2, ...columns.map((column) => column.encoding)).bytes(3, 'UTC'));
    const [indexLength, dataLength] = [indexes, data].map((all) => all.reduce((sum, s) => sum + s.stream.length, 0));
    const information = new MessageWriter()
      .uint(1, this.length)
      .uint(2, indexLength)
      .uint(3, dataLength)
      .uint(4, storedFooter.length)
      .uint(5, this.stripeRows);
    this.stripes.push({ information, statistics: columns.map((column) => column.statistics) });
    this.parts.push(...joinSmall([...chunks, ...storedFooter.chunks]));
    this.length += indexLength + dataLength + storedFooter.length;
    this.rows += this.stripeRows;
    this.stripeRows = 0;
    this.stripe = undefined;
  }

  private store(message: MessageWriter): OutputStream {
    return streamOf(StreamKind.Data, this.packer, message.view());
  }
}

function writerFor(type: ColumnType, packer: Packer): ColumnWriter {
  if (!isNested(type)) return new LEAF_WRITERS[type.kind](type, packer);
  const children = childTypes(type).map((child) => writerFor(child, packer));
  return new NestedWriter(type, packer, children);
}
