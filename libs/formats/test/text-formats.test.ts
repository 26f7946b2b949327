import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { detectFormat } from '../src/text/index.js';
import { declared, read, rejected, valuesOf } from './text-reading.js';

const LINES = { format: 'lines' };
const JSON_LINES = { format: 'json' };
const LOG4J = { format: 'log4j', pattern: ['%d %-5p [%t] %c - %m%n'] };
const withoutNulls = ({ rows }) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, v]) => v !== null)));

describe('lines', () => {
  test('a half line waits until its file is closed', () => {
    expect(read('a\r\n\n b \nc', LINES, { end: 'quiet' })).toMatchObject({ consumed: 8, offsets: [0, 4] });
    expect(valuesOf(read('a\r\n\n b \nc', LINES))).toEqual([['a'], [' b '], ['c']]);
  });

  test.each([Infinity, 5, 1])('a line past the limit is one reject, with %d bytes at a time', (step) => {
    const text = `${'a'.repeat(16)}\r\n${'b'.repeat(17)}\n${'c'.repeat(99)}\nd\n${'e'.repeat(40)}`;
    const result = read(text, { ...LINES, maxRecordBytes: 16 }, { step, restarts: true });
    expect([valuesOf(result), result.consumed]).toEqual([[['a'.repeat(16)], ['d']], text.length]);
    expect(rejected(result)).toEqual(['b', 'c', 'e'].map((letter) => letter.repeat(16)));
  });

  test('a hole of NULs is passed over, at the start or later', () => {
    const hole = Buffer.alloc(2 << 20);
    const file = Buffer.concat([hole, Buffer.from('ok\n'), hole, Buffer.from('too\n')]);
    expect(read([file], LINES, { step: 300_000 })).toMatchObject({ offsets: [2 << 20, (4 << 20) + 3], rejects: [] });
  });

  test('more rows than one batch holds, with rejects among them', () => {
    const numbers = Array.from({ length: 9000 }, (_, index) => (index % 1000 === 7 ? '"x"' : String(index)));
    const result = read(numbers.map((n) => `{"n":${n}}\n`).join(''), {
      ...JSON_LINES,
      columns: declared({ n: 'int' }),
    });
    expect(valuesOf(result).join()).toBe(numbers.filter((n) => n !== '"x"').join());
    expect(result.rejects).toHaveLength(9);
  });

  test('encodings keep the offsets of the file, and bytes that are no text are rejected as they are', () => {
    const western = Buffer.from('caf\xe9 \x80\nok\n', 'latin1');
    expect(read([western], { ...LINES, encoding: 'windows-1252' })).toMatchObject({
      rows: [{ line: 'café €' }, { line: 'ok' }],
      offsets: [0, 7],
    });
    const { rows, rejects } = read([western], LINES);
    expect([rows, rejects[0].bytes]).toEqual([[{ line: 'ok' }], western.subarray(0, 6)]);
    expect(rejects[0].why).toContain('`encoding`');
    const japanese = Buffer.from([0x95, 0x5c, 10, 0x95, 10, 0x61, 10]);
    expect(read([japanese], { ...LINES, encoding: 'shift_jis' })).toMatchObject({
      rows: [{ line: '表' }, { line: 'a' }],
      offsets: [0, 5],
      rejects: [{ offset: 3 }],
    });
    const wide = Buffer.from('\ufeff\u0a0a\ufffd\nĀb', 'utf16le');
    expect(() => read([wide], LINES)).toThrow(/utf-16le/);
    const result = read([wide.swap16()], { ...LINES, encoding: 'utf-16be' }, { step: 1 });
    expect(valuesOf(result)).toEqual([['\u0a0a\ufffd'], ['Āb']]);
  });
});

describe('json', () => {
  test('inner objects become columns, arrays stay JSON, and a new key is drift', () => {
    const result = read(
      [
        '{"id":9007199254740993,"zip":"007","user":{"name":"A\\u00e9\\ud83d\\ude00\\n"},"tags":[1, {"a":2}],"none":null}\n',
        ' { "ok" : true , "id" : 2 , "id" : 3 , "Id" : "12" }\r\n',
      ],
      JSON_LINES,
      { restarts: true },
    );
    const [first, second] = withoutNulls(result);
    expect(first).toEqual({ id: '9007199254740993', zip: '007', user_name: 'Aé😀\n', tags: '[1, {"a":2}]' });
    expect(Object.values(second)).toEqual(['2', 'true', '3', '12']);
    expect(Object.values(result.types)).toEqual([
      'bigint',
      'string',
      'string',
      'string',
      'boolean',
      'bigint',
      'string',
    ]);
  });

  test('a declared column takes a whole object, or a key in another spelling', () => {
    const columns = declared({ labels: 'string', user_id: 'int' });
    const result = read('{"labels":{"a":1},"_user_id":4,"User":{"ID":"5"},"other":1}', {
      ...JSON_LINES,
      columns,
      otherColumns: 'ignore',
    });
    expect(result.rows).toEqual([{ labels: '{"a":1}', user_id: '5' }]);
  });

  test('it takes what JSON.parse takes, with the same values', () => {
    const object = fc.dictionary(
      fc.constantFrom('a', 'abc', 'abcde'),
      fc.oneof(fc.string({ unit: 'binary' }), fc.jsonValue()),
    );
    const damage = fc.option(
      fc.tuple(fc.nat(), fc.constantFrom('', '"', '\\', ',', '}', ']', '0', '-', ' ', 'e', '.')),
    );
    const line = fc.tuple(object, damage).map(([value, change]) => {
      const characters = Array.from(JSON.stringify(value));
      if (change) characters[change[0] % characters.length] = change[1];
      return characters.join('');
    });
    const columns = declared({ a: 'string', abc: 'string', abcde: 'string' });
    const parse = (text) => {
      try {
        return JSON.parse(text);
      } catch {
        return undefined;
      }
    };
    const property = fc.property(fc.array(line, { minLength: 10 }), (lines) => {
      const result = read(lines.join('\n'), { ...JSON_LINES, columns, flatten: false });
      expect(rejected(result)).toEqual(lines.filter((text) => !parse(text)));
      lines
        .map(parse)
        .filter(Boolean)
        .forEach((value, index) => {
          for (const { name } of columns) {
            const text = result.rows[index][name];
            expect(typeof value[name] === 'string' ? text : JSON.parse(text)).toEqual(value[name] ?? null);
          }
        });
    });
    fc.assert(property, { seed: 8, numRuns: 60 });
  });

  test('the limits of nesting, columns and names reject a line and leave no column behind', () => {
    const nested = (depth) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
    const wide = JSON.stringify(Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`k${index}`, 1])));
    const result = read(
      [nested(64), nested(65), nested(1e5), wide, `{"${'k'.repeat(257)}":1}`, '{"b":1}'].join('\n'),
      JSON_LINES,
    );
    expect(result.rejects.map(({ why }) => /\d+ (levels|columns|bytes)/.exec(why)[0])).toEqual([
      '64 levels',
      '64 levels',
      '1000 columns',
      '256 bytes',
    ]);
    expect(Object.keys(result.types)).toEqual(['a', 'b']);
  });
});

test('logfmt', () => {
  const lines = [
    'at=info n=1 msg="a \\"b\\" c\\q" url=/?a=b empty= fast',
    'at=warn n=2 at=again\r',
    'panic in the handler at=x',
    'at="open',
    '2024/01/31 at=info',
  ];
  const result = read(lines.join('\n'), { format: 'logfmt' });
  expect(withoutNulls(result)).toEqual([
    { at: 'info', n: '1', msg: 'a "b" c\\q', url: '/?a=b', empty: '', fast: 'true' },
    { at: 'warn', n: '2', at_2: 'again' },
  ]);
  expect([rejected(result), result.types.n]).toEqual([lines.slice(2), 'bigint']);
});

test('syslog, by both RFCs and as daemons write it to files', () => {
  const data = '[a@1 k="x\\"\\]"][b@1]';
  const lines = [
    `<165>1 2024-10-11T22:14:15.003-07:00 db1.example app 81 ID47 ${data} \ufeffstarted [ok]`,
    '<0>1 - - - - - -',
    '<34>Oct  1 22:14:15 web1 su: failed for ann: 3',
    'Dec 31 23:59:59 2001:db8::1 postfix/smtpd[12]: connect',
    '2025-01-01T00:00:01.5+01:00 web1 last message repeated 2 times',
    '<13>Oct 11 22:14:15 cron[5]: no host',
    '<192>Oct 11 22:14:15 web1 su: no such facility',
    'hello',
  ];
  const result = read(lines.join('\n'), { format: 'syslog' }, { modifiedMs: Date.parse('2025-01-02') });
  expect(valuesOf(result)).toEqual([
    ['local4', 'notice', '2024-10-12 05:14:15.003000', 'db1.example', 'app', '81', 'ID47', data, 'started [ok]'],
    ['kern', 'emerg', null, null, null, null, null, null, null],
    ['auth', 'crit', '2024-10-01 22:14:15.000000', 'web1', 'su', null, null, null, 'failed for ann: 3'],
    [null, null, '2024-12-31 23:59:59.000000', '2001:db8::1', 'postfix/smtpd', '12', null, null, 'connect'],
    [null, null, '2024-12-31 23:00:01.500000', 'web1', null, null, null, null, 'last message repeated 2 times'],
    ['user', 'notice', '2024-10-11 22:14:15.000000', null, 'cron', '5', null, null, 'no host'],
  ]);
  expect(rejected(result)).toEqual(lines.slice(6));
});

test('access logs', () => {
  const head = '::1 - - [10/Oct/2024:13:55:36 -0700]';
  const lines = [
    '10.0.0.1 - Ann Lee [10/Oct/2024:13:55:36 +0000] "GET /a b?q=\\"x\\" HTTP/1.1" 200 5000000000 "-" "curl \\"8\\""',
    `${head} "\\x16\\x03" 400 -`,
    `${head} "POST / HTTP/2.0" 204 0 "https://a.example/" "-" "10.0.0.9" 0.004`,
    `${head} "GET / HTTP/1.1" 200 1 "-" "cut`,
  ];
  const at = { client: '::1', logged_at: '2024-10-10 20:55:36.000000' };
  const result = read(lines.join('\n'), { format: 'combined' });
  expect(withoutNulls(result).slice(0, 3)).toEqual([
    {
      client: '10.0.0.1',
      remote_user: 'Ann Lee',
      logged_at: '2024-10-10 13:55:36.000000',
      method: 'GET',
      path: '/a b?q=\\"x\\"',
      protocol: 'HTTP/1.1',
      status: '200',
      bytes: '5000000000',
      user_agent: 'curl \\"8\\"',
    },
    { ...at, path: '\\x16\\x03', status: '400' },
    expect.objectContaining({ ...at, referrer: 'https://a.example/', extra: '"10.0.0.9" 0.004' }),
  ]);
  expect(rejected(result)).toEqual(lines.slice(3));
});

describe('log4j', () => {
  const TRACE = 'java.io.IOException: full\n\tat a.B.c(B.java:1)\n\nCaused by: x';
  const FIRST = `2024-01-31 08:00:00,123 ERROR [pool [1] a] a.B - failed - badly\n${TRACE}\n`;
  const LOG = `\tat cut.Off(Off.java)\n${FIRST}\n2024-01-31 08:00:01,000 INFO  [main] a.C - \n`;

  test.each([Infinity, 30, 1])('a stack trace belongs to its line, with %d bytes at a time', (step) => {
    const result = read(LOG.replaceAll('\n', '\r\n'), LOG4J, { step, restarts: true });
    expect(valuesOf(result)).toEqual([
      ['2024-01-31 08:00:00.123000', 'ERROR', 'pool [1] a', 'a.B', `failed - badly\n${TRACE}`],
      ['2024-01-31 08:00:01.000000', 'INFO', 'main', 'a.C', ''],
    ]);
    expect(rejected(result)).toEqual(['\tat cut.Off(Off.java)']);
  });

  test('the last record waits until the file is quiet, and for a half line', () => {
    expect(read(FIRST, LOG4J, { end: 'open' }).consumed).toBe(0);
    expect(read(FIRST, LOG4J, { end: 'quiet' }).consumed).toBe(FIRST.length);
    expect(read(`${FIRST}\tat a.`, LOG4J, { end: 'quiet' }).consumed).toBe(0);
  });

  test('a trace that never ends is rejected in bounded pieces', () => {
    const text = `${FIRST}${'\tat a.B.c(B.java:1)\n'.repeat(50)}${'x'.repeat(999)}\n${FIRST}`;
    const result = read(text, { ...LOG4J, maxRecordBytes: 200 }, { step: 50 });
    expect([result.offsets, result.rejects[0].offset]).toEqual([[text.length - FIRST.length], 0]);
  });

  test('named dates, zones, context keys and a column for exceptions', () => {
    const pattern = ['%d{ISO8601}{Asia/Tokyo} %5level (%F:%L) %X{requestId} 100%% %msg%n%ex'];
    const text =
      '2024-01-31T09:00:00,000  WARN (B.java:7) 007 100% slow\nboom\n2024-01-31 09:00:00,000 ERROR (?:?)  100% x';
    expect(withoutNulls(read(text, { format: 'log4j', pattern }))).toEqual([
      {
        logged_at: '2024-01-31 00:00:00.000000',
        level: 'WARN',
        file_name: 'B.java',
        line_number: '7',
        requestid: '007',
        message: 'slow',
        exception: 'boom',
      },
      { logged_at: '2024-01-31 00:00:00.000000', level: 'ERROR', file_name: '?', requestid: '', message: 'x' },
    ]);
  });

  test.each(['%d %highlight{%p} %m', '%d %p', '%d%n%m'])('%s is refused', (layout) => {
    expect(() => read('', { format: 'log4j', pattern: [layout] })).toThrow(/log4j pattern/);
  });
});

test('regex: several patterns, further lines, and a column that no group gives', () => {
  const options = { format: 'regex', pattern: ['^(?<n>\\d+) (?<text>.*)', '^#(?<tag>\\w+)'], multiline: true };
  expect(withoutNulls(read('1 a\n b\n#x\n', options))).toEqual([{ n: '1', text: 'a\n b' }, { tag: 'x' }]);
  expect(() => read('', { ...options, columns: declared({ txet: 'string' }) })).toThrow(/no column txet/);
});

test.each([
  ['{"a":1}\nbad\n{"a":2}\n{"a":3}\n', { format: 'json' }],
  ['Oct 11 22:14:15 web1 su: a, b\n', { format: 'syslog' }],
  ['::1 - - [10/Oct/2024:13:55:36 -0700] "GET / HTTP/1.1" 200 1\n', { format: 'combined' }],
  ['2024-01-31 08:00:00,123 ERROR [main] a.B - x\n\tat a\n\tat b\n', LOG4J],
  ['at=info msg="a, b"\n', { format: 'logfmt' }],
  ['Title\na;b\n1;2\n', { format: 'delimited', delimiter: ';', header: true }],
  ['1|a=b\n2|c=d\n', { format: 'delimited', delimiter: '|', header: false }],
  ['08:00:00,123 started\n08:00:01,456 stopped\n', LINES],
  ['2024-01-31T08:00:00Z INFO started\n', LINES],
  ['Starting up\nReady\n', LINES],
])('the format of %j is detected', (sample, expected) => {
  expect(detectFormat(Buffer.from(sample), {})).toEqual(expected);
});
