/** Below this length a loop beats the native call, which first has to make a view. */
const NATIVE_COPY_FROM = 48;

/** Copies `source[start, end)` to `target` at `at`, and returns the position after it. */
export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): number {
  if (end - start >= NATIVE_COPY_FROM) {
    target.set(new Uint8Array(source.buffer, source.byteOffset + start, end - start), at);
    return at + end - start;
  }
  while (start < end) target[at++] = source[start++];
  return at;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Past this length a native copy repays its call. */
export const WORDWISE_UP_TO = 400;

/** As `copyBytes`, and faster, for loops that copy many short values between the same two buffers. */
export function copyViewed(source: DataView, start: number, end: number, target: DataView, at: number): number {
  const length = end - start;
  if (length < 4) {
    for (let n = 0; n < length; n++) target.setUint8(at + n, source.getUint8(start + n));
  } else if (length <= 8) {
    // The last word may overlap the one before it.
    target.setInt32(at, source.getInt32(start, true), true);
    target.setInt32(at + length - 4, source.getInt32(end - 4, true), true);
  } else if (length <= WORDWISE_UP_TO) {
    for (let n = 0; n < length - 8; n += 8) copyEight(source, start + n, target, at + n);
    copyEight(source, end - 8, target, at + length - 8);
  } else {
    new Uint8Array(target.buffer, target.byteOffset + at, length).set(
      new Uint8Array(source.buffer, source.byteOffset + start, length),
    );
  }
  return at + length;
}

/** A double is the only value of eight bytes that needs no allocation. It keeps its bits unless it is a NaN. */
export function copyEight(source: DataView, from: number, target: DataView, to: number): void {
  const value = source.getFloat64(from, true);
  if (Number.isNaN(value)) {
    target.setInt32(to, source.getInt32(from, true), true);
    target.setInt32(to + 4, source.getInt32(from + 4, true), true);
  } else target.setFloat64(to, value, true);
}

type NumberArray = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** The same array if it has `length` elements; otherwise a copy with room to spare. */
export function withRoom<T extends NumberArray>(array: T, length: number): T {
  if (length <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => T)(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}

/** The most bytes that `putVarint` writes for a value of four words. */
export const MAX_VARINT_BYTES = 19;

/** Writes a signed 32-bit integer as a zigzag varint, and returns the position after it. */
export function putVarint32(bytes: Uint8Array, at: number, value: number): number {
  let rest = ((value << 1) ^ (value >> 31)) >>> 0;
  while (rest > 0x7f) {
    bytes[at++] = rest | 0x80;
    rest >>>= 7;
  }
  bytes[at] = rest;
  return at + 1;
}

/** Writes a signed 64-bit integer as a zigzag varint, and returns the position after it. */
export function putVarint64(bytes: Uint8Array, at: number, low: number, high: number): number {
  const sign = high >> 31;
  let z0 = (low << 1) ^ sign;
  for (let z1 = ((high << 1) | (low >>> 31)) ^ sign; ((z0 & ~0x7f) | z1) !== 0; z1 >>>= 7) {
    bytes[at++] = z0 | 0x80;
    z0 = (z0 >>> 7) | (z1 << 25);
  }
  bytes[at] = z0;
  return at + 1;
}

/** Writes the signed integer in `words[first, first + width)` as a zigzag varint, and returns the position after it. */
export function putVarint(bytes: Uint8Array, at: number, words: Int32Array, first: number, width: number): number {
  const sign = words[first + width - 1] >> 31;
  const w0 = words[first];
  const w1 = width > 1 ? words[first + 1] : sign;
  const w2 = width > 2 ? words[first + 2] : sign;
  const w3 = width > 2 ? words[first + 3] : sign;
  let z0 = (w0 << 1) ^ sign;
  let z1 = ((w1 << 1) | (w0 >>> 31)) ^ sign;
  let z2 = ((w2 << 1) | (w1 >>> 31)) ^ sign;
  let z3 = ((w3 << 1) | (w2 >>> 31)) ^ sign;
  while (((z0 & ~0x7f) | z1 | z2 | z3) !== 0) {
    bytes[at++] = z0 | 0x80;
    z0 = (z0 >>> 7) | (z1 << 25);
    z1 = (z1 >>> 7) | (z2 << 25);
    z2 = (z2 >>> 7) | (z3 << 25);
    z3 >>>= 7;
  }
  bytes[at] = z0;
  return at + 1;
}

/** A growing buffer. Hot loops call `reserve` once, write to `bytes` themselves and then set `length`. */
export class ByteWriter {
  bytes: Buffer;
  length = 0;
  private viewedBytes: Buffer | undefined;
  private dataView: DataView | undefined;

  constructor(capacity = 256) {
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  /** All of `bytes`, for `copyViewed`. */
  get viewed(): DataView {
    if (this.dataView && this.viewedBytes === this.bytes) return this.dataView;
    this.viewedBytes = this.bytes;
    return (this.dataView = viewOf(this.bytes));
  }

  /** Makes room for `count` more bytes, and returns the buffer, which may be a new one. */
  reserve(count: number): Buffer {
    if (this.length + count > this.bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.length + count, this.bytes.length * 2));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }

  putByte(value: number): void {
    this.reserve(1)[this.length++] = value;
  }

  putBytes(source: Uint8Array, start = 0, end = source.length): void {
    this.length = copyBytes(source, start, end, this.reserve(end - start), this.length);
  }

  putVarint32(value: number): void {
    this.length = putVarint32(this.reserve(5), this.length, value);
  }

  /** What was written, without a copy. */
  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
