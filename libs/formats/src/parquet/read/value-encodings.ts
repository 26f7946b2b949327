/** From each encoding of a page's values, but dictionaries, to the bytes of those values. */
import { ByteWriter, hasCode, withRoom } from '@millrace/core';
import { Cursor } from '../../avro/cursor.js';
import { unreadableFile } from '../../files/faults.js';
import { MAX_BLOCK_BYTES } from '../../files/limits.js';
import { damaged, Encoding, Physical } from '../format.js';
import { ByteReader } from './byte-reader.js';

/** Value `n` is `bytes[ends[n], ends[n + 1])`. Numbers are little-endian, and a boolean is a byte. */
export interface RawValues {
  readonly count: number;
  readonly bytes: Buffer;
  readonly ends: Int32Array;
}

/** `size` is that of one value, or 0 if they differ. The page has `most` values at most. */
export function decodeValues(page: Buffer, encoding: number, physical: number, size: number, most: number): RawValues {
  const input = new ByteReader(page);
  if (page.length === 0) return fixed(page, 1);
  if (encoding === Encoding.Plain) {
    if (physical === Physical.Boolean) return fixed(unpacked(input, Math.min(most, page.length * 8)), 1);
    return size === 0 ? sized(input, most) : fixed(page.subarray(0, most * size), size);
  }
  if (encoding === Encoding.ByteStreamSplit && size > 0) {
    if (page.length > most * size) throw damaged('a page has more values than it says');
    return fixed(joinStreams(page, size), size);
  }
  if (encoding === Encoding.DeltaBinaryPacked && (physical === Physical.Int32 || physical === Physical.Int64)) {
    return fixed(Buffer.from(deltas(input, size / 4, most).buffer), size);
  }
  if ((encoding === Encoding.DeltaBytes || encoding === Encoding.DeltaLengthBytes) && physical >= Physical.Bytes) {
    return prefixed(input, encoding === Encoding.DeltaBytes ? deltas(input, 1, most) : undefined, most);
  }
  throw unreadableFile(
    'Parquet',
    `the encoding ${encoding} for the type ${physical}`,
    'Write it again with plain pages.',
  );
}

function fixed(bytes: Buffer, size: number): RawValues {
  const count = Math.floor(bytes.length / size);
  const ends = new Int32Array(count + 1);
  for (let i = 1; i <= count; i++) ends[i] = i * size;
  return { count, bytes, ends };
}

function unpacked(input: ByteReader, count: number): Buffer {
  const bytes = Buffer.allocUnsafe(count);
  for (let i = 0; i < count; i++) bytes[i] = input.bitsAt(0, i, 1);
  return bytes;
}

function sized(input: ByteReader, most: number): RawValues {
  const { bytes } = input;
  const heap = new ByteWriter(bytes.length);
  let ends = new Int32Array(1024);
  let count = 0;
  while (count < most && input.at < bytes.length) {
    const start = input.pass(bytes.readInt32LE(input.pass(4)));
    heap.putBytes(bytes, start, input.at);
    ends = withRoom(ends, ++count + 1);
    ends[count] = heap.length;
  }
  return { count, bytes: heap.view(), ends };
}

function joinStreams(page: Buffer, size: number): Buffer {
  const count = Math.floor(page.length / size);
  const bytes = Buffer.allocUnsafe(count * size);
  for (let place = 0; place < size; place++)
    for (let i = 0; i < count; i++) bytes[i * size + place] = page[place * count + i];
  return bytes;
}

/** Each value repeats `prefixes` bytes of the one before, and goes on with bytes of its own. */
function prefixed(input: ByteReader, prefixes: Int32Array | undefined, most: number): RawValues {
  const lengths = deltas(input, 1, most);
  const heap = new ByteWriter();
  const ends = new Int32Array(lengths.length + 1);
  for (let i = 0, previous = 0; i < lengths.length; previous = ends[i++]) {
    const prefix = prefixes ? prefixes[i] >>> 0 : 0;
    if (prefix > ends[i] - previous || heap.length > MAX_BLOCK_BYTES) throw damaged('a prefix is out of range');
    heap.putBytes(heap.bytes, previous, previous + prefix);
    heap.putBytes(input.bytes, input.pass(lengths[i]), input.at);
    ends[i + 1] = heap.length;
  }
  return { count: lengths.length, bytes: heap.view(), ends };
}

const LONG = new Int32Array(2);

/** Into `LONG`. It is Avro's long, a zigzag varint. */
function readLong(input: ByteReader): void {
  const cursor = new Cursor().open(input.bytes, input.at, input.bytes.length);
  try {
    cursor.long(LONG, 0);
  } catch (cause) {
    throw hasCode(cause, 'bad-record') ? damaged('a number has more than 64 bits', { cause }) : cause;
  }
  input.pass(cursor.at - input.at);
}

/** DELTA_BINARY_PACKED, as integers of `width` words. */
function deltas(input: ByteReader, width: number, most: number): Int32Array {
  const [blockValues, miniblocks, count] = [input.unsigned(), input.unsigned(), input.unsigned()];
  const miniValues = blockValues / miniblocks;
  if (count > most || !(miniValues > 0) || miniValues % 8 !== 0) {
    throw damaged('a page of deltas claims too many values, or odd blocks');
  }
  const words = new Int32Array(count * width);
  readLong(input);
  let [low, high] = LONG;
  const store = (index: number): void => {
    words[index * width] = low;
    if (width === 2) words[index * 2 + 1] = high;
  };
  if (count > 0) store(0);
  for (let index = 1; index < count;) {
    readLong(input);
    for (const bits of input.take(miniblocks)) {
      if (index === count) break;
      if (bits > 64) throw damaged('a delta has more than 64 bits');
      const start = input.pass((miniValues * bits) / 8);
      for (let i = 0; i < miniValues && index < count; i++) {
        const sum = (low >>> 0) + (LONG[0] >>> 0) + (input.bitsAt(start, i * bits, Math.min(bits, 32)) >>> 0);
        const upper = bits > 32 ? input.bitsAt(start, i * bits + 32, bits - 32) : 0;
        low = sum | 0;
        high = (high + LONG[1] + upper + Math.floor(sum / 2 ** 32)) | 0;
        store(index++);
      }
    }
  }
  return words;
}
