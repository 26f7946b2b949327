import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ByteWriter } from '@millrace/core';
import { checksumOf } from '../src/binlog/checksum.js';
import { encodeGtidSet } from '../src/binlog/dump.js';
import { BinlogReader } from '../src/binlog/index.js';
import { ByteCursor } from '../src/values/byte-cursor.js';
import { jsonRoot, printJson } from '../src/values/json.js';
import { printUpdatedJson } from '../src/values/json-diff.js';

test("the checksum is zlib's", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 600, size: 'max' }), (bytes) => {
      expect(checksumOf(Buffer.from([9, ...bytes, 9]), 1, bytes.length + 1) >>> 0).toBe(crc32(bytes));
    }),
  );
});

test.each(['nonsense', '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-', "0-1-5'"])('%s is no GTID set', (text) => {
  expect(() => encodeGtidSet(text)).toThrow('GTID set');
});

describe('an event', () => {
  function event(type, { flags = 0, end = 100, body = Buffer.alloc(8) } = {}) {
    const bytes = Buffer.concat([Buffer.alloc(19), body, Buffer.alloc(4)]);
    bytes[4] = type;
    bytes.writeUInt32LE(bytes.length, 9);
    bytes.writeUInt32LE(end, 13);
    bytes.writeUInt16LE(flags, 17);
    bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
    return bytes;
  }

  function read(...events) {
    const next = (cursor) => events.length > 0 && Boolean(Object.assign(cursor, new ByteCursor(events.shift())));
    const reader = new BinlogReader({ next }, {});
    const seen = [];
    while (reader.next()) seen.push(`${reader.kind} ${reader.nextPosition}`);
    return seen;
  }

  test('that is not known stops the reader, unless it is marked as ignorable', () => {
    expect(() => read(event(99))).toThrow(expect.objectContaining({ code: 'unsupported' }));
    expect(read(event(99, { flags: 0x80 }))).toEqual(['other 100']);
  });

  test('that fails its checksum is refused', () => {
    expect(() => read(event(16).fill(1, 20, 21))).toThrow('checksum');
  });

  test('that reports lost changes is an incident', () => {
    expect(read(event(26))).toEqual(['incident 100']);
  });

  test('beyond 4 GB keeps its whole position', () => {
    const ends = [3e9, 2 ** 32 - 9, 22];
    expect(read(...ends.map((end) => event(16, { end })))).toEqual(
      [3e9, 2 ** 32 - 9, 2 ** 32 + 22].map((end) => `commit ${end}`),
    );
  });
});

describe('binary JSON', () => {
  /** {"a": [1, "xy"]} */
  const DOCUMENT = Buffer.from(
    '00 0100 1900 0b00 0100 020c00 61 0200 0d00 050100 0c0a00 027879'.replaceAll(' ', ''),
    'hex',
  );
  const text = (write) => {
    const out = new ByteWriter();
    write(out);
    return out.view().toString();
  };
  const printed = (bytes) => text((out) => printJson(bytes, 0, bytes.length, out));
  const updated = (operation, path) => {
    const diff = Buffer.from([operation, path.length, ...Buffer.from(path), ...(operation === 2 ? [] : [3, 5, 7, 0])]);
    return text((out) => printUpdatedJson(jsonRoot(DOCUMENT, 0, DOCUMENT.length), new ByteCursor(diff), out));
  };

  test.each([
    [0, '$.a[last]', '{"a": [1, 7]}'],
    [1, '$.a[1]', '{"a": [1, 7, "xy"]}'],
    [1, '$."A"', '{"A": 7, "a": [1, "xy"]}'],
    [1, '$.AA', '{"a": [1, "xy"], "AA": 7}'],
    [2, '$.a[0]', '{"a": ["xy"]}'],
  ])('takes operation %i at %s', (operation, path, expected) => {
    expect(updated(operation, path)).toBe(expected);
  });

  test.each(['$.b', '$.a[2]', '$[0]', '$.a[', '$."\\x"'])('refuses to replace %s', (path) => {
    expect(() => updated(0, path)).toThrow(expect.objectContaining({ code: 'corrupt-data' }));
  });

  test('that points at itself is refused', () => {
    expect(() => printed(Buffer.from('0202000a00020000020000', 'hex'))).toThrow(
      expect.objectContaining({ code: 'corrupt-data' }),
    );
  });

  test('with a number that JSON lacks is refused', () => {
    expect(printed(DOCUMENT)).toBe('{"a": [1, "xy"]}');
    expect(() => printed(Buffer.from('0b000000000000f07f', 'hex'))).toThrow('not finite');
  });

  test('whose entries all point at one long value is refused when it is updated too', () => {
    const entries = Buffer.alloc(3000, Buffer.from('0cbc0b', 'hex'));
    const array = Buffer.concat([
      Buffer.from('02e803be1b', 'hex'),
      entries,
      Buffer.of(0x80, 0x20),
      Buffer.alloc(4096, 'x'),
    ]);
    const removal = new ByteCursor(Buffer.from('\x02\x04$[0]'));
    expect(() => printUpdatedJson(jsonRoot(array, 0, array.length), removal, new ByteWriter())).toThrow(
      'refers to itself',
    );
  });
});
