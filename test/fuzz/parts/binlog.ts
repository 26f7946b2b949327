/** Binlog events, as MySQL and MariaDB write them. An event is its type and the parts of its body. */
import { crc32, deflateSync } from 'node:zlib';
import { compressBlock } from '../../../libs/formats/src/compression.js';
import { EventType } from '../../../libs/mysql/src/binlog/event-types.js';

/** Numbers are single bytes, and strings are text. */
export const bytesOf = (...parts) =>
  Buffer.concat(parts.flat().map((part) => (typeof part === 'number' ? Buffer.of(part) : Buffer.from(part))));
export const hex = (text: string) => Buffer.from(text, 'hex');
export const uint = (size: number, value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, size);

/** After a packed length. */
export function sized(...parts): Buffer {
  const bytes = bytesOf(...parts);
  return bytesOf(bytes.length < 251 ? bytes.length : bytesOf(0xfd, uint(3, bytes.length)), bytes);
}

/** A small object, or with no keys an array. Each value starts with its type. */
export function jsonContainer(keys: string[] | undefined, values: Buffer[]): Buffer {
  const tails = keys?.map((key) => Buffer.from(key)) ?? [];
  let end = 4 + tails.length * 4 + values.length * 3;
  const keyEntries = tails.map(({ length }) => bytesOf(uint(2, (end += length) - length), uint(2, length)));
  const valueEntries = values.map((value) => {
    if (value[0] >= 4 && value[0] <= 6) return Buffer.concat([value], 3);
    tails.push(value.subarray(1));
    return bytesOf(value[0], uint(2, (end += value.length - 1) - value.length + 1));
  });
  return bytesOf(keys ? 0 : 2, uint(2, values.length), uint(2, end), keyEntries, valueEntries, tails);
}

const SCALARS = `0401 05ffff 0700000080 09ffffffffffffff7f 0affffffffffffffff 0b000000000000f83f 0c03612262
  0ff6050502800c22 0f0c0807000083106ab219 0f0b08000000ffefffffff 0ffc020001`;

export const JSON_DOCUMENT = jsonContainer(
  ['a', 'b c'],
  [jsonContainer(undefined, SCALARS.split(/\s+/).map(hex)), jsonContainer(['k'], [hex('0c0178')])],
);

/** Replaces, inserts and removes. */
export const JSON_DIFFS = bytesOf(
  [0, sized('$.a[last - 1]'), sized(hex('050700'))],
  [1, sized('$."b c".n'), sized(JSON_DOCUMENT)],
  [2, sized('$.a[0]')],
);

const long = (bytes: Buffer) => bytesOf(uint(4, bytes.length), bytes);

/** Each column's type code, its metadata, and a value. */
const COLUMNS: [number, string, Buffer][] = [
  [3, '', hex('01000000')],
  [1, '', hex('ff')],
  [9, '', hex('ffff7f')],
  [8, '', hex('ffffffffffffffff')],
  [5, '08', hex('000000000000f83f')],
  [246, '0c02', hex('800000303943')],
  [246, '2801', hex('80000000000000000000000000000000303905')],
  [13, '', hex('7c')],
  [16, '0101', hex('01ff')],
  [10, '', hex('6ad00f')],
  [19, '02', hex('80108305')],
  [18, '06', hex('99b2d42780000001')],
  [17, '03', hex('65ed1aa804ce')],
  [254, 'fe08', sized('abc')],
  [15, '2c01', bytesOf(uint(2, 4), hex('d83dde42'))],
  [252, '02', bytesOf(uint(2, 3), '猫')],
  [254, 'f701', hex('02')],
  [254, 'f801', hex('03')],
  [245, '04', long(JSON_DOCUMENT)],
];

export const COLLATIONS = { 45: 'utf8mb4', 54: 'utf16', 63: 'binary' };

const TABLE = [uint(6, 9), uint(2, 0)];
const NONE_NULL = Buffer.alloc(3);
const ALL = Buffer.alloc(3, 0xff);
const labels = sized(2, sized('x'), sized('y'));
const image = (json = JSON_DOCUMENT) =>
  bytesOf(
    NONE_NULL,
    COLUMNS.slice(0, -1).map(([, , value]) => value),
    long(json),
  );
const deflated = (bytes: Buffer) => bytesOf(0x82, uint(2, bytes.length).reverse(), deflateSync(bytes));

const tableMap = [
  EventType.TableMap,
  bytesOf(TABLE, sized('db'), 0, sized('t'), 0),
  sized(COLUMNS.map(([code]) => code)),
  sized(COLUMNS.map(([, metadata]) => hex(metadata))),
  bytesOf(ALL, 1, sized(0x10), 3, sized(63, 54, 45)),
  bytesOf(4, sized(COLUMNS.map((_, index) => sized(`c${index}`)))),
  bytesOf(10, sized(45), 5, labels, 6, labels, 8, sized(0)),
];
const rows = (type: number, ...parts) => [
  type,
  bytesOf(TABLE, type > 29 && type < 99 ? uint(2, 2) : [], COLUMNS.length, ALL),
  ...parts,
];
const query = (type: number, text: Buffer | string) => [
  type,
  bytesOf(uint(8, 1), 2, uint(2, 0), uint(2, 21)),
  bytesOf(0, uint(4, 0), 1, uint(8, 4), 4, hex('2d002d002d00'), 'db', 0),
  Buffer.from(text),
];
const gtid = [EventType.Gtid, bytesOf(0, Buffer.alloc(16, 1), uint(8, 5), 2, Buffer.alloc(16), uint(7, 1.7e15))];
const taggedGtid = [
  EventType.TaggedGtid,
  bytesOf(2, 80, 0, 2, Buffer.alloc(16, 2), 4, 20, 6, 2, 't', 12, 0xff, uint(8, 1.7e15)),
];
const mariaGtid = (flags: number, ...xid) => [EventType.MariaGtid, bytesOf(uint(8, 5), uint(4, 0), flags, ...xid)];
const commit = [EventType.Xid, uint(8, 1)];

export function eventBytes([type, ...parts], checksummed = true): Buffer {
  const body = Buffer.concat(parts);
  const size = 19 + body.length + (checksummed ? 4 : 0);
  const bytes = bytesOf(uint(4, 1.7e9), type, uint(4, 1), uint(4, size), uint(4, 1e6), uint(2, 0), body);
  return checksummed ? bytesOf(bytes, uint(4, crc32(bytes))) : bytes;
}

/** The events as one compressed transaction. */
export function payloadOf(events) {
  const packed = compressBlock('zstd', Buffer.concat(events.map((event) => eventBytes(event, false))));
  return [
    EventType.TransactionPayload,
    bytesOf(2, sized(0), 1, sized(0xfc, uint(2, packed.length)), 0),
    Buffer.from(packed),
  ];
}

export const TRANSACTIONS = [
  { events: [gtid, query(EventType.Query, 'BEGIN'), tableMap, rows(EventType.WriteRows, image(), image()), commit] },
  { events: [tableMap, rows(EventType.UpdateRows, ALL, image(), image()), rows(EventType.DeleteRows, ALL)] },
  { events: [tableMap, rows(EventType.PartialUpdateRows, ALL, image(), hex('0101'), image(JSON_DIFFS))] },
  {
    events: [
      [EventType.FormatDescription, Buffer.alloc(80), Buffer.of(1)],
      [EventType.Rotate, uint(8, 4), Buffer.from('binlog.000002')],
      [EventType.HeartbeatV2, bytesOf(1, sized('binlog.000002'), 2, sized(9), 0)],
      taggedGtid,
      query(EventType.Query, 'TRUNCATE t'),
      [EventType.XaPrepare, bytesOf(0, uint(4, 1), uint(4, 1), uint(4, 1), 'ab')],
    ],
  },
  {
    isMariadb: true,
    events: [
      mariaGtid(0x40, uint(4, 1), 1, 1, 'ab'),
      tableMap,
      rows(EventType.CompressedWriteRowsV1, deflated(image())),
      rows(EventType.DeleteRowsV1, image()),
      query(EventType.CompressedQuery, deflated(Buffer.from('DROP TABLE t'))),
    ],
  },
];
