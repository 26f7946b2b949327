import { layoutOfAvroKeys, layoutOfRecords, RecordList } from '@millrace/contracts';
import { KeyedDecoder, recordAsJson, RecordDecoder } from '@millrace/formats';
import { NameBook } from '@millrace/schema';
import fc from 'fast-check';
import { debeziumSchema, debeziumSource } from '../../../libs/formats/test/avro-debezium.js';
import { anyChanges, recordSchema, recordsOf, topicOf } from '../../../libs/formats/test/avro-events.js';
import { anyNestedRecords } from '../../../libs/formats/test/avro-nested.js';
import { oracleFor } from '../../../libs/formats/test/avro-oracle.js';
import { SEED } from '../../support/seed.js';
import { ensure, ensureSound, type Target } from '../harness.js';
import { AVRO_WORDS } from '../parts/avro.js';

const marked = (type: string, name: string, more = {}) => ({ type, 'connect.name': `io.debezium.${name}`, ...more });
const fixed = (size: number, logicalType: string) => ({ type: 'fixed', name: logicalType, size, logicalType });
const point = JSON.parse(recordSchema({ wkb: 'bytes', srid: ['null', 'int'] }));

/** A type of each conversion, with a value. */
const CONVERTED = Object.entries({
  zoned: [marked('string', 'time.ZonedTimestamp'), '2024-03-10T02:30:00.5+08:00'],
  day: [marked('string', 'time.IsoDate'), '2024-03-10Z'],
  clock: [marked('string', 'time.IsoTime'), '02:30:00.5Z'],
  span: [marked('long', 'time.MicroTime'), -3_723_000_004n],
  nanos: [{ type: 'long', logicalType: 'timestamp-nanos' }, 1_700_000_000_000_000_000n],
  bits: [marked('bytes', 'data.Bits', { 'connect.parameters': { length: '12' } }), Buffer.of(1, 2)],
  wide: [{ type: 'bytes', logicalType: 'decimal', precision: 65, scale: 30 }, Buffer.of(1, 2, 3)],
  big: [{ type: 'bytes', logicalType: 'big-decimal' }, Buffer.of(2, 9, 4)],
  uuid: [fixed(16, 'uuid'), Buffer.alloc(16, 1)],
  duration: [fixed(12, 'duration'), Buffer.alloc(12, 1)],
  kind: [{ type: 'enum', name: 'Kind', symbols: ['a', 'b'] }, 'b'],
  place: [
    { ...point, name: 'io.debezium.data.geometry.Point' },
    { wkb: Buffer.of(1, 1), srid: 4326 },
  ],
});

/** Each has a value's schema and the value; some have a key too. */
function seeds() {
  const ours = fc.sample(anyChanges, { numRuns: 8, seed: SEED }).flatMap(({ table, transactions }) => {
    const topic = topicOf(table);
    const values = recordsOf(topic.encode(transactions)).flatMap(({ value }) => value ?? []);
    return values.slice(0, 3).map((value) => ({ text: topic.valueText, value }));
  });
  const nested = fc
    .sample(anyNestedRecords, { numRuns: 12, seed: SEED })
    .map(({ text, records }) => ({ text, value: oracleFor(text).encode(records[0]) }));
  const keyed = CONVERTED.map(([name, [type, held]]) => {
    const text = debeziumSchema([{ name, type }]);
    const keyText = recordSchema(name === 'place' ? { id: 'int' } : { [name]: type });
    const value = oracleFor(text).encode({ after: { [name]: held }, source: debeziumSource, op: 'c' });
    return { text, value, keyText, key: oracleFor(keyText).encode({ id: 1, [name]: held }) };
  });
  return [...ours, ...nested, ...keyed];
}

function read({ text, value, keyText, key = null, mode }): void {
  if (mode === 'json') return void JSON.parse(recordAsJson(text, value));
  const book = new NameBook();
  const keys = keyText && mode === 'mirror' && layoutOfAvroKeys([{ id: 1, schema: keyText }], book);
  const layout = layoutOfRecords(text, book);
  const decoder = keys ? new KeyedDecoder(layout, keys) : new RecordDecoder(layout, mode);
  try {
    decoder.read(RecordList.of([{ key, value }]), 0);
  } catch (error) {
    ensure(decoder.length === 0, 'a refused record left a row');
    throw error;
  }
  ensureSound(decoder.take().rows);
}

const MODES = ['mirror', 'mirror', 'append', 'json'];

export const avroRecords: Target = {
  name: 'Avro records and keys',
  cases: 600,
  refusals: ['bad-record', 'unsupported'],
  seeds,
  mutate(seed, mutator) {
    const part = seed.key && mutator.oneIn(2) ? 'key' : 'value';
    const changed = Buffer.concat([seed[part].subarray(0, 5), mutator.damage(seed[part].subarray(5))]);
    return { ...seed, [part]: changed, mode: mutator.pick(MODES) };
  },
  read,
};

export const avroSchemas: Target = {
  name: 'Avro schemas',
  cases: 600,
  refusals: ['bad-record', 'unsupported', 'unknown-format'],
  seeds,
  mutate(seed, mutator) {
    const part = seed.key && mutator.oneIn(3) ? 'keyText' : 'text';
    const changed = JSON.stringify(mutator.reshape(JSON.parse(seed[part]), AVRO_WORDS));
    return { ...seed, [part]: changed, mode: mutator.pick(MODES) };
  },
  read,
};
