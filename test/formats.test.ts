/** Every release must open what is in test/fixtures. A fixture never changes: a new version gets another. */
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeRecords, letterIn } from '@millrace/contracts';
import { batchOf, CanonicalKey, ChangeBatch, RowKind } from '@millrace/core';
import { TextReader } from '@millrace/formats';
import { describe, expect, onTestFinished, test } from 'vitest';
import { decodeAll } from '../libs/formats/test/avro-events.js';
import { readFile, storedRows } from '../libs/formats/test/data-files.js';
import { allColumns, readAcid } from '../libs/formats/test/orc-files.js';
import { Rig } from '../libs/logfiles/test/rig.js';
import { Progress } from '../libs/mysql/src/capture/progress.js';
import { SeenRows } from '../libs/mysql/src/poll/seen-rows.js';
import { fieldsOf } from '../libs/mysql/src/values/index.js';
import { MANIFEST_FILE } from '../libs/tables/src/acid/key-index/manifest.js';
import { checkSeal } from '../libs/tables/src/column-seal.js';
import { recordsIn } from '../libs/tables/src/ingest/rejects.js';
import { ModelTable } from '../libs/tables/test/key-index/model-table.js';
import { filesIn, scratchDirectory, Writer } from '../libs/tables/test/key-index/writer.js';
import { fixture, FIXTURES, linesOf, storedFormats } from './support/fixtures.js';

const formats = await storedFormats();
const stored = (name: string) => linesOf(name).map((line) => formats.get(name).decode(line));
const later = (version: number) =>
  expect.objectContaining({ code: 'unknown-format', message: expect.stringContaining(`has format ${version}`) });

/** The formats that are no single JSON value, with their versions. */
const OTHERS = { events: 1, 'dead-letter': 1, part: 1, delta: 1, 'key-index': Number(MANIFEST_FILE.split('-')[1]) };

test('each version of each format has a fixture, and docs/formats.md lists the latest', () => {
  const latest = [...Object.entries(OTHERS), ...[...formats].map(([name, { version }]) => [name, version])];
  const every = latest.flatMap(([name, last]) => Array.from({ length: last }, (_, i) => `${name}.v${i + 1}`));
  expect(new Set(readdirSync(FIXTURES).map((file) => file.split('.', 2).join('.')))).toEqual(new Set(every));
  const page = readFileSync(join(import.meta.dirname, '../docs/formats.md'), 'utf8');
  const listed = [...page.matchAll(/\| `([\w-]+)` \| (\d+) \|$/gm)].map(([, name, version]) => [name, Number(version)]);
  expect(new Map(listed)).toEqual(new Map(latest));
});

describe.each([...formats])('%s', (name, format) => {
  test('is read with all that it holds, and written as it was', () => {
    for (let earlier = 1; earlier < format.version; earlier++)
      linesOf(name, earlier).map((line) => format.decode(line));
    for (const line of linesOf(name, format.version)) {
      const { version: _, ...value } = JSON.parse(line);
      expect(format.decode(line)).toEqual(value);
      expect(format.encode(value)).toBe(line);
    }
  });

  test('is refused in a later version', () => {
    expect(() => format.fromJson({ version: format.version + 1 })).toThrow(later(format.version + 1));
  });
});

describe('stored values keep their meaning:', () => {
  test('the transactions of a checkpoint', () => {
    const [byGtid, byPlace] = stored('capture');
    const sent = (gtidSource, gtidNumber) => new Progress(byGtid.point, true).includes({ gtidSource, gtidNumber });
    expect([41, 42].map((number) => sent(byGtid.server, number))).toEqual([true, false]);
    expect([3, 4, 6].map((number) => sent(`${byGtid.server}:tag`, number))).toEqual([true, false, true]);
    const passed = (position) => new Progress(byPlace.point, false).includes({ file: 'binlog.000009', position });
    expect([2 ** 32 + 21, 2 ** 32 + 22].map(passed)).toEqual([true, false]);
  });

  test('the rows that polling has sent', () => {
    const [, { definition, follow }] = stored('poll');
    const rows = [
      [1n, 995n, 'a', 1_000_000n],
      [2n, 1n, 'é', 1_000_000n],
      [3n, null, null, 1_000_000n],
    ];
    const batch = new ChangeBatch(
      batchOf(
        fieldsOf(definition).map(({ type }) => type),
        rows,
      ),
    );
    const due = new SeenRows(follow.seen).settle({ order: [3, 0], definition, seesUpdates: true }, batch);
    expect([0, 1, 2].map((row) => due.rows.columns[0].words[row * 4])).toEqual([2, 3, undefined]);
  });

  test("a log file's place, layout and columns", async () => {
    const [{ columns }, mark] = stored('log');
    const rig = new Rig({ format: 'delimited' });
    writeFileSync(rig.path('app.csv'), 'id;price;note\n1;1,50;one\n2;2,25;two\n3;3,75;three\n');
    await rig.catchUp();
    const [[lane, { path, inode, born }]] = rig.positions;
    rig.checkpoints.set(lane, formats.get('log').encode({ ...mark, path, inode, born }));
    rig.restart();
    expect(await rig.catchUp()).toEqual(['three']);
    const { fields } = new TextReader({ format: 'delimited' }, columns).read(Buffer.alloc(0), {
      offset: 0,
      end: 'open',
    });
    expect(fields.map(({ name, type }) => `${name} ${type.kind}`)).toEqual([
      'id int64',
      'price decimal',
      'note string',
    ]);
  });

  test("the seal of a table's columns", () => {
    const check = (...names) =>
      checkSeal({ parameters: { 'millrace.columns': linesOf('seal')[0] }, columns: names.map((name) => ({ name })) });
    check('id', 'price');
    expect(() => check('id', 'cost')).toThrow('renamed');
  });
});

const bytesOf = (text, encoding) => (text === null ? null : Buffer.from(text, encoding));
function recordIn(line: string) {
  const { key, value, headers, partition } = JSON.parse(line);
  const pairs = headers.map(([name, content]) => [name, bytesOf(content)]);
  return { key: bytesOf(key, 'hex'), value: bytesOf(value, 'hex'), headers: pairs, partition };
}

describe('a dead letter', () => {
  const [letter, notice] = linesOf('dead-letter').map(recordIn);

  test.each([letter, recordsIn(fixture('rejects.v1.jsonl')).at(0)])(
    'is read from its topic or its staged file',
    (record) => {
      expect(letterIn(record)).toEqual({
        topic: 'erp.shop.orders',
        partition: 1,
        offset: 7,
        time: 1_798_761_600_000,
        code: 'bad-record',
        message: 'Cause. Remedy.',
        notice: false,
        state: 'state_3e11fa47',
        topicId: 'q1Sh-9_ISia_zwGINzRvyQ',
        original: { key: null, value: Buffer.of(0, 255), headers: [['trace', null]] },
      });
    },
  );

  test('may be a notice', () => {
    const { notice: isNotice, original } = letterIn(notice);
    expect([isNotice, JSON.parse(original.value)]).toEqual([
      true,
      { column: 'due', value: '0000-00-00', key: { id: '7' } },
    ]);
  });

  test('is refused in a later version', () => {
    const headers = letter.headers.map(([name, value]) => [
      name,
      name === 'millrace.version' ? Buffer.from('2') : value,
    ]);
    expect(() => letterIn({ ...letter, headers })).toThrow(later(2));
  });
});

const TYPES = [
  { kind: 'int64' },
  { kind: 'decimal', precision: 12, scale: 2 },
  { kind: 'string' },
  { kind: 'timestamp' },
];
const ROWS = [
  [9_007_199_254_740_993n, -995n, '猫', 1_000_001n],
  [2n, null, '', null],
];

describe('change events', () => {
  const [schema, , ...lines] = linesOf('events');
  const records = lines.map(recordIn).filter(({ value }) => value);

  test('give their rows, and their keys keep their partitions', () => {
    const { rows, kinds } = decodeAll(
      schema,
      records.map(({ value }) => value),
    );
    expect(describeRecords(schema).columns.map(({ original }) => original)).toEqual(['id', 'Größe', 'note', 'changed']);
    expect(rows).toEqual([ROWS[0], ROWS[1].with(2, 'x'), ROWS[0]]);
    expect(kinds).toEqual([RowKind.Insert, RowKind.UpdateAfter, RowKind.Delete]);
    const [key] = batchOf(TYPES, rows).columns;
    const partitions = rows.map((_, row) => new CanonicalKey().read([key], undefined, row).hash() % 4);
    expect(partitions).toEqual(records.map(({ partition }) => partition));
  });

  test('are refused in a later version', () => {
    expect(() => describeRecords(schema.replace('"version":1', '"version":2'))).toThrow(later(2));
  });
});

test.each(['parquet', 'orc', 'avro'])("a file sink's %s file gives its rows", async (format) => {
  expect((await readFile(fixture(`part.v1.${format}`))).rows).toEqual(storedRows(format, TYPES, ROWS));
});

test('a delta gives its rows and their ids', async () => {
  const ids = [0n, 1n].map((number) => [1n, 1 << 29, number]);
  expect(await readAcid(fixture('delta.v1.orc'), allColumns(TYPES))).toMatchObject({ rows: ROWS, ids });
});

test.each([
  ['is used without a look at the table', MANIFEST_FILE, 0],
  ['of a later version is built again', 'manifest-99', 30],
])('a key index %s', async (_, manifest, rowsRead) => {
  const keys = (from, to, partition) =>
    Array.from({ length: to - from }, (_, i) => ({ key: `k${from + i}`, partition, bucketId: 0 }));
  const writer = new Writer(new ModelTable(), scratchDirectory());
  onTestFinished(() => writer.cache.close());
  await writer.write(keys(0, 20, 'a'));
  await writer.write(keys(15, 25, 'b'));
  await writer.restart();
  const folder = dirname(filesIn(writer.directory)[0]);
  rmSync(folder, { recursive: true });
  cpSync(join(FIXTURES, 'key-index.v1'), folder, { recursive: true });
  renameSync(join(folder, 'manifest-1'), join(folder, manifest));
  expect([await writer.write(keys(0, 30, 'a')), writer.table.rowsRead]).toEqual([25, rowsRead]);
  await writer.index.flush();
});
