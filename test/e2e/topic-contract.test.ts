/** Runs the examples of docs/topics.md, and expects what that page shows. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { asyncApiDocument } from '@millrace/contracts';
import { Registry } from '@millrace/kafka';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { EVERY_TYPE, everyTypeRow } from '../support/every-type.js';
import { createTopic } from '../support/foreign-topic.js';
import { PROCESS_ZONE } from '../support/millrace-process.js';
import { PYTHON_EXAMPLES, pythonWith } from '../support/python.js';
import { Scenario, STACK } from '../support/scenario.js';

const PAGE = readFileSync(join(import.meta.dirname, '../../docs/topics.md'), 'utf8');
const firstBlock = (language) => PAGE.split(`\`\`\`${language}\n`)[1].split('```')[0];

async function runExample(script, ...topics) {
  const args = [join(PYTHON_EXAMPLES, script), STACK.kafka.brokers[0], STACK.registry.url, ...topics];
  const env = { ...process.env, TZ: PROCESS_ZONE };
  return (await promisify(execFile)(await pythonWith('confluent_kafka'), args, { env, timeout: 120_000 })).stdout;
}

/** For each column of `EVERY_TYPE`, its two values as Python has them. */
const EXACT = {
  id: [0, 1],
  tiny: [-128, 127],
  small: [-32768, 32767],
  medium: [0, 4294967295],
  big: ['-9223372036854775808', '9007199254740993'],
  huge: ['18446744073709551615', '0'],
  price: ['12345.67', '-0.01'],
  exact: ['1234567890123456789012345678.0000000001', '-1.0000000000'],
  wide: [`0.1${'0'.repeat(29)}`, `-${'9'.repeat(35)}.${'0'.repeat(30)}`],
  single: [Math.fround(0.1), Math.fround(-3.4028234e38)],
  dbl: [2.2250738585072014e-308, 0.30000000000000004],
  day: ['1000-01-01', '9999-12-31'],
  wall: ['2024-03-10T02:30:00.000001', '1901-12-13T20:45:51.999999'],
  moment: ['2024-11-03T08:30:00.123456+00:00', '1970-01-01T00:00:01+00:00'],
  span: ['-838:59:59.00', '00:00:00.01'],
  y: [0, 2155],
  flag: [true, false],
  bits: ['18446744073709551615', '1'],
  doc: ['{"k": 9007199254740993}', '["a|b"]'],
  kind: ['a', 'b|c'],
  tags: ['x,y', ''],
  note: ['x\ny\r|,\t\\\x01猫🙂', '\\N'],
  raw: ['000a0d017c5cff', ''],
  place: ['000000000101000000000000000000f03f0000000000000040', null],
};

test("Python's client reads exact change events past barriers and tombstones, and its records land in Hive", async () => {
  const s = await Scenario.open();
  const [orders, everyType, payments] = [s.topicOf('orders'), s.topicOf('t'), `payments_${s.name}`];
  s.configure({ sink: { ...parse(firstBlock('yaml')).sinks.finance, topics: [payments], database: s.name } });
  const [before, after] = firstBlock('sql').split(/^--.*/m);
  await s.sql(`${before} ${EVERY_TYPE}; ${everyTypeRow(0, 0)}`);
  await createTopic(payments, 2);
  await Promise.all([s.once('mysql-source'), runExample('produce.py', payments)]);
  await s.sql(`${after} TRUNCATE t; ${everyTypeRow(1, 1)}`);
  await s.once();

  // JSON.parse would round the long integers.
  const lines = (await runExample('consume.py', orders, everyType)).replace(/(?<="big": )-?\d+/g, '"$&"');
  const events = lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const eventsOf = (wanted) => events.filter(({ topic }) => topic === wanted);
  const shown = firstBlock('json').replaceAll('erp.shop.orders', orders).split('\n\n');
  expect(eventsOf(orders)).toEqual(shown.map((event) => JSON.parse(event)));
  expect(eventsOf(everyType).map((event) => event.after)).toEqual(
    [0, 1].map((n) => Object.fromEntries(Object.entries(EXACT).map(([name, values]) => [name, values[n]]))),
  );

  const rows = await s.query(`SELECT id, amount, paid, hex(receipt) FROM $.${payments}`);
  const table = rows.map((row) => `| ${row.map((value) => value ?? 'NULL').join(' | ')} |`).sort();
  expect(table).toEqual(PAGE.match(/^\| \d+ \|.*/gm));

  const [{ schema }] = await new Registry(STACK.registry).versions(`${orders}-value`);
  expect(JSON.parse(schema).fields).toEqual(asyncApiDocument().channels.changes.messages.change.payload.schema.fields);
});
