import { type Column, type ColumnType, wordsPerValue } from '@millrace/core';
import { int32LE, uintBE, uintLE } from './byte-cursor.js';
import type { Decoder } from './decoder.js';

/** Stores an integer of 64 bits whose further words, if the column has any, are zero. */
function setWords(column: Column, row: number, low: number, high: number): void {
  const { words, width } = column;
  const first = row * width;
  words[first] = low;
  if (width > 1) words[first + 1] = high;
  if (width > 2) words[first + 2] = words[first + 3] = 0;
  column.valid[row] = 1;
}

/** A little-endian integer of `size` bytes, or the bits of a float. */
export function integer(size: number, unsigned: boolean, type: ColumnType): Decoder {
  if (size === 8) {
    return (bytes, at, _end, column, row) => {
      setWords(column, row, int32LE(bytes, at), int32LE(bytes, at + 4));
      return at + 8;
    };
  }
  const spare = unsigned ? 0 : 32 - 8 * size;
  const width = wordsPerValue(type);
  return (bytes, at, _end, column, row) => {
    const bits = size === 4 ? int32LE(bytes, at) : uintLE(bytes, at, size);
    column.words[row * width] = (bits << spare) >> spare;
    if (width > 1) column.words[row * width + 1] = 0;
    column.valid[row] = 1;
    return at + size;
  };
}

function setBits(bytes: Buffer, at: number, size: number, column: Column, row: number): number {
  const high = Math.max(size - 4, 0);
  setWords(column, row, uintBE(bytes, at + high, size - high), uintBE(bytes, at, high));
  return at + size;
}

export function binlogBit(bits: number): Decoder {
  return (bytes, at, _end, column, row) => setBits(bytes, at, (bits + 7) >> 3, column, row);
}

export const resultBit: Decoder = (bytes, at, _end, column, row) => setBits(bytes, at + 1, bytes[at], column, row);

export const binlogYear: Decoder = (bytes, at, _end, column, row) => {
  setWords(column, row, bytes[at] === 0 ? 0 : 1900 + bytes[at], 0);
  return at + 1;
};
