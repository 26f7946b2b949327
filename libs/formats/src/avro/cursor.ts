import { MillraceError, viewOf } from '@millrace/core';
import { MAX_BATCH_ITEMS } from '../files/limits.js';

const NO_BYTES = Buffer.alloc(0);

/** Items of no bytes could be claimed by the billion, so a record may fill only so many columns of nested rows. */
const ROOM_PER_BYTE = 16;
const SPARE_ROOM = 1024;

export function damaged(cause: string): MillraceError {
  const remedy = 'Have the producer write records in the schema that they name.';
  return new MillraceError('bad-record', `The record does not fit its Avro schema: ${cause}.`, remedy);
}

/**
 * Reads Avro's primitives from `bytes[at, end)`. A varint may run a few bytes past `end`, which does no harm: each
 * length is checked, and `finish` refuses the record.
 */
export class Cursor {
  bytes: Buffer = NO_BYTES;
  view = viewOf(NO_BYTES);
  at = 0;
  end = 0;
  /** The columns of nested rows that were filled since `open`. */
  spent = 0;
  private start = 0;

  open(bytes: Buffer, start: number, end: number): this {
    if (bytes !== this.bytes) this.view = viewOf((this.bytes = bytes));
    this.at = this.start = start;
    this.end = end;
    this.spent = 0;
    return this;
  }

  /** Lets go of the buffer, which may be a whole fetch. */
  close(): void {
    this.open(NO_BYTES, 0, 0);
  }

  int(): number {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at++];
    let zigzag = byte & 0x7f;
    for (let shift = 7; byte > 0x7f; shift += 7) {
      byte = bytes[at++];
      if (shift === 28 && byte > 0x0f) throw damaged('an int has more than 32 bits');
      zigzag |= (byte & 0x7f) << shift;
    }
    this.at = at;
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** Into `words[first]` and the next. */
  long(words: Int32Array, first: number): void {
    const { bytes } = this;
    let { at } = this;
    let byte = bytes[at++];
    let low = byte & 0x7f;
    let high = 0;
    for (let shift = 7; byte > 0x7f; shift += 7) {
      byte = bytes[at++];
      const bits = byte & 0x7f;
      if (shift <= 28) low |= bits << shift;
      if (shift === 28) high = bits >> 4;
      else if (shift > 28) high |= bits << (shift - 32);
      if (shift === 63 && byte > 1) throw damaged('a long has more than 64 bits');
    }
    this.at = at;
    const sign = -(low & 1);
    words[first] = ((low >>> 1) | (high << 31)) ^ sign;
    words[first + 1] = (high >>> 1) ^ sign;
  }

  /** Passes `count` bytes, and returns where they start. */
  pass(count: number): number {
    const start = this.at;
    if (count < 0 || count > this.end - start) throw damaged('a value runs past its end');
    this.at = start + count;
    return start;
  }

  /** The choice among a union's branches or an enum's symbols. */
  choose<T>(choices: readonly T[]): T {
    const index = this.int();
    if (index < 0 || index >= choices.length) throw damaged('it names an unknown union branch or enum symbol');
    return choices[index];
  }

  /** How many items the next block of an array or map has; 0 after the last. */
  block(): number {
    const count = this.int();
    // A negative count is followed by the block's size.
    if (count < 0) this.int();
    this.pass(0);
    return Math.abs(count);
  }

  spend(columns: number): void {
    const spent = (this.spent += columns);
    if (spent > MAX_BATCH_ITEMS) throw damaged(`it has more than ${MAX_BATCH_ITEMS} nested values`);
    if (spent > SPARE_ROOM + (this.end - this.start) * ROOM_PER_BYTE)
      throw damaged('it claims far more items than it has bytes');
  }

  finish(): void {
    this.pass(0);
    if (this.at < this.end) throw damaged(`${this.end - this.at} bytes follow its end`);
  }
}
