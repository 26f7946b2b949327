/** Inputs that once hung a parser, filled memory or threw a stray error, and that take the fuzzer's builders to make. */
import { deflateRawSync } from 'node:zlib';
import { layoutOfRecords } from '@millrace/contracts';
import { openDataFile } from '@millrace/formats';
import { describe, expect, test } from 'vitest';
import { recordSchema } from '../../libs/formats/test/avro-events.js';
import { readFile, writeFile } from '../../libs/formats/test/data-files.js';
import { fileOf } from '../../libs/formats/test/orc-files.js';
import { logFormat } from '../../libs/logfiles/src/checkpoint.js';
import { captureFormat } from '../../libs/mysql/src/capture/checkpoint.js';
import { linesOf } from '../support/fixtures.js';
import { varint, zigzag } from './mutator.js';
import { joinAvro } from './parts/avro.js';
import { hex } from './parts/binlog.js';
import { protobuf } from './parts/orc.js';
import { joinParquet, parquetWith, splitParquet } from './parts/parquet.js';
import { results } from './targets/mysql.js';

const refusal = (code: string, words: string) => ({ code, message: expect.stringContaining(words) });

describe('a Parquet file', () => {
  function withPage(kind, codec, change) {
    const parts = splitParquet(writeFile({ format: 'parquet', codec }, [{ kind }], [[kind === 'boolean' || 1]]));
    return joinParquet({
      ...parts,
      chunks: [parts.chunks[0].map(({ header, body }) => ({ header: change(header), body }))],
    });
  }

  test('whose footer lists millions of empty structs', async () => {
    const footer = Buffer.concat([hex('29fc'), varint(3e6), Buffer.alloc(3e6 + 1)]);
    await expect(readFile(parquetWith([], footer))).rejects.toMatchObject(
      refusal('corrupt-data', 'more than 100000 items'),
    );
  });

  test('whose page claims billions of booleans', async () => {
    const file = withPage('boolean', 'none', (header) => ({ ...header, 5: { ...header[5], 1: 2n ** 31n } }));
    await expect(readFile(file)).rejects.toMatchObject(refusal('corrupt-data', 'claims more than'));
  });

  test('whose zstd page is smaller than its levels', async () => {
    const file = withPage('int32', 'zstd', (header) => ({
      1: 3n,
      2: 0n,
      3: header[3],
      8: { 1: 1n, 4: 0n, 5: 2n, 6: 0n },
    }));
    await expect(readFile(file)).rejects.toMatchObject(refusal('corrupt-data', 'smaller than its levels'));
  });
});

test.each([
  [7e6, 'corrupt-data', 'more than 800000 fields'],
  [200_000, 'corrupt-data', 'more than 100000 items'],
  [30_000, 'unsupported', 'more than 20000 columns'],
])('an ORC file whose small footer inflates to %i types', async (types, code, words) => {
  const packed = deflateRawSync(Buffer.alloc(types, hex('2200')), { level: 1 });
  const chunk = Buffer.concat([Buffer.from(Uint32Array.of(packed.length * 2).buffer, 0, 3), packed]);
  const postscript = protobuf({ 1: chunk.length * 2, 2: 1, 3: 2 ** 23, 8000: Buffer.from('ORC') });
  const file = Buffer.concat([Buffer.from('ORC\0'), chunk, chunk, postscript, Buffer.of(postscript.length)]);
  await expect(readFile(file)).rejects.toMatchObject(refusal(code, words));
});

describe('Avro', () => {
  const schema = JSON.parse(recordSchema({ nulls: { type: 'array', items: 'null' }, filler: 'bytes' }));
  const row = (nulls: number, filler: number) =>
    Buffer.concat([zigzag(nulls), zigzag(0), zigzag(filler), Buffer.alloc(filler)]);

  test("rows that each claim a whole block's worth of empty items come in small batches", async () => {
    const block = Buffer.concat([...Array(5000).fill(row(1e6, 0)), row(1, 100_000)]);
    const file = await openDataFile(fileOf(joinAvro({ schema, count: 5001, block }, 'deflate')));
    expect((await file.batches().next()).value.length).toBe(5);
  });

  test('a row of too many empty items is refused, however long its block', async () => {
    const file = joinAvro({ schema, count: 1, block: row(2 ** 25, 2 ** 22) }, 'snappy');
    await expect(readFile(file)).rejects.toMatchObject({ code: 'corrupt-data' });
  });

  test('a symbol that would make each byte a megabyte is refused', () => {
    const text = recordSchema({ kind: { type: 'enum', name: 'Kind', symbols: ['x'.repeat(2 ** 20)] } });
    expect(() => layoutOfRecords(text)).toThrow('a symbol has more than 1024 characters');
  });
});

test.each([
  ['a BIT of 2^64 bytes', hex('00dc03feffffffffffffffff'), 'differ in length'],
  ['a row that is cut short', hex('00fc01'), 'differ in length'],
  ['a packet that is no row, and would end it early', hex('07'), 'other than rows'],
])('a MySQL result with %s', async (_, packet, words) => {
  const [packets] = results.seeds();
  await expect(results.read(packets.with(-2, packet))).rejects.toMatchObject(refusal('corrupt-data', words));
});

test.each([
  [captureFormat, linesOf('capture')[2], '"dataType":"enum"', '"dataType":"constructor"'],
  [captureFormat, linesOf('capture')[2], '"primaryKey":[0]', '"primaryKey":[4]'],
  [captureFormat, linesOf('capture')[0], '"position":9157', '"position":0.5'],
  [logFormat, linesOf('log')[0], '"scale":2', '"scale":200'],
  [logFormat, linesOf('log')[1], '"width":3', '"width":2147483647'],
  [logFormat, linesOf('log')[1], '"delimiter":";"', '"delimiter":""'],
  [logFormat, linesOf('log')[1], '["id","price","note"]', '[]'],
])('checkpoint %# is refused as damaged', (format, line, sound, damaged) => {
  expect(() => format.decode(line.replace(sound, damaged))).toThrow('is damaged');
});
