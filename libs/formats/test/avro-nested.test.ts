import { describeRecords, layoutOfRecords, RecordList } from '@millrace/contracts';
import { rowsOf } from '@millrace/core';
import { columnTypeOfHive, hiveTypeOf, NameBook, planEvolution, widenBatch } from '@millrace/schema';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropUnheldTimestamps, RecordDecoder } from '../src/index.js';
import { codeOf, decodeAll, recordSchema, takeAll } from './avro-events.js';
import { anyNestedRecords } from './avro-nested.js';
import { oracleFor } from './avro-oracle.js';

const array = (items) => ({ type: 'array', items });
const record = (name, types) => ({ ...JSON.parse(recordSchema(types)), name });
const raw = (...bytes) => Buffer.of(0, 0, 0, 0, 1, ...bytes);
const hiveTypes = (types) => describeRecords(recordSchema(types)).columns.map(({ type }) => hiveTypeOf(type));

test('what avsc writes is read, and survives a copy and a trip through its Hive types', () => {
  fc.assert(
    fc.property(anyNestedRecords, ({ text, records, rows }) => {
      const batch = takeAll(text, records.map(oracleFor(text).encode)).rows;
      expect(rowsOf(batch)).toEqual(rows);
      expect(rowsOf(batch.select([...rows.keys()].reverse()))).toEqual(rows.toReversed());
      for (const { type } of batch.columns) expect(columnTypeOfHive(hiveTypeOf(type))).toEqual(type);
    }),
    { numRuns: 200 },
  );
});

test('a damaged record leaves nothing behind in any child', () => {
  let refused = 0;
  fc.assert(
    fc.property(anyNestedRecords, fc.nat(), fc.nat(255), ({ text, records, rows }, at, byte) => {
      const [first, second] = records.map(oracleFor(text).encode);
      const bad = Buffer.from(second);
      bad[5 + (at % (bad.length - 5))] = byte;
      const list = RecordList.of([first, bad, second].map((value) => ({ key: null, value })));
      const decoder = new RecordDecoder(layoutOfRecords(text), 'append');
      const [, code] = [0, 1, 2].map((index) => codeOf(() => decoder.read(list, index)));
      expect([undefined, 'bad-record']).toContain(code);
      expect(rowsOf(decoder.take().rows).toSpliced(1, code ? 0 : 1)).toEqual(rows.slice(0, 2));
      if (code) refused++;
    }),
    { numRuns: 300 },
  );
  expect(refused).toBeGreaterThan(30);
});

test("a union's members are named after its branches, and a record with no fields is a boolean", () => {
  const [one, two, empty] = [record('a.Same', { n: 'int' }), record('b.Same', { n: 'int' }), record('x.Nothing', {})];
  expect(hiveTypes({ u: ['long', empty, array('int')], v: [one, two] })).toEqual([
    'struct<as_long:bigint,as_nothing:boolean,as_array:array<int>>',
    'struct<as_a_same:struct<n:int>,as_b_same:struct<n:int>>',
  ]);
  expect(decodeAll(recordSchema({ u: ['long', empty] }), [raw(2)]).rows).toEqual([[[null, true]]]);
});

const HUGE = [0xfe, 0xff, 0xff, 0xff, 0x0f];
const longSymbol = { type: 'enum', name: 'E', symbols: ['s'.repeat(1024)] };

test.each([
  ['two billion nulls', array('null'), [...HUGE, 0]],
  ['two billion empty records', array(record('Empty', {})), [...HUGE, 0]],
  ['many blocks of nulls', array(array('null')), [100, ...Array(50).fill([0xfe, 0x0f, 0]).flat(), 0]],
  ['a count beyond the record', array('int'), [20, 2, 2]],
  ['the most negative count', array('int'), [0xff, ...HUGE.slice(1), 2, 2, 0]],
  ['a long symbol over and over', array(longSymbol), [100, ...Buffer.alloc(51)]],
  ['a key that is not UTF-8', { type: 'map', values: 'int' }, [2, 2, 0xff, 2, 0]],
  ['an unknown branch', ['int', 'string'], [4, 0]],
])('%s is a bad record', (_, type, bytes) => {
  expect(codeOf(() => decodeAll(recordSchema({ odd: type }), [raw(...bytes)]))).toBe('bad-record');
});

test('a few items of no bytes, and blocks that give their size, are read', () => {
  const text = recordSchema({ nulls: array('null'), ints: array('int') });
  expect(decodeAll(text, [raw(6, 0, 3, 4, 2, 4, 2, 6, 0)]).rows).toEqual([
    [
      [null, null, null],
      [1, 2, 3],
    ],
  ]);
});

test('an unheld value is NULL, and is reported with its row and path', () => {
  const item = record('Item', {
    day: { type: 'int', logicalType: 'date' },
    at: { type: 'long', logicalType: 'timestamp-millis' },
  });
  const text = recordSchema({ id: 'int', items: array(item) });
  const good = { day: 1, at: 0n };
  const lists = [[good], [], [good, { day: 9_999_999, at: -1n }]];
  const { rows, lost } = takeAll(
    text,
    lists.map((items) => oracleFor(text).encode({ id: 0, items })),
  );
  expect([...lost, ...dropUnheldTimestamps(rows)]).toEqual([
    { row: 2, column: 1, path: '[].day', text: '+029349-01-25' },
    { row: 2, column: 1, path: '[].at', text: '1969-12-31 23:59:59.999000' },
  ]);
  expect(rowsOf(rows)[2][1]).toEqual([
    [1, 0n],
    [null, null],
  ]);
});

test("each version's values find their places in a table that has followed them all", () => {
  const versions = [
    [{ ID: 'int', n: 'int', odd: 'int' }, { ID: 1, n: 2, odd: 3 }, [1, 2n, 3, null, null]],
    [{ odd: 'string', id: 'int', n: 'long', ID: 'int' }, { odd: 'x', id: 4, n: 5n, ID: 6 }, [6, 5n, null, 'x', 4]],
  ];
  const book = new NameBook();
  let table = [];
  const batches = versions.map(([types, item]) => {
    const text = recordSchema({ items: array(record('Item', types)) });
    const decoder = new RecordDecoder(layoutOfRecords(text, book), 'append');
    table = planEvolution(table, decoder.columns, { siblings: true }).columns;
    decoder.read(RecordList.of([{ key: null, value: oracleFor(text).encode({ items: [item] }) }]), 0);
    return decoder.take().rows;
  });
  expect(table[0].type).toBe('array<struct<id:int,n:bigint,odd:int,odd__string:string,id_a5614527:int>>');
  const widened = batches.map((batch) => rowsOf(widenBatch(batch, [0], [columnTypeOfHive(table[0].type)])));
  expect(widened).toEqual(versions.map(([, , fields]) => [[[fields]]]));
});
