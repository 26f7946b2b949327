import { batchOf } from '@millrace/core';
import { describe, expect, it } from 'vitest';
import { SEED } from '../../../test/support/seed.js';
import { OrcWriter } from '../src/index.js';
import { EVERY_TYPE, fieldsOf, fileOf, readAcid, sampleRows, writeAcid } from './orc-files.js';

const rows = sampleRows(EVERY_TYPE, 1500, SEED)
  .filter((_, row) => row % 10 === 0)
  .map((row, index) => row.with(10, `kind ${index % 5}`));
const refusal = (code) => expect.objectContaining({ name: 'MillraceError', code });

describe.each(['none', 'snappy', 'zlib'])('a damaged file with %s', (compression) => {
  const original = writeAcid(EVERY_TYPE, rows, { compression });

  it('is refused if it was cut short', async () => {
    for (let size = 1; size < original.length; size += 37) {
      const cut = original.subarray(0, size);
      await expect(readAcid(cut, [])).rejects.toEqual(refusal('corrupt-data'));
      await expect(readAcid({ ...fileOf(cut), size: original.length }, [])).rejects.toEqual(refusal('corrupt-data'));
    }
  });
});

it('a plain ORC file is refused for its lack of row ids', async () => {
  const writer = new OrcWriter({ fields: fieldsOf(EVERY_TYPE) });
  writer.write(batchOf(EVERY_TYPE, rows).columns, rows.length);
  await expect(readAcid(Buffer.concat(writer.finish()), [])).rejects.toEqual(refusal('unsupported'));
});
