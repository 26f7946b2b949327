/**
 * Version 2 of ORC's integer runs. It writes repeats, even steps, packed deltas and packed values. Like Hive's writer
 * it packs only to widths of 1, 2, 4 and whole bytes, which readers unpack fastest and codecs shrink best.
 */
import { MAX_VARINT_BYTES, putVarint32, withRoom } from '@millrace/core';
import { BIT_WIDTHS, MAX_RUN_VALUES, MIN_REPEAT, Run } from '../format.js';
import { RunStream } from './output-stream.js';
import type { Packer } from './packer.js';

const MAX_SHORT_REPEAT = 10;
/** About what it costs to break off packed values, start a run and go on. */
const RUN_OVERHEAD_BITS = 48;
const MAX_HEADER_BYTES = 2 + 2 * MAX_VARINT_BYTES;
/** Stands for a step that does not fit 32 bits. */
const FAR = -(2 ** 31);

/** The pending values as they are stored: zigzag if signed. */
const lows = new Int32Array(MAX_RUN_VALUES);
const highs = new Int32Array(MAX_RUN_VALUES);
/** From each pending value to the next. */
const steps = new Int32Array(MAX_RUN_VALUES);

export class IntegerStream extends RunStream {
  /** Two words for each value. */
  private pending = new Int32Array(16);
  private used = 0;

  constructor(
    kind: number,
    packer: Packer,
    private readonly signed: boolean,
  ) {
    super(kind, packer);
  }

  push(low: number, high: number): void {
    if (this.used === this.pending.length) this.makeRoom();
    this.pending[this.used] = low;
    this.pending[this.used + 1] = high;
    this.used += 2;
  }

  /** The given rows of a column whose values have one or two words. */
  pushRows(words: Int32Array, width: number, rows: Int32Array, count: number): void {
    for (let i = 0; i < count;) {
      if (this.used === this.pending.length) this.makeRoom();
      const { pending } = this;
      let { used } = this;
      for (const end = Math.min(count, i + ((pending.length - used) >> 1)); i < end; i++) {
        const at = rows[i] * width;
        pending[used++] = words[at];
        pending[used++] = width === 2 ? words[at + 1] : words[at] >> 31;
      }
      this.used = used;
    }
  }

  private makeRoom(): void {
    if (this.used === MAX_RUN_VALUES * 2) this.encodePending();
    else this.pending = withRoom(this.pending, this.used * 2);
  }

  protected encodePending(): void {
    const count = this.used >> 1;
    if (count === 0) return;
    const fullWidth = stage(this.pending, count, this.signed);
    const width = Math.min(fullWidth, stepWidth(0, count));
    const shortestRun = Math.max(MIN_REPEAT, Math.ceil((RUN_OVERHEAD_BITS + fullWidth) / width));
    let unevenFrom = 0;
    for (let start = 0; start < count - 1;) {
      const step = steps[start];
      let last = start + 1;
      while (last < count - 1 && steps[last] === step) last++;
      if (step !== FAR && last + 1 - start >= shortestRun) {
        this.putUneven(unevenFrom, start);
        unevenFrom = ++last;
        this.putEven(start, unevenFrom, step);
      }
      start = last;
    }
    this.putUneven(unevenFrom, count);
    this.used = 0;
    this.drain();
  }

  private putEven(start: number, end: number, step: number): void {
    const { buffer } = this;
    const count = end - start;
    if (step !== 0 || count > MAX_SHORT_REPEAT) return this.putDeltaHeader(start, count, 0, step);
    const size = (valueWidth(start, start + 1) + 7) >> 3;
    buffer.putByte((Run.ShortRepeat << 6) | ((size - 1) << 3) | (count - MIN_REPEAT));
    this.pack(lows, start, start + 1, size * 8);
  }

  private putUneven(start: number, end: number): void {
    if (start === end) return;
    const width = valueWidth(start, end);
    // The first step gives the direction of the others, so it may not be 0.
    let first = start;
    while (first < end - 1 && steps[first] === 0) first++;
    const deltaWidth = stepWidth(first, end);
    if ((width - deltaWidth) * (end - first - 2) <= RUN_OVERHEAD_BITS || deltaWidth >= width) {
      return this.putDirect(start, end, width);
    }
    if (first - start >= MIN_REPEAT) this.putEven(start, first, 0);
    else if (first > start) this.putDirect(start, first, width);
    this.putDeltaHeader(first, end - first, BIT_WIDTHS.indexOf(deltaWidth), steps[first]);
    for (let i = first + 1; i < end - 1; i++) steps[i] = Math.abs(steps[i]);
    this.pack(steps, first + 1, end - 1, deltaWidth);
  }

  private putDirect(start: number, end: number, width: number): void {
    this.putHeader(Run.Direct, BIT_WIDTHS.indexOf(width), end - start);
    this.pack(lows, start, end, width);
  }

  private putHeader(run: number, widthCode: number, count: number): void {
    this.buffer.putByte((run << 6) | (widthCode << 1) | ((count - 1) >> 8));
    this.buffer.putByte((count - 1) & 0xff);
  }

  private putDeltaHeader(start: number, count: number, widthCode: number, step: number): void {
    this.putHeader(Run.Delta, widthCode, count);
    const bytes = this.buffer.reserve(MAX_HEADER_BYTES);
    let at = this.buffer.length;
    let low = lows[start];
    for (let high = highs[start]; ((low & ~0x7f) | high) !== 0; high >>>= 7) {
      bytes[at++] = low | 0x80;
      low = (low >>> 7) | (high << 25);
    }
    bytes[at] = low;
    this.buffer.length = putVarint32(bytes, at + 1, step);
  }

  /** Big-endian. Past 32 bits the rest comes from `highs`. */
  private pack(values: Int32Array, start: number, end: number, width: number): void {
    const bytes = this.buffer.reserve((((end - start) * width) >> 3) + 1);
    let at = this.buffer.length;
    if (width < 8) {
      for (let i = start; i < end;) {
        let byte = 0;
        for (let shift = 8 - width; shift >= 0 && i < end; shift -= width) byte |= values[i++] << shift;
        bytes[at++] = byte;
      }
    } else {
      const topShift = Math.min(width, 32) - 8;
      for (let i = start; i < end; i++) {
        for (let shift = width - 40; shift >= 0; shift -= 8) bytes[at++] = highs[i] >> shift;
        for (let shift = topShift; shift >= 0; shift -= 8) bytes[at++] = values[i] >> shift;
      }
    }
    this.buffer.length = at;
  }
}

/** Fills `lows`, `highs` and `steps`, and returns the width that holds every value. */
function stage(words: Int32Array, count: number, signed: boolean): number {
  let previousLow = words[0];
  let previousHigh = words[1];
  let allLows = 0;
  let allHighs = 0;
  for (let i = 0; i < count; i++) {
    const low = words[i * 2];
    const high = words[i * 2 + 1];
    allLows |= lows[i] = signed ? (low << 1) ^ (high >> 31) : low;
    allHighs |= highs[i] = signed ? ((high << 1) | (low >>> 31)) ^ (high >> 31) : high;
    if (i > 0) {
      const step = (low - previousLow) | 0;
      const borrow = ((~low & previousLow) | (~(low ^ previousLow) & step)) >>> 31;
      steps[i - 1] = high - previousHigh - borrow === step >> 31 ? step : FAR;
    }
    previousLow = low;
    previousHigh = high;
  }
  return widthFor(allLows, allHighs);
}

function valueWidth(start: number, end: number): number {
  let low = 0;
  let high = 0;
  for (let i = start; i < end; i++) {
    low |= lows[i];
    high |= highs[i];
  }
  return widthFor(low, high);
}

/** The width of the steps between these values; 64 unless all are near and go one way. */
function stepWidth(start: number, end: number): number {
  let rises = 0;
  let falls = 0;
  for (let i = start; i < end - 1; i++) {
    const step = steps[i];
    if (step >= 0) rises |= step;
    else falls |= -step;
    if (step === FAR || (rises !== 0 && falls !== 0)) return 64;
  }
  // The code of width 1 means even steps.
  return widthFor(rises | falls | 2, 0);
}

function widthFor(low: number, high: number): number {
  const bits = high === 0 ? 32 - Math.clz32(low | 1) : 64 - Math.clz32(high);
  if (bits <= 2) return bits;
  return bits <= 4 ? 4 : (bits + 7) & ~7;
}
