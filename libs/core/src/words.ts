/** Exact arithmetic on signed integers held as little-endian 32-bit words. */

const WORD = 2 ** 32;

/** Stores `a * b + c` in two words. The three are safe integers, `b` fits 31 bits, and the result fits 64. */
export function setProduct(words: Int32Array, at: number, a: number, b: number, c: number): void {
  const low = (Math.imul(a, b) + (c | 0)) | 0;
  words[at] = low;
  // The floating sum is off by far less than one unit of the high word, so rounding recovers it.
  words[at + 1] = Math.round((a * b + c - (low >>> 0)) / WORD);
}

export function setSafeInteger(words: Int32Array, at: number, value: number): void {
  words[at] = value;
  words[at + 1] = Math.floor(value / WORD);
}

/** The two words as a number: exact up to 2^53, rounded beyond. */
export function toNumber(words: Int32Array, at: number): number {
  return words[at + 1] * WORD + (words[at] >>> 0);
}

/** The two words divided by `divisor` (from 10^4 to 10^9), rounded down. */
export function floorQuotient(words: Int32Array, at: number, divisor: number): number {
  const estimate = Math.floor(toNumber(words, at) / divisor);
  return estimate + Math.floor(remainderAfter(words, at, estimate, divisor) / divisor);
}

/** What is left of the two words once `quotient * divisor` is taken away. It must fit 32 bits. */
export function remainderAfter(words: Int32Array, at: number, quotient: number, divisor: number): number {
  return (words[at] - Math.imul(quotient, divisor)) | 0;
}

/** Replaces the integer by `integer * factor + addend`. Both are from 0 to 10^9. */
export function multiplyAdd(words: Int32Array, at: number, width: number, factor: number, addend: number): void {
  let carry = addend;
  for (let i = at; i < at + width; i++) {
    const low = (Math.imul(words[i], factor) + carry) | 0;
    carry = (((words[i] >>> 0) * factor + carry - (low >>> 0)) / WORD + 0.5) | 0;
    words[i] = low;
  }
}

/** Divides an integer that is not negative by `divisor` (up to 10^6), and returns the remainder. */
export function divide(words: Int32Array, at: number, width: number, divisor: number): number {
  let remainder = 0;
  for (let i = at + width - 1; i >= at; i--) {
    const part = remainder * WORD + (words[i] >>> 0);
    const quotient = Math.floor(part / divisor);
    words[i] = quotient;
    remainder = part - quotient * divisor;
  }
  return remainder;
}

export function negate(words: Int32Array, at: number, width: number): void {
  let carry = 1;
  for (let i = at; i < at + width; i++) {
    words[i] = ~words[i] + carry;
    if (words[i] !== 0) carry = 0;
  }
}

/** Copies an integer into at least as many words, keeping its sign. */
export function extend(
  source: Int32Array,
  from: number,
  sourceWidth: number,
  target: Int32Array,
  to: number,
  targetWidth: number,
): void {
  const sign = source[from + sourceWidth - 1] >> 31;
  for (let i = 0; i < targetWidth; i++) target[to + i] = i < sourceWidth ? source[from + i] : sign;
}

export function toBigInt(words: Int32Array, at: number, width: number): bigint {
  let value = BigInt(words[at + width - 1]);
  for (let i = at + width - 2; i >= at; i--) value = (value << 32n) | BigInt(words[i] >>> 0);
  return value;
}

export function setBigInt(words: Int32Array, at: number, width: number, value: bigint): void {
  for (let i = 0; i < width; i++) words[at + i] = Number(BigInt.asIntN(32, value >> BigInt(32 * i)));
}
