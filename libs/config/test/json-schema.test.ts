import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema, parseConfig } from '../src/index.js';

const fits = new Ajv({ strict: false }).compile(configJsonSchema());
const env = { N: '3', YES: 'true', LEVEL: 'warn', ACID: 'acid', HOST: 'a', FORMAT: 'json' };
const load = (text) => parseConfig(text, 'test', { env, directory: '.' });

const sink = (keys) => `sinks: { s: { type: acid, topics: t, database: d, ${keys} } }`;
const log = (keys) => `sources: { s: { type: log, paths: p, ${keys} } }`;

test.each([
  [true, 'kafka: { brokers: "a:1" }'],
  [true, 'kafka: { brokers: ["${HOST}:1"], topics: { partitions: "${N}", replication: "2" } }'],
  [true, 'logLevel: "${LEVEL}"'],
  [true, 'sinks: { s: { type: "${ACID}", topics: t, database: d } }'],
  [true, sink('adopt: "${YES}", compactAfter: "1${N}"')],
  [true, sink('partitionBy: [a, { name: b, value: 1 }], buckets: { by: id, count: 2, version: 1 }')],
  [true, log('format: "${FORMAT}", nulls: "-", timestamps: { a: epoch_millis, b: [epoch_millis] }')],
  [true, log('columns: [b: int, a: string]')],
  [false, 'kafka: { brokers: "a:1", topic: {} }'],
  [false, 'kafka: { brokers: [] }'],
  [false, 'kafka: { brokers: "a:1", topics: { partitions: many } }'],
  [false, 'kafka: { brokers: "a:1", topics: { partitions: 0 } }'],
  [false, 'kafka: "${HOST}"'],
  [false, 'logLevel: loud'],
  [false, 'sources: { millrace: { type: log, paths: p } }'],
  [false, 'sources: { "${HOST}": { type: log, paths: p } }'],
  [false, 'sinks: { s: { type: acid, topics: t } }'],
  [false, sink('format: orc')],
  [false, sink('buckets: { by: id, count: 2, version: "${N}" }')],
])('the schema and the loader both say %s of %s', (isValid, text) => {
  expect(fits(parse(text))).toBe(isValid);
  if (isValid) load(text);
  else expect(() => load(text)).toThrow('is not valid');
});

test('a key keeps its description and default for the editor', () => {
  expect(configJsonSchema().properties.kafka.properties.topics.properties.partitions).toMatchObject({
    description: expect.stringContaining('Partitions'),
    default: 1,
  });
});

test('columns as a list keep their order, and each is one name', () => {
  expect(load(log('columns: [b: int, a: string]')).sources.s.columns.map(({ name }) => name)).toEqual(['b', 'a']);
  expect(() => load(log('columns: [a: int, a: string]'))).toThrow('a name comes twice');
  expect(() => load(log('columns: [{ b: int, a: string }]'))).toThrow('one `name: type` in each item');
  expect(() => load(log('columns: [a, b]'))).toThrow('one `name: type` in each item');
});
