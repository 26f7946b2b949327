import { deepStrictEqual } from 'node:assert';
import { toBigInt } from '@millrace/core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { integerOfBits } from '../../core/test/arbitraries.js';
import { InputStream } from '../src/orc/read/input-stream.js';
import { IntegerDecoder } from '../src/orc/read/integer-decoder.js';
import { IntegerStream } from '../src/orc/write/integer-stream.js';
import { Packer } from '../src/orc/write/packer.js';

function encode(values, signed) {
  const stream = new IntegerStream(1, new Packer('none'), signed);
  for (const value of values) stream.push(Number(BigInt.asIntN(32, value)), Number(value >> 32n));
  return Buffer.concat(stream.close().chunks);
}

function decode(bytes, count, version, signed) {
  const words = new Int32Array(count * 2);
  new IntegerDecoder(new InputStream(bytes, {}), version, signed).read(words, 2, count);
  return Array.from({ length: count }, (_, index) => toBigInt(words, index * 2, 2));
}

describe('integer runs', () => {
  const patched = [2030, 2000, 2020, 1_000_000, ...Array.from({ length: 16 }, (_, i) => 2040 + i * 10)];

  it.each([
    ['version 1, a repeat', 1, '610007', Array(100).fill(7)],
    ['version 1, a countdown', 1, '61ff64', Array.from({ length: 100 }, (_, i) => 100 - i)],
    ['version 1, literals', 1, 'fb020306070b', [2, 3, 6, 7, 11]],
    ['a short repeat', 2, '0a2710', Array(5).fill(10_000)],
    ['direct', 2, '5e035ca1ab1edeadbeef', [23_713, 43_806, 57_005, 48_879]],
    ['a patched base', 2, '8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8', patched],
    ['deltas', 2, 'c609020222424246', [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]],
  ])("decode the specification's example: %s", (_, version, hex, values) => {
    expect(decode(Buffer.from(hex, 'hex'), values.length, version, false).map(Number)).toEqual(values);
  });

  it('come back for any mix of repeats, steps and jumps', () => {
    const step = fc.constantFrom(1, 2, 4, 9, 31, 32, 33, 64).chain(integerOfBits);
    const stretch = fc
      .tuple(integerOfBits(64), fc.array(step, { minLength: 1, maxLength: 4 }), fc.boolean(), fc.nat(700), fc.nat(6))
      .map(([value, steps, oneWay, length, shorten]) =>
        Array.from({ length: length >> shorten }, (_, i) => {
          const next = steps[i % steps.length];
          return (value = BigInt.asIntN(64, value + (oneWay && next < 0n !== steps[0] < 0n ? -next : next)));
        }),
      );
    fc.assert(
      fc.property(fc.array(stretch), fc.boolean(), (stretches, signed) => {
        const values = stretches.flat();
        deepStrictEqual(decode(encode(values, signed), values.length, 2, signed), values);
      }),
      { numRuns: 500 },
    );
  });
});
