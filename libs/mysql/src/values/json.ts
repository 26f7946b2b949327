/** MySQL's binary JSON (sql-common/json_binary.h), printed as SELECT prints it. */
import type { ByteWriter } from '@millrace/core';
import { damaged, int32LE, uintLE, within } from './byte-cursor.js';
import { putAscii, putDigits } from './decoder.js';
import { printDouble, printOpaque, printString } from './json-scalars.js';
import type { Transcoder } from './transcoders.js';

export const JsonType = {
  SmallObject: 0,
  LargeObject: 1,
  SmallArray: 2,
  LargeArray: 3,
  Literal: 4,
  Int16: 5,
  Uint16: 6,
  Int32: 7,
  Uint32: 8,
  Int64: 9,
  Uint64: 10,
  Double: 11,
  String: 12,
  Opaque: 15,
} as const;

const LITERALS = ['null', 'true', 'false'];
/** MySQL allows 100 levels. */
const MAX_DEPTH = 128;
/** No byte of a sound document prints as more than an escape; a damaged one may point at the same bytes for ever. */
const MAX_GROWTH = 8;

/** A value within a document: `bytes[at, end)` holds it, and perhaps more. */
export interface JsonValue {
  readonly type: number;
  readonly bytes: Buffer;
  readonly at: number;
  readonly end: number;
}

/** The entries of an object or an array. */
export class JsonContainer {
  readonly isObject: boolean;
  readonly count: number;
  readonly end: number;
  /** The size of a count or an offset. */
  private readonly word: number;
  private readonly valueEntries: number;

  constructor(
    type: number,
    private readonly bytes: Buffer,
    private readonly start: number,
    end: number,
  ) {
    const word = (this.word = type & 1 ? 4 : 2);
    within(start, 2 * word, end);
    this.isObject = type < JsonType.SmallArray;
    this.count = uintLE(bytes, start, word);
    this.end = within(start, uintLE(bytes, start + word, word), end);
    this.valueEntries = start + 2 * word + (this.isObject ? this.count * (word + 2) : 0);
    within(this.valueEntries, this.count * (word + 1), this.end);
  }

  keyStart(index: number): number {
    return this.start + uintLE(this.bytes, this.keyEntry(index), this.word);
  }

  keyEnd(index: number): number {
    return within(this.keyStart(index), uintLE(this.bytes, this.keyEntry(index) + this.word, 2), this.end);
  }

  valueType(index: number): number {
    return this.bytes[this.valueEntries + index * (this.word + 1)];
  }

  /** A value that fits in its entry is there in place of an offset. */
  valueStart(index: number): number {
    const type = this.valueType(index);
    const entry = this.valueEntries + index * (this.word + 1) + 1;
    const inline = type >= JsonType.Literal && type <= (this.word === 4 ? JsonType.Uint32 : JsonType.Uint16);
    return inline ? entry : this.start + uintLE(this.bytes, entry, this.word);
  }

  private keyEntry(index: number): number {
    return this.start + 2 * this.word + index * (this.word + 2);
  }
}

/** An empty value, which a NOT NULL column can hold, reads as JSON's null. */
export function jsonRoot(bytes: Buffer, start: number, end: number): JsonValue {
  if (start === end) return { type: JsonType.Literal, bytes: Buffer.of(0), at: 0, end: 1 };
  return { type: bytes[start], bytes, at: start + 1, end };
}

export const printJson: Transcoder = (bytes, start, end, out) => printJsonValue(jsonRoot(bytes, start, end), out);

/** The length that `out` can soundly reach by printing a document of `size` bytes. */
export const printLimit = (out: ByteWriter, size: number): number => out.length + MAX_GROWTH * size + 512;

export function printJsonValue({ type, bytes, at, end }: JsonValue, out: ByteWriter): void {
  print(type, bytes, at, end, out, 0, printLimit(out, end - at));
}

function print(
  type: number,
  bytes: Buffer,
  at: number,
  end: number,
  out: ByteWriter,
  depth: number,
  limit: number,
): void {
  if (type > JsonType.LargeArray) return printScalar(type, bytes, at, end, out);
  if (depth > MAX_DEPTH) throw damaged('a JSON document nests too deeply');
  const entries = new JsonContainer(type, bytes, at, end);
  out.putByte(entries.isObject ? 0x7b : 0x5b);
  for (let i = 0; i < entries.count; i++) {
    if (out.length > limit) throw damaged('a JSON document refers to itself');
    if (i > 0) putAscii(out, ', ');
    if (entries.isObject) {
      printString(bytes, entries.keyStart(i), entries.keyEnd(i), out);
      putAscii(out, ': ');
    }
    print(entries.valueType(i), bytes, entries.valueStart(i), entries.end, out, depth + 1, limit);
  }
  out.putByte(entries.isObject ? 0x7d : 0x5d);
}

const SCALAR_SIZES = [0, 0, 0, 0, 1, 2, 2, 4, 4, 8, 8, 8, 1, 0, 0, 2];

function printScalar(type: number, bytes: Buffer, at: number, end: number, out: ByteWriter): void {
  if (!SCALAR_SIZES[type]) throw damaged(`a JSON value has type ${type}`);
  within(at, SCALAR_SIZES[type], end);
  switch (type) {
    case JsonType.Literal:
      if (bytes[at] >= LITERALS.length) throw damaged('a JSON literal is not known');
      return putAscii(out, LITERALS[bytes[at]]);
    case JsonType.Int16:
      return printInteger((uintLE(bytes, at, 2) << 16) >> 16, out);
    case JsonType.Int32:
      return printInteger(int32LE(bytes, at), out);
    case JsonType.Uint16:
    case JsonType.Uint32:
      return printInteger(uintLE(bytes, at, SCALAR_SIZES[type]), out);
    case JsonType.Int64:
      return putAscii(out, String(bytes.readBigInt64LE(at)));
    case JsonType.Uint64:
      return putAscii(out, String(bytes.readBigUInt64LE(at)));
    case JsonType.Double:
      return printDouble(bytes.readDoubleLE(at), out);
    default: {
      // A length in groups of seven bits, after the MySQL type if the value is opaque.
      let start = type === JsonType.Opaque ? at + 1 : at;
      let length = 0;
      for (let unit = 1, more = true; more; unit *= 128) {
        within(start, 1, end);
        length += (bytes[start] & 0x7f) * unit;
        more = bytes[start++] >= 0x80;
      }
      const next = within(start, length, end);
      if (type === JsonType.String) printString(bytes, start, next, out);
      else printOpaque(bytes[at], bytes, start, next, out);
    }
  }
}

function printInteger(value: number, out: ByteWriter): void {
  if (value < 0) out.putByte(0x2d);
  putDigits(out, Math.abs(value));
}
