/** The writers of values that live in a column's heap. */
import { type Column, viewOf, withRoom } from '@millrace/core';
import { Encoding, StreamKind } from '../format.js';
import { ColumnWriter, type EncodedValues, SLICE_ROWS } from './column-writer.js';
import { Dictionary } from '../../files/dictionary.js';
import { IntegerStream } from './integer-stream.js';
import { OutputStream } from './output-stream.js';
import { TextRange } from './ranges.js';
import type { ValueSummary } from './statistics.js';

/** Values one after the other, and their lengths. */
class PlainValues {
  readonly streams: readonly [OutputStream, IntegerStream];

  constructor(data: OutputStream, lengths: IntegerStream) {
    this.streams = [data, lengths];
  }

  /** Value `n` is `bytes[ends[n], ends[n + 1])`. Neighbours are copied in one piece. */
  write(bytes: Uint8Array, ends: Int32Array, values: Int32Array, count: number): void {
    const [data, lengths] = this.streams;
    let pieceStart = 0;
    let pieceEnd = 0;
    for (let i = 0; i < count; i++) {
      const start = ends[values[i]];
      if (start !== pieceEnd) {
        data.put(bytes, pieceStart, pieceEnd);
        pieceStart = start;
      }
      pieceEnd = ends[values[i] + 1];
      lengths.push(pieceEnd - start, 0);
    }
    data.put(bytes, pieceStart, pieceEnd);
  }
}

export class BinaryWriter extends ColumnWriter<Column> {
  protected readonly plain = this.plainValues(StreamKind.Data);
  protected streams: readonly OutputStream[] = this.plain.streams;
  private totalLength = 0;

  protected writeValues(column: Column, rows: Int32Array, count: number): void {
    const { words } = column;
    let total = 0;
    for (let i = 0; i < count; i++) total += words[rows[i] + 1] - words[rows[i]];
    this.totalLength += total;
    this.encode(column, rows, count);
  }

  protected encode({ heap, words }: Column, rows: Int32Array, count: number): void {
    this.plain.write(heap.bytes, words, rows, count);
  }

  protected takeSummary(): ValueSummary {
    const sum = this.totalLength;
    this.totalLength = 0;
    return { sum };
  }

  protected plainValues(kind: number): PlainValues {
    const { packer } = this;
    return new PlainValues(new OutputStream(kind, packer), new IntegerStream(StreamKind.Length, packer, false));
  }
}

/** Past this a dictionary no longer fits the processor's cache, ours or a reader's. */
const MAX_DICTIONARY_BYTES = 4 * 1024 * 1024;

/** The entries that a slice is the first in its row group to use. */
const FRESH_ENTRIES = new Int32Array(SLICE_ROWS);

/** Starts each stripe with a dictionary, and turns to plain values for good once that does not pay. */
export class StringWriter extends BinaryWriter {
  protected override streams: readonly OutputStream[] = [];
  private readonly range = new TextRange();
  private dictionary: Dictionary | undefined = new Dictionary();
  /** Each value's entry, kept until the stripe ends because the dictionary is stored sorted. */
  private entries = new Int32Array(0);
  private valueCount = 0;
  private readonly groupEnds: number[] = [];
  /** For each entry, how many row groups had begun when it was last used. */
  private lastUse = new Int32Array(0);

  override get byteLength(): number {
    return super.byteLength + (this.dictionary ? this.dictionary.byteLength + this.valueCount * 4 : 0);
  }

  protected override encode(column: Column, rows: Int32Array, count: number): void {
    const { dictionary } = this;
    if (!dictionary) {
      this.range.add(column.heap.bytes, column.words, rows, count);
      return super.encode(column, rows, count);
    }
    this.lookUp(dictionary, column, rows, count);
    // A small sample tells only that values hardly ever repeat; a whole row group tells more.
    const tolerated = this.valueCount < 10_000 ? 0.97 : 0.8;
    const mostlyDistinct = this.valueCount >= 1000 && dictionary.size > this.valueCount * tolerated;
    if (mostlyDistinct || dictionary.byteLength > MAX_DICTIONARY_BYTES) this.turnPlain(dictionary);
  }

  protected override takeSummary(): ValueSummary {
    this.groupEnds.push(this.valueCount);
    return { ...super.takeSummary(), ...this.range.take() };
  }

  protected override finishValues(): EncodedValues {
    if (this.dictionary && this.dictionary.size >= this.valueCount * 0.8) this.turnPlain(this.dictionary);
    const { dictionary } = this;
    if (!dictionary) return super.finishValues();
    const sorted = Int32Array.from(dictionary.sorted());
    const ranks = new Int32Array(dictionary.size);
    sorted.forEach((entry, rank) => (ranks[entry] = rank));
    const data = new IntegerStream(StreamKind.Data, this.packer, false);
    this.replay([data], (entries) => {
      for (let i = 0; i < entries.length; i++) data.push(ranks[entries[i]], 0);
    });
    const values = this.plainValues(StreamKind.DictionaryData);
    values.write(dictionary.heap.bytes, dictionary.ends, sorted, dictionary.size);
    return { encoding: Encoding.DictionaryV2, dictionarySize: dictionary.size, unindexed: values.streams };
  }

  private lookUp(dictionary: Dictionary, { heap, words }: Column, rows: Int32Array, count: number): void {
    const view = viewOf(heap.bytes);
    const entries = (this.entries = withRoom(this.entries, this.valueCount + count));
    const lastUse = (this.lastUse = withRoom(this.lastUse, dictionary.size + count));
    const group = this.groupEnds.length + 1;
    let fresh = 0;
    for (let i = 0; i < count; i++) {
      const entry = dictionary.add(heap.bytes, view, words[rows[i]], words[rows[i] + 1]);
      entries[this.valueCount + i] = entry;
      if (lastUse[entry] !== group) FRESH_ENTRIES[fresh++] = entry;
      lastUse[entry] = group;
    }
    this.valueCount += count;
    this.range.add(dictionary.heap.bytes, dictionary.ends, FRESH_ENTRIES, fresh);
  }

  private turnPlain({ heap, ends }: Dictionary): void {
    this.replay(this.plain.streams, (entries) => this.plain.write(heap.bytes, ends, entries, entries.length));
    this.dictionary = undefined;
    this.entries = this.lastUse = new Int32Array(0);
  }

  /** Makes `streams` the column's own, and sends them what has been held back. */
  private replay(streams: readonly OutputStream[], write: (entries: Int32Array) => void): void {
    this.streams = streams;
    let start = 0;
    for (const end of this.groupEnds) {
      write(this.entries.subarray(start, end));
      for (const stream of streams) stream.endGroup();
      start = end;
    }
    write(this.entries.subarray(start, this.valueCount));
  }
}
