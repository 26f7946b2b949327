import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { typeName } from '@millrace/core';
import { fileFormat, SQOOP_TEXT } from '@millrace/formats';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  mapScalars,
  NESTED_TYPES,
  nestedRowOf,
  readFile,
  storedRows,
  struct,
  writeFile,
} from '../../libs/formats/test/data-files.js';
import { EVERY_TYPE, isTime, sampleRows } from '../../libs/formats/test/orc-files.js';
import { fuzz } from '../fuzz/harness.js';
import { parquet } from '../fuzz/targets/files.js';
import { pythonWith } from '../support/python.js';
import { SEED } from '../support/seed.js';
import { BOUND_CASES, valueOfCell } from './orc-cases.js';

const TYPES = [...EVERY_TYPE, ...NESTED_TYPES];
const nested = fc.sample(nestedRowOf(NESTED_TYPES), { numRuns: 150, seed: SEED });
const rows = sampleRows(EVERY_TYPE, 6000, SEED)
  .filter((_, row) => row % 10 === 0)
  .map((row, index) => [...row, ...nested[index % nested.length]]);
/** From 1970 to 2255: pyarrow holds ORC's times as nanoseconds, and its calendar and Hive's agree there. */
const recentRows = rows.map((row) =>
  mapScalars(row, struct(...TYPES), (value, type) =>
    isTime(type) ? BigInt.asUintN(53, value) : type.kind === 'date' ? value & 0xffff : value,
  ),
);
const CODECS = ['none', 'snappy', 'gzip', 'zstd'];

const OURS = [
  ...CODECS.map((codec) => [{ format: 'parquet', codec }, rows]),
  [{ format: 'parquet', int96: true }, rows],
  ...CODECS.map((codec) => [{ format: 'avro', codec }, rows]),
  ...CODECS.map((codec) => [{ format: 'orc', codec }, recentRows]),
];

const encodings = (pairs) => ({ use_dictionary: false, column_encoding: Object.fromEntries(pairs) });
const each = (encoding, ...columns) => columns.map((column) => [`c${column}`, encoding]);
const THEIRS = [
  ['parquet', {}, rows],
  ['parquet', { compression: 'gzip', data_page_size: 300, write_batch_size: 7, row_group_size: 250 }, rows],
  ['parquet', { compression: 'brotli', use_dictionary: false, use_compliant_nested_type: false }, rows],
  ['parquet', { compression: 'lz4', store_decimal_as_integer: true, dictionary_pagesize_limit: 200 }, rows],
  ['parquet', { compression: 'zstd', data_page_version: '2.0', write_page_checksum: true }, rows],
  ['parquet', { use_deprecated_int96_timestamps: true, version: '1.0' }, recentRows],
  [
    'parquet',
    {
      compression: 'none',
      data_page_version: '2.0',
      ...encodings([
        ...each('RLE', 0),
        ...each('DELTA_BINARY_PACKED', 1, 2, 3, 4, 7, 8),
        ...each('BYTE_STREAM_SPLIT', 5, 6, 9, 12),
        ...each('DELTA_BYTE_ARRAY', 10, 13),
        ...each('DELTA_LENGTH_BYTE_ARRAY', 11),
      ]),
    },
    rows,
  ],
  ...['null', 'deflate', 'snappy', 'zstandard'].map((codec) => ['avro', { codec }, rows]),
  ['orc', { compression: 'zlib', dictionary_key_size_threshold: 0.8 }, recentRows],
];

const BOUND_GROUP_ROWS = 3;
const boundRows = Array.from({ length: 6 * BOUND_GROUP_ROWS }, (_, row) =>
  BOUND_CASES.map((groups) => groups[Math.floor(row / BOUND_GROUP_ROWS)]?.[row % BOUND_GROUP_ROWS] ?? null),
);

const AWKWARD_TEXT = ['a,b', 'x\ny\r\n', '"quoted"', 'back\\slash', '名', null].map((text, row) => [BigInt(row), text]);
const QUOTED = { ...SQOOP_TEXT, enclose: '"', escape: '\\', onAmbiguous() {} };
const TEXT_TYPES = [{ kind: 'int64' }, { kind: 'string' }];

/** One run of Python does all the jobs. By group, each job's reply and the file afterwards. */
let done;

beforeAll(async () => {
  const groups = {
    ours: OURS.map(([options, some]) => [`read_${options.format}`, writeFile(options, TYPES, some)]),
    theirs: THEIRS.map(([format, options, some]) => [
      'rewrite_'.concat(format),
      writeFile({ format }, TYPES, some),
      options,
    ]),
    bounds: [
      [
        'bounds',
        writeFile({ format: 'parquet' }, EVERY_TYPE, boundRows, { batchRows: BOUND_GROUP_ROWS, flushes: true }),
      ],
    ],
    text: [['read_text', writeFile({ format: 'text', text: QUOTED }, TEXT_TYPES, AWKWARD_TEXT)]],
    empty: ['parquet', 'orc', 'avro'].map((format) => [`read_${format}`, writeFile({ format }, TYPES, [])]),
    otherTypes: [['write_other_types', '']],
    nanoseconds: [{ kind: 'orc' }, { kind: 'parquet' }, { kind: 'parquet', use_deprecated_int96_timestamps: true }].map(
      (options) => ['write_nanoseconds', '', options],
    ),
  };
  const python = await pythonWith('pyarrow');
  const directory = mkdtempSync(join(tmpdir(), 'millrace-files-'));
  try {
    const jobs = Object.values(groups)
      .flat()
      .map(([command, bytes, options], index) => {
        const path = join(directory, String(index));
        writeFileSync(path, bytes);
        return Object.assign({ command, path }, options);
      });
    const input = JSON.stringify(jobs);
    const output = execFileSync(python, [join(import.meta.dirname, 'files-judge.py')], { input, maxBuffer: 2 ** 28 });
    const results = JSON.parse(output.toString()).map((reply, i) => ({ reply, bytes: readFileSync(jobs[i].path) }));
    done = Object.fromEntries(Object.entries(groups).map(([name, { length }]) => [name, results.splice(0, length)]));
  } finally {
    rmSync(directory, { recursive: true });
  }
});

const valuesOf = (cells, type) => cells.map((row) => mapScalars(row, type, valueOfCell));

describe('pyarrow and fastavro', () => {
  test.each(OURS.map(([options, some], index) => ({ options, some, index })))(
    'read every type from $options',
    ({ options, some, index }) => {
      const stored = fileFormat(options).storedType(struct(...TYPES));
      deepStrictEqual(valuesOf(done.ours[index].reply, stored), storedRows(options.format, TYPES, some));
    },
  );

  test('read a file of no rows', () => {
    expect(done.empty.map(({ reply }) => reply)).toEqual([[], [], []]);
  });

  test('read text with delimiters and line breaks as one value', () => {
    expect(valuesOf(done.text[0].reply, struct(...TEXT_TYPES))).toEqual(AWKWARD_TEXT);
  });

  test("find each row group's bounds in Parquet", () => {
    const expected = Array.from({ length: 6 }, (_, group) =>
      BOUND_CASES.map((groups, column) => {
        const values = groups[group] ?? [];
        const nulls = BOUND_GROUP_ROWS - values.length;
        const isUnbounded = values.length === 0 || values.some((value) => Number.isNaN(value) || value.length > 500);
        if (isUnbounded) return [nulls];
        if (Object.is(values[0], -0)) return [nulls, -0, 0];
        const sorted = EVERY_TYPE[column].kind === 'boolean' ? values.toSorted((a, b) => a - b) : values;
        return [nulls, sorted[0], sorted.at(-1)];
      }),
    );
    const found = done.bounds[0].reply.map((group) =>
      group.map(([nulls, ...pair], column) => [nulls, ...pair.map((cell) => valueOfCell(cell, EVERY_TYPE[column]))]),
    );
    deepStrictEqual(found, expected);
  });
});

describe('we', () => {
  test.each(THEIRS.map(([format, options, some], index) => ({ format, options, some, index })))(
    'read their $format with $options',
    async ({ format, some, index }) => {
      deepStrictEqual((await readFile(done.theirs[index].bytes)).rows, storedRows(format, TYPES, some));
    },
  );

  test('read the types of Parquet that we do not write', async () => {
    const { fields, rows: found } = await readFile(done.otherTypes[0].bytes);
    expect(fields.map(({ type }, index) => [typeName(type), found[0][index]])).toEqual([
      ['int16', 255],
      ['int32', 2 ** 16 - 1],
      ['int64', 2n ** 32n - 1n],
      ['decimal(20,0)', 2n ** 64n - 1n],
      ['instant', -1000n],
      ['timestamp', 1n],
      ['string', '01:02:03.004'],
      ['string', '00000000-0000-0000-0000-000000000001'],
      ['binary', Buffer.from('ab')],
      ['map<string>', [['7', 'seven']]],
      ['list<int32>', [1, 2]],
    ]);
  });

  test('refuse to round nanoseconds', async () => {
    for (const { bytes } of done.nanoseconds) await expect(readFile(bytes)).rejects.toThrow('no column holds exactly');
  });

  test('read or clearly refuse damaged copies of their Parquet files', { timeout: 0 }, async () => {
    const files = done.theirs.filter((_, index) => THEIRS[index][0] === 'parquet').map(({ bytes }) => bytes);
    expect((await fuzz({ ...parquet(() => files), cases: 100 })).refused).toBeGreaterThan(10);
  });
});
