/** Kafka's "flexible" encoding (KIP-482), which kafkajs predates. */
import { ByteWriter } from '@millrace/core';

const WORD = 2 ** 32;
const UUID_BYTES = 16;

/** Offsets, times and producer ids all stay far below 2^53. */
export function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * WORD + bytes.readUInt32BE(at + 4);
}

export function writeInt64(bytes: Buffer, value: number, at: number): number {
  bytes.writeInt32BE(Math.floor(value / WORD), at);
  return bytes.writeUInt32BE(value >>> 0, at + 4);
}

export class RequestWriter {
  private readonly parts: Buffer[] = [];
  private out = new ByteWriter();

  constructor() {
    // The header's tagged fields.
    this.noTags();
  }

  int8(value: number): this {
    this.out.putByte(value);
    return this;
  }

  int16(value: number): this {
    this.out.length = this.out.reserve(2).writeInt16BE(value, this.out.length);
    return this;
  }

  int32(value: number): this {
    this.out.length = this.out.reserve(4).writeInt32BE(value, this.out.length);
    return this;
  }

  int64(value: number): this {
    this.out.length = writeInt64(this.out.reserve(8), value, this.out.length);
    return this;
  }

  /** The empty string stands for no id. */
  uuid(id: string): this {
    this.out.putBytes(id ? Buffer.from(id, 'base64url') : Buffer.alloc(UUID_BYTES));
    return this;
  }

  string(text: string | null): this {
    if (text === null) return this.count(-1);
    const bytes = Buffer.from(text);
    this.count(bytes.length).out.putBytes(bytes);
    return this;
  }

  /** They are sent from where they are. */
  bytes(bytes: Buffer): this {
    this.count(bytes.length);
    this.parts.push(this.out.view(), bytes);
    this.out = new ByteWriter();
    return this;
  }

  /** An array's length; -1 for null. */
  count(length: number): this {
    let rest = length + 1;
    for (; rest > 0x7f; rest >>>= 7) this.out.putByte(rest | 0x80);
    return this.int8(rest);
  }

  structs<T>(items: readonly T[], write: (item: T) => void): this {
    this.count(items.length);
    for (const item of items) {
      write(item);
      this.noTags();
    }
    return this;
  }

  finish(): Buffer[] {
    this.noTags();
    return [...this.parts, this.out.view()];
  }

  private noTags(): void {
    this.out.putByte(0);
  }
}

/** Throws a RangeError rather than read past the end. */
export class ReplyReader {
  private at = 0;

  constructor(private readonly payload: Buffer) {
    this.skipTags();
  }

  int16(): number {
    return this.payload.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.payload.readInt32BE(this.skip(4));
  }

  int64(): number {
    return readInt64(this.payload, this.skip(8));
  }

  /** In the form that Kafka's own tools print. */
  uuid(): string {
    return this.payload.toString('base64url', this.skip(UUID_BYTES), this.at);
  }

  /** Null reads as empty, here and below. */
  string(): string {
    return this.bytes().toString();
  }

  bytes(): Buffer {
    return this.payload.subarray(this.skip(this.count()), this.at);
  }

  structs<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let left = this.count(); left > 0; left--) {
      items.push(read());
      this.skipTags();
    }
    return items;
  }

  /** Returns how many there were. */
  skipInt32s(): number {
    const count = this.count();
    this.skip(4 * count);
    return count;
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    if (this.at + length > this.payload.length) throw new RangeError('it ends too soon');
    this.at += length;
    return this.at - length;
  }

  private count(): number {
    return Math.max(0, this.varint() - 1);
  }

  private skipTags(): void {
    for (let left = this.varint(); left > 0; left--) {
      this.varint();
      this.skip(this.varint());
    }
  }

  private varint(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.payload[this.skip(1)];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
  }
}
