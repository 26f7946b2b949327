import { ABSENT, RecordList } from '@millrace/contracts';
import { messageOf, MillraceError } from '@millrace/core';
import { crc32c } from '@node-rs/crc32';
import { AT, ATTRIBUTES, MAGIC } from './batch-layout.js';
import { decompress } from './decompress.js';
import { readInt64 } from './wire.js';

/** Reading stops once this much has been decompressed; the rest is fetched again. */
const ENOUGH_INFLATED_BYTES = 16 * 1024 * 1024;
const ABORT_MARKER = 0;

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

export interface BatchSource {
  readonly topic: string;
  readonly partition: number;
  /** The first offset that is wanted; the first batch may start before it. */
  readonly offset: number;
}

/**
 * The committed records in one partition's part of a fetch reply. Plain batches that follow each other become one
 * list over `bytes` itself. A last batch that was cut short is left for the next fetch.
 */
export function readBatches(
  bytes: Buffer,
  aborted: readonly AbortedTransaction[],
  source: BatchSource,
): { lists: RecordList[]; nextOffset: number } {
  const reader = new BatchReader(bytes, aborted, source);
  try {
    reader.readAll();
  } catch (cause) {
    const place = `offset ${reader.nextOffset} of partition ${source.partition} of topic ${source.topic}`;
    const remedy = "Check that topic's producers and the brokers' disks, or delete the records up to a later offset.";
    const code = cause instanceof OldFormat ? 'unsupported' : 'corrupt-data';
    throw new MillraceError(
      code,
      `The batch at ${place} cannot be read: ${messageOf(cause).replace(/\.$/, '')}.`,
      remedy,
      { cause },
    );
  }
  return { lists: reader.lists.filter(({ length }) => length > 0), nextOffset: reader.nextOffset };
}

class OldFormat extends Error {}

class BatchReader {
  readonly lists: RecordList[] = [];
  nextOffset: number;
  /** The latest first, so that the next to begin is last. Brokers list them in the order that they ended. */
  private readonly comingAborts: AbortedTransaction[];
  private readonly abortingProducers = new Set<number>();
  private inflatedBytes = 0;
  /** The records being read are `heap[at, end)`. */
  private heap: Buffer;
  private at = 0;
  private end = 0;

  constructor(
    private readonly bytes: Buffer,
    aborted: readonly AbortedTransaction[],
    private readonly source: BatchSource,
  ) {
    this.heap = bytes;
    this.nextOffset = source.offset;
    this.comingAborts = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  }

  readAll(): void {
    const { bytes } = this;
    for (let start = 0; start + AT.crc <= bytes.length && this.inflatedBytes < ENOUGH_INFLATED_BYTES;) {
      const magic = bytes[start + AT.magic];
      if (magic < MAGIC) throw new OldFormat('it has the format of Kafka 0.10 or earlier');
      const end = start + AT.leaderEpoch + bytes.readInt32BE(start + AT.length);
      if (magic > MAGIC || end < start + AT.records) throw new Error('its header is damaged');
      if (end > bytes.length) return;
      if (crc32c(bytes.subarray(start + AT.attributes, end)) !== bytes.readUInt32BE(start + AT.crc)) {
        throw new Error('its checksum is wrong');
      }
      this.readBatch(start, end);
      start = end;
    }
  }

  private readBatch(start: number, end: number): void {
    const { bytes, comingAborts, abortingProducers } = this;
    const attributes = bytes.readInt16BE(start + AT.attributes);
    const baseOffset = readInt64(bytes, start + AT.baseOffset);
    // Compaction keeps this even when it removes the last record, or all of them.
    const lastOffset = baseOffset + bytes.readInt32BE(start + AT.lastOffsetDelta);
    const producerId = readInt64(bytes, start + AT.producerId);
    const count = bytes.readInt32BE(start + AT.count);
    if (count < 0 || lastOffset < this.nextOffset || lastOffset >= Number.MAX_SAFE_INTEGER)
      throw new Error('its count or its offsets are impossible');

    for (let next = comingAborts.at(-1); next && next.firstOffset <= lastOffset; next = comingAborts.at(-1)) {
      abortingProducers.add(next.producerId);
      comingAborts.pop();
    }
    const isAborted = (attributes & ATTRIBUTES.transactional) !== 0 && abortingProducers.has(producerId);
    const isControl = (attributes & ATTRIBUTES.control) !== 0;
    if (count > 0 && isControl && isAborted) {
      const markers = new RecordList();
      markers.heap.bytes = bytes;
      this.aim(bytes, start + AT.records, end);
      this.readRecords(markers, count, this.nextOffset, 0, false);
      // A marker's key is a version and a type, of two bytes each.
      const { key } = markers.at(0);
      if (markers.length === 0 || !key || key.length < 4) throw new Error("a transaction's marker is damaged");
      if (key.readInt16BE(2) === ABORT_MARKER) abortingProducers.delete(producerId);
    } else if (count > 0 && !isControl && !isAborted) {
      const list = this.listFor(attributes & ATTRIBUTES.codec, start + AT.records, end);
      const stamped = (attributes & ATTRIBUTES.logAppendTime) !== 0;
      const time = readInt64(bytes, start + (stamped ? AT.maxTimestamp : AT.baseTimestamp));
      this.readRecords(list, count, baseOffset, time, stamped);
    }
    this.nextOffset = lastOffset + 1;
  }

  /** The list that takes the records in `bytes[start, end)`. Compressed batches are opened into a heap of their own. */
  private listFor(codec: number, start: number, end: number): RecordList {
    const plain = codec === 0;
    let list = this.lists.at(-1);
    if (!list || plain !== (list.heap.bytes === this.bytes)) this.lists.push((list = new RecordList()));
    const { heap } = list;
    if (plain) {
      heap.bytes = this.bytes;
      heap.length = end;
      this.aim(heap.bytes, start, end);
    } else {
      const from = heap.length;
      decompress(codec, this.bytes.subarray(start, end), heap);
      this.inflatedBytes += heap.length - from;
      this.aim(heap.bytes, from, heap.length);
    }
    return list;
  }

  private aim(heap: Buffer, at: number, end: number): void {
    this.heap = heap;
    this.at = at;
    this.end = end;
  }

  /** With `stamped`, the broker gave all the records one time. */
  private readRecords(list: RecordList, count: number, baseOffset: number, time: number, stamped: boolean): void {
    const { partition, offset: firstWanted } = this.source;
    for (let left = count; left > 0; left--) {
      const size = this.varint();
      const recordEnd = this.at + size;
      this.at++; // Attributes.
      const timeDelta = this.varint();
      const offset = baseOffset + this.varint();
      const keyStart = this.field();
      const keyEnd = keyStart === ABSENT ? ABSENT : this.at;
      const valueStart = this.field();
      const valueEnd = valueStart === ABSENT ? ABSENT : this.at;
      const headersStart = this.at;
      const headerCount = this.varint();
      for (let fields = headerCount * 2; fields > 0; fields--) this.field();
      if (this.at !== recordEnd) throw new Error("a record's length is wrong");
      if (offset < firstWanted) continue;
      list.add(partition, keyStart, keyEnd, valueStart, valueEnd);
      if (headerCount > 0) list.setHeaders(headersStart, recordEnd);
      list.setPlace(offset, stamped ? time : time + timeDelta);
    }
    if (this.at !== this.end) throw new Error('it holds more than its records');
  }

  /** Passes a length and that many bytes, and returns where they start. */
  private field(): number {
    const length = this.varint();
    if (length < 0) return ABSENT;
    if (length > this.end - this.at) throw new Error('a record runs past its end');
    this.at += length;
    return this.at - length;
  }

  /** A zigzag varint of up to ten bytes. The sign is taken off first, so that the sum stays exact up to 2^53. */
  private varint(): number {
    const { heap } = this;
    let at = this.at;
    let byte = heap[at++];
    const sign = byte & 1;
    let value = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f && at - this.at < 10; scale *= 128) {
      byte = heap[at++];
      value += (byte & 0x7f) * scale;
    }
    if (at > this.end || byte > 0x7f) throw new Error('a record runs past its end');
    this.at = at;
    return sign === 0 ? value : -value - 1;
  }
}
