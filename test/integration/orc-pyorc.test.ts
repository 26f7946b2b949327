import { deepStrictEqual } from 'node:assert';
import { batchOf, daysFromCivil } from '@millrace/core';
import { AcidFileWriter, bucketProperty, ROW_ID_TYPES } from '@millrace/formats';
import { describe, expect, test } from 'vitest';
import {
  allColumns,
  EVERY_TYPE,
  fieldsOf,
  isTime,
  readAcid,
  sampleRows,
  writeAcid,
} from '../../libs/formats/test/orc-files.js';
import { fuzz } from '../fuzz/harness.js';
import { acid } from '../fuzz/targets/files.js';
import { SEED } from '../support/seed.js';
import { askPyorc, BOUND_PROBES, BOUND_ROWS, cellOf, microsOf, valueOfCell, writeWithPyorc } from './orc-cases.js';

const rows = sampleRows(EVERY_TYPE, 32_000, SEED);
const valuesOf = (cells) => cells.map((cell, index) => valueOfCell(cell, EVERY_TYPE[index]));

/** pyorc names no calendar, and Hive then takes days before 1582 for Julian ones. */
function withoutJulianDays(value, index) {
  const type = EVERY_TYPE[index];
  if (type.kind === 'date') return value < daysFromCivil(1583, 1, 1) ? null : value;
  return isTime(type) && value < microsOf(1583, 1, 1) ? null : value;
}

describe('pyorc', () => {
  test.each(['none', 'snappy', 'zlib'])(
    'reads our values, and finds them by the row index, with %s',
    async (compression) => {
      const bytes = writeAcid(EVERY_TYPE, rows, { compression, writeId: 7n, bucketId: 2 });
      const { reply } = await askPyorc('read', bytes);
      deepStrictEqual(
        reply.events.map((event) => event.with(5, valuesOf(event[5]))),
        rows.map((row, rowId) => [0, 7, bucketProperty(2), rowId, 7, row]),
      );
      const starts = [30_000, 10_000, 0, 20_000];
      const found = (await askPyorc('seek', bytes, { starts, count: 1500 })).reply;
      deepStrictEqual(
        found.map(valuesOf),
        starts.flatMap((start) => rows.slice(start, start + 1500)),
      );
    },
  );

  test('reads structs, lists and maps, and finds them by the row index', async () => {
    const picked = [0, 4, 9, 10, 12];
    const struct = { kind: 'struct', fields: fieldsOf(picked.map((index) => EVERY_TYPE[index])) };
    const types = [
      struct,
      { kind: 'list', items: struct },
      { kind: 'map', items: { kind: 'list', items: EVERY_TYPE[3] } },
    ];
    const structAt = (row) => (row % 7 ? picked.map((index) => rows[row][index]) : null);
    const listAt = (row, item) =>
      row % 5 ? Array.from({ length: row % 9999 === 1 ? 2500 : row % 3 }, (_, i) => item(row + i)) : null;
    const nested = Array.from({ length: 22_000 }, (_, row) => [
      structAt(row),
      listAt(row, structAt),
      row % 4
        ? [
            ['é', listAt(row, (at) => rows[at][3])],
            [`k${row}`, []],
          ]
        : null,
    ]);
    const bytes = writeAcid(types, nested);
    const cells = cellOf(nested);
    deepStrictEqual(
      (await askPyorc('read', bytes)).reply.events.map((event) => event[5]),
      cells,
    );
    const found = (await askPyorc('seek', bytes, { starts: [20_000, 10_000], count: 50 })).reply;
    deepStrictEqual(found, [...cells.slice(20_000, 20_050), ...cells.slice(10_000, 10_050)]);
  });

  test("reads a delete delta, whose key index names each stripe's last row", async () => {
    const ids = Array.from({ length: 30_000 }, (_, i) => [BigInt(1 + (i >> 13)), bucketProperty(0), BigInt(i * i)]);
    const writer = new AcidFileWriter({ fields: fieldsOf(EVERY_TYPE), writeId: 9n, stripeBytes: 20_000 });
    writer.delete(batchOf(ROW_ID_TYPES, ids));
    const { reply } = await askPyorc('read', Buffer.concat(writer.finish()));
    deepStrictEqual(
      reply.events,
      ids.map((id) => [2, ...id.map(Number), 9, null]),
    );
    expect(reply.stripes.length).toBeGreaterThan(1);
    let last = -1;
    expect(reply.metadata).toEqual({
      'hive.acid.key.index': reply.stripes.map((count) => `${ids[(last += count)].join()};`).join(''),
      'hive.acid.stats': '0,0,30000',
      'hive.acid.version': '2',
    });
  });

  test('skips row groups by our statistics, but never the one with the value', async () => {
    const probes = BOUND_PROBES.map(({ column, value }) => [column, cellOf(value)]);
    const { reply } = await askPyorc('search', writeAcid(EVERY_TYPE, BOUND_ROWS), { probes });
    BOUND_PROBES.forEach(({ column, group }, index) => {
      expect(reply[index], probes[index].join()).toContain(group);
      // Four groups of floats have a NaN or an infinite sum, and are never skipped.
      expect(reply[index].length, probes[index].join()).toBeLessThanOrEqual(
        EVERY_TYPE[column].kind.startsWith('float') ? 5 : 2,
      );
    });
  });
});

describe('our reader', () => {
  test.each([
    { compression: 'NONE' },
    { compression: 'ZLIB', compression_strategy: 1, dict_key_size_threshold: 1 },
    { compression: 'ZSTD' },
    { compression: 'SNAPPY', stripe_size: 100_000 },
    { compression: 'LZ4', compression_block_size: 1024, memory_block_size: 1024 },
  ])("reads pyorc's values with $compression", async (options) => {
    const some = rows.slice(0, 12_000).map((row) => row.map(withoutJulianDays));
    const bytes = await writeWithPyorc(EVERY_TYPE, some, options);
    deepStrictEqual((await readAcid(bytes, allColumns(EVERY_TYPE))).rows, some);
  });

  test.each(['LZ4', 'ZSTD'])('reads or refuses damaged %s blocks', { timeout: 0 }, async (compression) => {
    const bytes = await writeWithPyorc(EVERY_TYPE, rows.slice(0, 300), { compression });
    expect((await fuzz({ ...acid(() => [bytes]), cases: 200 })).refused).toBeGreaterThan(30);
  });

  test('reads patched runs, with bases of both signs and patches far apart', async () => {
    const types = [{ kind: 'int64' }];
    const values = Array.from({ length: 20_480 }, (_, i) => {
      const run = i >> 9;
      const outlier = i % (run % 3 ? 40 : 500) === 7 ? 2n ** BigInt(20 + run) : 0n;
      return [(run % 2 ? -1n : 1n) * 2n ** BigInt(run) + BigInt((i * i) % (run * 37 + 11)) + outlier];
    });
    const bytes = await writeWithPyorc(types, values, { compression_strategy: 1 });
    deepStrictEqual((await readAcid(bytes, allColumns(types))).rows, values);
  });
});
