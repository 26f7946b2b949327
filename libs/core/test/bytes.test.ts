import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyViewed, viewOf } from '../src/index.js';

/** Mostly the bytes that make a double a NaN, quiet or signalling. */
const byte = fc.oneof(fc.constantFrom(0, 1, 0x7f, 0xf0, 0xf7, 0xf8, 0xff), fc.nat(255));

test('copyViewed copies exactly the bytes asked for, whatever doubles they spell', () => {
  fc.assert(
    fc.property(fc.array(byte, { maxLength: 500, size: 'max' }), fc.nat(9), fc.nat(9), (bytes, start, at) => {
      const source = Uint8Array.from([...Array(start).fill(9), ...bytes, 9]);
      const target = new Uint8Array(at + bytes.length + 8).fill(7);
      expect(copyViewed(viewOf(source), start, start + bytes.length, viewOf(target), at)).toBe(at + bytes.length);
      expect([...target]).toEqual([...Array(at).fill(7), ...bytes, ...Array(8).fill(7)]);
    }),
    { numRuns: 1000 },
  );
});
