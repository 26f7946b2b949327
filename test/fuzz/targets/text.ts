import { isUtf8 } from 'node:buffer';
import { detectFormat, TextReader } from '@millrace/formats';
import { declared } from '../../../libs/formats/test/text-reading.js';
import { ensure, ensureSound, REFUSED, type Target } from '../harness.js';

const WORDS = [
  ['"', '""', '\\', '\\u', '\\ud83d', '\\N', ',', ';', '\t', '|', '\x01', '\n', '\r', '\r\n', '\0', ' ', '\ufeff', 'é'],
  ['{', '}', '[', ']', '{"a":', '"a":', 'null', 'true', 'a=', '<1>1 ', 'sep=;\n', '#', 'xxxxxxxxxxxx'],
  ['0', '9', '-', '+', '.', ':', 'e', 'E999', 'e-99999999999', 'NaN', 'T', 'Z', '+99:99', '0000', '02-30', '24:60:60'],
].flat();

const TYPED = declared({ a: 'tinyint', b: 'float', c: 'decimal(38,10)', d: 'date', e: 'timestamp', f: 'boolean' });
const VALUES = '-7,1.5e3,12345678901234567890.5,2024-02-29,2024-03-10 02:30:00.123456,true\n';
const EXACT = { delimiter: ',', lineEnd: '\n', escapedBy: '\\', rawNull: '\\N', escapedLineEnds: true };
const LINE = '2024-01-31 08:00:00,123 ERROR [main] a.B - x\n';

const DELIMITED = [
  [{}, 'id,name,at\n1,"a,""b""\nc",2024-01-31T08:00:00Z\n2,\\N,2024-01-31 08:00:00+01:00\n'],
  [{}, 'Title\r\n\r\nn;price;day\r\n1; 1,50;31.01.2024\r\n2; -2,25;01.02.2024\r\n'],
  [{ escape: '\\', delimiter: '||', header: false }, '1||a\\||b||x\\n\n2||c||d\n'],
  [{ columns: TYPED, timeZone: 'Europe/Berlin' }, VALUES],
  [{ columns: TYPED, exact: { ...EXACT, rules: 'sqoop', enclosedBy: '"' } }, VALUES],
  [{ columns: declared({ a: 'string', b: 'double' }), exact: { ...EXACT, rules: 'hive' } }, 'a\\,b\\n,1e-5\n\\N\n'],
].map(([options, text]) => [{ format: 'delimited', ...options }, text]);

const OBJECT =
  '{"id":1,"n":-1.5e2,"s":"a\\n\\u00e9\\ud83d\\ude42","o":{"t":"2024-01-31T08:00:00Z","l":[1,{"b":null}]},"y":true}\n';
const JSON_LINES = [
  [{}, OBJECT],
  [{ flatten: false }, OBJECT],
  [{ columns: declared({ id: 'int', n: 'decimal(9,2)' }), otherColumns: 'ignore' }, OBJECT],
  [
    { timestamps: { t: { format: ['epoch_millis', 'dd MMM yyyy hh:mm a'] } } },
    '{"t":1700000000000}\n{"t":"01 Feb 2024 08:00 PM"}\n',
  ],
].map(([options, text]) => [{ format: 'json', ...options }, text]);

const LOGS = [
  [{ format: 'lines' }, 'one\r\ntwo\n'],
  [{ format: 'logfmt' }, 'at=info msg="a \\"b\\"" n=1.5 flag\n'],
  [
    { format: 'syslog' },
    'Oct 11 22:14:15 web1 su[7]: a, b\n<34>1 2024-10-11T22:14:15.003Z h app 7 ID [a b="c\\]"] text\n',
  ],
  [{ format: 'combined' }, '::1 - bob [10/Oct/2024:13:55:36 -0700] "GET /a\\"b HTTP/1.1" 200 1 "-" "agent \\x41"\n'],
  [{ format: 'log4j', pattern: ['%d %-5p [%t] %c - %m%n'] }, `${LINE}\tat a\n\tat b\n`],
  [
    { format: 'regex', pattern: ['^(?<n>\\d+) (?<text>(\\w+ ?)*)$', '#(?<tag>.+?)\\b'], multiline: true },
    '1 a b\n c\n#x\n',
  ],
];

/** Reads as a service would, `step` bytes at a time. */
export function readAll(reader: TextReader, file: Buffer, step: number, state?) {
  let [offset, rejects] = [0, 0];
  for (let written = 0; written < file.length;) {
    written = Math.min(written + step, file.length);
    const end = written === file.length ? 'closed' : 'open';
    for (let chunk; chunk?.consumed !== 0; offset += chunk.consumed) {
      chunk = reader.read(file.subarray(offset, written), { offset, state, end, modifiedMs: 1.73e12 });
      ({ state } = chunk);
      rejects += chunk.rejects.length;
      ensureSound(chunk.rows);
      ensure(
        chunk.rows.columns.every(({ heap }) => isUtf8(heap.view())),
        'text is not UTF-8',
      );
    }
    ensure(written - offset < reader.enoughBytes, 'enough bytes were refused');
  }
  ensure(offset === file.length, 'a closed file was not taken whole');
  return rejects > 0 ? REFUSED : undefined;
}

const target = (name: string, samples): Target => ({
  name,
  cases: 200,
  refusals: ['unsupported', 'limit-exceeded'],
  seeds: () => samples,
  mutate([given, text], mutator) {
    const encoding = given.exact ? 'utf-8' : mutator.pick(['utf-8', 'utf-8', 'utf-8', 'utf-16le', 'windows-1252']);
    const changed = mutator.damage(Buffer.from(text.repeat(2)), WORDS);
    const file = encoding === 'utf-16le' ? Buffer.from(String(changed), encoding) : changed;
    const options = { ...given, encoding, maxRecordBytes: mutator.pick([16, 100, 65_536, 65_536, 65_536, 65_536]) };
    const step = mutator.oneIn(2) ? Infinity : Math.ceil(file.length / mutator.int(2, 12));
    return { options, file: mutator.oneIn(6) ? mutator.damage(file) : file, step, detects: mutator.oneIn(100) };
  },
  read({ options, file, step, detects }) {
    if (detects) detectFormat(file, { encoding: options.encoding });
    return readAll(new TextReader(options), file, step);
  },
});

export const delimited = target('delimited text', DELIMITED);
export const jsonLines = target('JSON lines', JSON_LINES);
export const logs = target('log formats', LOGS);
