import fc from 'fast-check';
import { expect, test } from 'vitest';
import { metastoreError, statementError } from '../src/errors.js';
import { fromAscii, toAscii, toAsciiWithin } from '../src/metastore/ascii.js';
import { rowsOf } from '../src/server/result-text.js';

const piece = fc.oneof(fc.constantFrom('\\', 'u', '{', '41', '}', '\\u{'), fc.string({ unit: 'binary', maxLength: 2 }));
const anyText = fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join(''));

test('any text is stored as printable ASCII and comes back', () => {
  fc.assert(
    fc.property(anyText, fc.nat(60), (text, maxLength) => {
      expect(toAscii(text)).toMatch(/^[ -~]*$/);
      expect(fromAscii(toAscii(text))).toBe(text);
      const cut = toAsciiWithin(text, maxLength);
      expect(cut.length).toBeLessThanOrEqual(maxLength);
      expect(text.startsWith(fromAscii(cut))).toBe(true);
    }),
  );
});

test("ASCII JSON and other people's text pass unchanged", () => {
  const json = '{"name":"\\u540d\\n"}';
  expect([toAscii(json), fromAscii(json), fromAscii('\\u{110000} é')]).toEqual([json, json, '\\u{110000} é']);
});

test.each([
  ['TxnAborted', 'Transaction txnid:7 already aborted', 'conflict'],
  ['NoSuchLock', 'No such lock lockid:3', 'conflict'],
  ['Meta', 'java.security.AccessControlException: Permission denied: user=a, access=WRITE', 'missing-grant'],
  ['Meta', 'JDODataStoreException: Communications link failure', 'server-fault'],
  ['Meta', 'Creation of ACID table is not allowed when the property is set on the database.', 'request-refused'],
  ['InvalidOperation', 'new table a.b already exists', 'request-refused'],
  ['Application', 'Internal error processing commit_txn', 'server-fault'],
  ['Application', "Invalid method name: 'alter_table_req'", 'server-settings'],
])('%s: %s is %s', (exception, text, code) => {
  expect(metastoreError('call', exception, text).code).toBe(code);
});

test("a statement's error keeps its text and loses its stack", () => {
  expect(statementError('FAILED: HiveAccessControlException\nno SELECT.\n\tat a.B.c(B.java:1)')).toMatchObject({
    code: 'missing-grant',
    message: 'Hive failed the statement: FAILED: HiveAccessControlException no SELECT.',
  });
});

test('a result that tasks have packed is refused, and not taken for an empty one', () => {
  const page = { rows: [], columns: null, binaryColumns: Buffer.from([0x8c, 0x19]), columnCount: 1 };
  expect(() => rowsOf(page, [{ name: 'id', type: 'int' }])).toThrow(/packed by tasks/);
  expect(rowsOf({ ...page, binaryColumns: Buffer.alloc(0) }, [])).toEqual([]);
});
