/** The writers of fixed-width values. */
import {
  type Column,
  type DecimalType,
  floorQuotient,
  MAX_VARINT_BYTES,
  MillraceError,
  putVarint,
  remainderAfter,
} from '@millrace/core';
import { StreamKind, TIMESTAMP_BASE_SECONDS } from '../format.js';
import { isUnheldTimestamp } from '../unheld-timestamps.js';
import { BitStream, ByteRunStream } from './byte-streams.js';
import { ColumnWriter } from './column-writer.js';
import { IntegerStream } from './integer-stream.js';
import { OutputStream } from './output-stream.js';
import { IntegerRange } from './ranges.js';
import type { ValueSummary } from './statistics.js';

export class BooleanWriter extends ColumnWriter<Column> {
  private readonly data = new BitStream(StreamKind.Data, this.packer);
  protected readonly streams = [this.data];
  private trues = 0;

  protected writeValues({ words }: Column, rows: Int32Array, count: number): void {
    for (let i = 0; i < count; i++) {
      const value = words[rows[i]] !== 0;
      this.data.push(value);
      if (value) this.trues++;
    }
  }

  protected takeSummary(): ValueSummary {
    const sum = this.trues;
    this.trues = 0;
    return { sum };
  }
}

export class FloatWriter extends ColumnWriter<Column> {
  private readonly data = new OutputStream(StreamKind.Data, this.packer);
  protected readonly streams = [this.data];
  private summary = { min: Infinity, max: -Infinity, sum: 0 };

  protected writeValues({ words, width }: Column, rows: Int32Array, count: number): void {
    const { buffer } = this.data;
    const bytes = buffer.reserve(count * width * 4);
    const view = new DataView(bytes.buffer, bytes.byteOffset + buffer.length);
    let { min, max, sum } = this.summary;
    for (let i = 0, at = 0; i < count; i++, at += width * 4) {
      view.setInt32(at, words[rows[i] * width], true);
      if (width === 2) view.setInt32(at + 4, words[rows[i] * 2 + 1], true);
      const value = width === 2 ? view.getFloat64(at, true) : view.getFloat32(at, true);
      if (value < min) min = value;
      if (value > max) max = value;
      sum += value;
    }
    this.summary = { min, max, sum };
    buffer.length += count * width * 4;
    this.data.drain();
  }

  protected takeSummary(): ValueSummary {
    const { summary } = this;
    this.summary = { min: Infinity, max: -Infinity, sum: 0 };
    return summary;
  }
}

/** For values that are ordered as their words are. */
abstract class OrderedWriter extends ColumnWriter<Column> {
  private readonly range = new IntegerRange();

  protected writeValues(column: Column, rows: Int32Array, count: number): void {
    this.range.add(column, rows, count);
    this.encode(column, rows, count);
  }

  protected takeSummary(): ValueSummary {
    return this.range.take();
  }

  protected abstract encode(column: Column, rows: Int32Array, count: number): void;
}

export class ByteColumnWriter extends OrderedWriter {
  private readonly data = new ByteRunStream(StreamKind.Data, this.packer);
  protected readonly streams = [this.data];

  protected encode({ words }: Column, rows: Int32Array, count: number): void {
    const { pending } = this.data;
    const bytes = pending.reserve(count);
    for (let i = 0; i < count; i++) bytes[pending.length + i] = words[rows[i]];
    pending.length += count;
  }
}

export class IntegerWriter extends OrderedWriter {
  private readonly data = new IntegerStream(StreamKind.Data, this.packer, true);
  protected readonly streams = [this.data];

  protected encode({ words, width }: Column, rows: Int32Array, count: number): void {
    this.data.pushRows(words, width, rows, count);
  }
}

/** Every value has the column's scale, which Hive's reader of short decimals relies on. */
export class DecimalWriter extends OrderedWriter {
  private readonly data = new OutputStream(StreamKind.Data, this.packer);
  private readonly scales = new IntegerStream(StreamKind.Secondary, this.packer, true);
  protected readonly streams = [this.data, this.scales];

  protected encode({ words, width }: Column, rows: Int32Array, count: number): void {
    const { scale } = this.type as DecimalType;
    const { buffer } = this.data;
    const bytes = buffer.reserve(count * MAX_VARINT_BYTES);
    let at = buffer.length;
    for (let i = 0; i < count; i++) {
      at = putVarint(bytes, at, words, rows[i] * width, width);
      this.scales.push(scale, 0);
    }
    buffer.length = at;
    this.data.drain();
  }
}

export class TimestampWriter extends OrderedWriter {
  private readonly seconds = new IntegerStream(StreamKind.Data, this.packer, true);
  private readonly fractions = new IntegerStream(StreamKind.Secondary, this.packer, false);
  protected readonly streams = [this.seconds, this.fractions];

  protected encode({ words }: Column, rows: Int32Array, count: number): void {
    for (let i = 0; i < count; i++) {
      const at = rows[i] * 2;
      if (isUnheldTimestamp(words, at)) throw unheldTimestamp();
      const seconds = floorQuotient(words, at, 1e6);
      const micros = remainderAfter(words, at, seconds, 1e6);
      // Readers take this second off again.
      const stored = seconds - TIMESTAMP_BASE_SECONDS + (seconds < 0 && micros >= 1000 ? 1 : 0);
      this.seconds.push(stored | 0, Math.floor(stored / 2 ** 32) | 0);
      this.fractions.push(storedFraction(micros), 0);
    }
  }
}

/** The nanoseconds without their trailing zeros, then in three bits one less than the count of those zeros. */
function storedFraction(micros: number): number {
  if (micros === 0) return 0;
  let zeros = 3;
  for (; micros % 10 === 0; zeros++) micros = (micros / 10) | 0;
  return (micros << 3) | (zeros - 1);
}

function unheldTimestamp(): MillraceError {
  return new MillraceError(
    'value-not-held',
    'ORC cannot hold a timestamp from 1969-12-31 23:59:59.001 to 23:59:59.999999: it would be read a second later.',
    'Store NULL or another time in its place.',
  );
}
