import { batchOf } from '@millrace/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AcidFileWriter } from '../src/index.js';
import { IntegerRange } from '../src/orc/write/ranges.js';

const fields = [
  { name: 'id', type: { kind: 'int64' } },
  { name: 'text', type: { kind: 'string' } },
];

async function fileOf(options, waits) {
  const writer = new AcidFileWriter({ fields, writeId: 1n, ...options });
  for (let first = 0; first < 45_000; first += 9000) {
    const rows = Array.from({ length: 9000 }, (_, i) => [first + i, `${(first + i) * 7919} `.repeat(i % 40)]);
    writer.insert(batchOf([fields[0].type, fields[1].type], rows));
    if (waits) await writer.catchUp(2);
  }
  if (waits) await writer.catchUp();
  return Buffer.concat(writer.finish());
}

test('a file has the same bytes whichever core compresses it, and whether or not that is waited for', async () => {
  const alone = await fileOf({}, false);
  expect((await fileOf({ usesOtherCores: true }, true)).equals(alone)).toBe(true);
  expect((await fileOf({ usesOtherCores: true }, false)).equals(alone)).toBe(true);
});

test.each([
  [{ kind: 'int32' }, 1],
  [{ kind: 'int64' }, 2],
  [{ kind: 'decimal', precision: 38, scale: 0 }, 4],
])('the range of %o is that of its values, also where their high words are equal', (type, width) => {
  const word = fc.constantFrom(0n, 1n, 0x7fff_ffffn, 0x8000_0000n, 0xffff_ffffn);
  const value = fc.array(word, { minLength: width, maxLength: width }).map((words) =>
    BigInt.asIntN(
      32 * width,
      words.reduce((sum, it) => (sum << 32n) | it),
    ),
  );
  fc.assert(
    fc.property(fc.array(value, { minLength: 1, maxLength: 30 }), (values) => {
      const range = new IntegerRange();
      const rows = values.map((it) => [width === 1 ? Number(it) : it]);
      range.add(batchOf([type], rows).columns[0], Int32Array.from(values.keys()), values.length);
      const sorted = values.toSorted((a, b) => Number(a - b));
      expect(range.take()).toEqual({ min: sorted[0], max: sorted.at(-1) });
    }),
  );
});
