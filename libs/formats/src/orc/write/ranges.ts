/** The least and the greatest value of a row group. */
import { type Column, toBigInt, viewOf } from '@millrace/core';
import { MAX_BOUND_BYTES, type ValueSummary } from './statistics.js';

/** Flipping it makes signed comparison order unsigned words. */
const SIGN_BIT = 1 << 31;

export class IntegerRange {
  private min: bigint | undefined;
  private max: bigint | undefined;

  add({ words, width }: Column, rows: Int32Array, count: number): void {
    let least = rows[0] * width;
    let greatest = least;
    // The top two words are kept at hand, since they decide nearly every comparison.
    const [top, next] = [width - 1, Math.max(width - 2, 0)];
    let leastTop = words[least + top];
    let leastNext = words[least + next] ^ SIGN_BIT;
    let greatestTop = leastTop;
    let greatestNext = leastNext;
    for (let i = 1; i < count; i++) {
      const at = rows[i] * width;
      const high = words[at + top];
      const low = words[at + next] ^ SIGN_BIT;
      if (
        high === greatestTop
          ? low === greatestNext
            ? isLess(words, greatest, at, next)
            : low > greatestNext
          : high > greatestTop
      ) {
        greatest = at;
        greatestTop = high;
        greatestNext = low;
      } else if (
        high === leastTop ? (low === leastNext ? isLess(words, at, least, next) : low < leastNext) : high < leastTop
      ) {
        least = at;
        leastTop = high;
        leastNext = low;
      }
    }
    const [min, max] = [toBigInt(words, least, width), toBigInt(words, greatest, width)];
    if (this.min === undefined || min < this.min) this.min = min;
    if (this.max === undefined || max > this.max) this.max = max;
  }

  take(): ValueSummary {
    const { min, max } = this;
    this.min = this.max = undefined;
    return { min, max };
  }
}

/** Compares the lowest `count` words. */
function isLess(words: Int32Array, a: number, b: number, count: number): boolean {
  for (let i = count - 1; i >= 0; i--) {
    if (words[a + i] !== words[b + i]) return (words[a + i] ^ SIGN_BIT) < (words[b + i] ^ SIGN_BIT);
  }
  return false;
}

/** It keeps one byte more of a value than a bound may have, which shows that the value goes on. */
export class TextRange {
  private min: Buffer | undefined;
  private max: Buffer | undefined;

  /** Value `n` is `bytes[ends[n], ends[n + 1])`. */
  add(bytes: Buffer, ends: Int32Array, values: Int32Array, count: number): void {
    if (count === 0) return;
    let least = values[0];
    let greatest = least;
    const view = viewOf(bytes);
    let [leastHead, greatestHead] = [headOf(view, ends, least), headOf(view, ends, greatest)];
    for (let i = 1; i < count; i++) {
      const value = values[i];
      const head = headOf(view, ends, value);
      if (head >= greatestHead && compareText(bytes, ends, value, greatest) > 0) {
        greatest = value;
        greatestHead = head;
      } else if (head <= leastHead && compareText(bytes, ends, value, least) < 0) {
        least = value;
        leastHead = head;
      }
    }
    const [min, max] = [least, greatest].map((value) =>
      bytes.subarray(ends[value], Math.min(ends[value + 1], ends[value] + MAX_BOUND_BYTES + 1)),
    );
    if (!this.min || min.compare(this.min) < 0) this.min = Buffer.from(min);
    if (!this.max || max.compare(this.max) > 0) this.max = Buffer.from(max);
  }

  take(): ValueSummary {
    const { min, max } = this;
    this.min = this.max = undefined;
    return { min, max };
  }
}

/** The first bytes as a number. A value with a smaller one comes earlier. */
function headOf(view: DataView, ends: Int32Array, value: number): number {
  const start = ends[value];
  return ends[value + 1] - start >= 4 ? view.getInt32(start) ^ SIGN_BIT : shortHeadOf(view, start, ends[value + 1]);
}

function shortHeadOf(view: DataView, start: number, end: number): number {
  let head = SIGN_BIT;
  for (let shift = 24; start < end; shift -= 8) head ^= view.getUint8(start++) << shift;
  return head;
}

export function compareText(bytes: Uint8Array, ends: Int32Array, a: number, b: number): number {
  const startA = ends[a];
  const startB = ends[b];
  const lengthA = ends[a + 1] - startA;
  const lengthB = ends[b + 1] - startB;
  const shared = Math.min(lengthA, lengthB);
  for (let i = 0; i < shared; i++) {
    const order = bytes[startA + i] - bytes[startB + i];
    if (order !== 0) return order;
  }
  return lengthA - lengthB;
}
