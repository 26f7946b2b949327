/** The part of Protocol Buffers that ORC's metadata uses. */
import { ByteWriter } from '@millrace/core';
import { MAX_METADATA_ITEMS } from '../files/limits.js';
import { damaged } from './format.js';

const Wire = { Varint: 0, Fixed64: 1, Bytes: 2, Fixed32: 5 } as const;
const MAX_FIELDS = 8 * MAX_METADATA_ITEMS;

const tooLong = (): Error => damaged(`a list in its metadata has more than ${MAX_METADATA_ITEMS} items`);

export class MessageWriter {
  private readonly out = new ByteWriter(64);

  uint(field: number, value: number): this {
    return this.varint(field * 8 + Wire.Varint).varint(value);
  }

  sint(field: number, value: bigint): this {
    this.varint(field * 8 + Wire.Varint);
    let rest = (value << 1n) ^ (value >> 63n);
    for (; rest > 0x7fn; rest >>= 7n) this.out.putByte(Number(rest & 0x7fn) | 0x80);
    return this.varint(Number(rest));
  }

  double(field: number, value: number): this {
    this.varint(field * 8 + Wire.Fixed64);
    this.out.length = this.out.reserve(8).writeDoubleLE(value, this.out.length);
    return this;
  }

  bytes(field: number, value: Uint8Array | string): this {
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    this.varint(field * 8 + Wire.Bytes).varint(bytes.length);
    this.out.putBytes(bytes);
    return this;
  }

  messages(field: number, ...messages: MessageWriter[]): this {
    for (const message of messages) this.bytes(field, message.view());
    return this;
  }

  packed(field: number, values: readonly number[]): this {
    const list = new MessageWriter();
    for (const value of values) list.varint(value);
    return values.length > 0 ? this.messages(field, list) : this;
  }

  view(): Buffer {
    return this.out.view();
  }

  private varint(value: number): this {
    for (; value > 0x7f; value = Math.floor(value / 128)) this.out.putByte((value % 128) | 0x80);
    this.out.putByte(value);
    return this;
  }
}

/** A parsed message. Only counts, offsets and codes are read from it, so its integers are numbers. */
export class Message {
  private readonly fields = new Map<number, (number | Buffer)[]>();

  /** It shares `room` with the messages inside it, since a few compressed bytes can stand for millions of fields. */
  constructor(
    bytes: Buffer,
    private readonly room = { fields: MAX_FIELDS },
  ) {
    const cursor = new Cursor(bytes);
    while (!cursor.done) {
      if (--room.fields < 0) throw damaged(`its metadata has more than ${MAX_FIELDS} fields`);
      const tag = cursor.varint();
      const field = Math.floor(tag / 8);
      const values = this.fields.get(field) ?? [];
      values.push(cursor.value(tag % 8));
      this.fields.set(field, values);
    }
  }

  /** 0 if absent. */
  uint(field: number): number {
    return this.uints(field).at(-1) ?? 0;
  }

  /** Packed or not. */
  uints(field: number): number[] {
    return (this.fields.get(field) ?? []).flatMap((value) => {
      if (typeof value === 'number') return value;
      const list: number[] = [];
      for (const cursor = new Cursor(value); !cursor.done;) {
        if (list.push(cursor.varint()) > MAX_METADATA_ITEMS) throw tooLong();
      }
      return list;
    });
  }

  strings(field: number): string[] {
    return this.buffers(field).map((bytes) => bytes.toString());
  }

  messages(field: number): Message[] {
    const all = this.buffers(field);
    if (all.length > MAX_METADATA_ITEMS) throw tooLong();
    return all.map((bytes) => new Message(bytes, this.room));
  }

  private buffers(field: number): Buffer[] {
    return (this.fields.get(field) ?? []).filter((value) => typeof value !== 'number');
  }
}

class Cursor {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  get done(): boolean {
    return this.at === this.bytes.length;
  }

  varint(): number {
    let value = 0;
    for (let shift = 0; shift < 70 && !this.done; shift += 7) {
      const byte = this.bytes[this.at++];
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value;
    }
    throw damaged('a number in its metadata has no end');
  }

  value(wire: number): number | Buffer {
    if (wire === Wire.Varint) return this.varint();
    if (wire === Wire.Bytes) return this.take(this.varint());
    if (wire === Wire.Fixed64) return this.take(8);
    if (wire === Wire.Fixed32) return this.take(4);
    throw damaged('its metadata holds a field of no known kind');
  }

  private take(length: number): Buffer {
    if (length > this.bytes.length - this.at) throw damaged('its metadata is cut short');
    return this.bytes.subarray(this.at, (this.at += length));
  }
}
