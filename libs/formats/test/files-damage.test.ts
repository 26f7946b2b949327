import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SEED } from '../../../test/support/seed.js';
import { NESTED_TYPES, nestedRowOf, readFile, writeFile } from './data-files.js';
import { EVERY_TYPE } from './orc-files.js';

const types = [...EVERY_TYPE, ...NESTED_TYPES];
const rows = fc.sample(nestedRowOf(types), { numRuns: 40, seed: SEED });

describe.each(['parquet', 'orc', 'avro'])('a damaged %s file', (format) => {
  it('is refused if it was cut short', async () => {
    const whole = writeFile({ format, codec: 'gzip' }, types, rows);
    for (let size = 100; size < whole.length; size += 97) {
      await expect(readFile(whole.subarray(0, size))).rejects.toMatchObject({ code: 'corrupt-data' });
    }
  });
});

it.each(['parquet', 'avro'])('a checksum finds a changed value in %s', async (format) => {
  const bytes = writeFile({ format }, [{ kind: 'string' }], [['the one value']]);
  bytes[bytes.indexOf('the one value')] ^= 1;
  await expect(readFile(bytes)).rejects.toThrow('fails its checksum');
});
