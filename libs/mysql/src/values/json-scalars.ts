import type { ByteWriter } from '@millrace/core';
import { damaged, uintLE, within } from './byte-cursor.js';
import { DecimalLayout } from './decimals.js';
import { putAscii } from './decoder.js';
import { parts } from './times.js';
import { WireType } from './wire-types.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** MySQL escapes just what JavaScript does. */
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  JSON.stringify(String.fromCharCode(code)).slice(1, -1),
);

export function printString(bytes: Buffer, start: number, end: number, out: ByteWriter): void {
  let target = out.reserve(end - start + 2);
  let length = out.length;
  target[length++] = QUOTE;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH) target[length++] = byte;
    else {
      out.length = length;
      putAscii(out, ESCAPES[byte]);
      target = out.reserve(end - at);
      length = out.length;
    }
  }
  target[length] = QUOTE;
  out.length = length + 1;
}

/** The shortest digits that read back the same, laid out as MySQL's `my_gcvt` does. */
export function printDouble(value: number, out: ByteWriter): void {
  const size = Math.abs(value);
  if (!Number.isFinite(size)) throw damaged('a JSON number is not finite');
  if (value < 0 || Object.is(value, -0)) out.putByte(0x2d);
  if (size !== 0 && (size < 1e-15 || (size >= 1e15 && Number.isInteger(size)))) {
    putAscii(out, size.toExponential().replace('+', ''));
  } else if (size !== 0 && size < 1e-6) {
    const [digits, exponent] = size.toExponential().split('e-');
    putAscii(out, `0.${'0'.repeat(Number(exponent) - 1)}${digits.replace('.', '')}`);
  } else {
    putAscii(out, String(size));
    if (Number.isInteger(size)) putAscii(out, '.0');
  }
}

const TEMPORAL_TYPES: readonly number[] = [WireType.Date, WireType.Time, WireType.DateTime, WireType.Timestamp];

/** A value of a MySQL type that JSON lacks. */
export function printOpaque(type: number, bytes: Buffer, start: number, end: number, out: ByteWriter): void {
  if (type === WireType.VarString) return printString(bytes, start, end, out);
  if (type === WireType.Decimal) {
    within(start, 2, end);
    const layout = new DecimalLayout(bytes[start], bytes[start + 1]);
    within(start + 2, layout.size, end);
    return layout.print(bytes, start + 2, out);
  }
  out.putByte(QUOTE);
  if (TEMPORAL_TYPES.includes(type)) printTemporal(type, bytes, within(start, 8, end) - 8, out);
  else putAscii(out, `base64:type${type}:${bytes.toString('base64', start, end).replace(/.{76}(?=.)/g, '$&\\n')}`);
  out.putByte(QUOTE);
}

/** Eight bytes, signed: the packed date or clock above 24 bits of microseconds. */
function printTemporal(type: number, bytes: Buffer, at: number, out: ByteWriter): void {
  const micros = uintLE(bytes, at, 3);
  const packed = bytes.readIntLE(at + 3, 5);
  if (type === WireType.Time) {
    const borrows = packed < 0 && micros > 0;
    parts.negative = packed < 0;
    parts.setClock(Math.abs(packed) - Number(borrows), borrows ? 0x100_0000 - micros : micros).printTime(out, 6);
  } else if (type === WireType.Date) parts.setDateTime(packed, 0).printDate(out);
  else parts.setDateTime(packed, micros).printDateTime(out, 6);
}
