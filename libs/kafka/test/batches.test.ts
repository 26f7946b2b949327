import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { RecordList } from '@millrace/contracts';
import { crc32c } from '@node-rs/crc32';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BatchBuffers } from '../src/batch-buffers.js';
import { readBatches } from '../src/batch-reader.js';
import { BATCH_OVERHEAD, BatchWriter } from '../src/batch-writer.js';

const require = createRequire(import.meta.url);
const { RecordBatch } = require('kafkajs/src/protocol/recordBatch/v0');
const Record = require('kafkajs/src/protocol/recordBatch/record/v0');
const decodeBatch = require('kafkajs/src/protocol/recordBatch/v0/decoder');
const Decoder = require('kafkajs/src/protocol/decoder');
const stockCrc = require('kafkajs/src/protocol/recordBatch/crc32C');

const PRODUCER = { producerId: 2 ** 40 + 5, producerEpoch: 3 };
const [TRANSACTIONAL, CONTROL, LOG_APPEND_TIME] = [0x10, 0x20, 0x08];

const filled = (length, byte) => Buffer.alloc(length, Buffer.of(byte, 1, 2, 3, 4, 5, 6));
const someBytes = fc.oneof(
  { weight: 4, arbitrary: fc.uint8Array({ maxLength: 70, size: 'max' }).map((bytes) => Buffer.from(bytes)) },
  fc.tuple(fc.integer({ min: 8150, max: 8200 }), fc.nat(255)).map(([length, byte]) => filled(length, byte)),
);
const headers = fc.uniqueArray(fc.tuple(fc.stringMatching(/^h[a-zé]{0,5}$/), someBytes), {
  maxLength: 2,
  selector: ([name]) => name,
});
const record = fc.record({ key: fc.option(someBytes), value: fc.option(someBytes), headers, partition: fc.nat(2) });

const text = ({ key, value, headers }) =>
  [key, value, ...headers.flat()].map((part) => part?.toString('latin1') ?? null);

function written(lists, maxBatchBytes, producer = PRODUCER) {
  const batches = [];
  const buffers = new BatchBuffers();
  const writer = new BatchWriter({ name: 't', partitions: 3, maxBatchBytes }, producer, buffers, (partition, batch) => {
    batches.push({ partition, batch: Buffer.from(batch) });
    buffers.giveBack(batch.fill(0xff));
  });
  for (const records of lists) writer.add(RecordList.of(records));
  writer.drain();
  return batches;
}

async function stockBatch(records, fields = {}) {
  const encoded = records.map((one, offsetDelta) =>
    Record({ offsetDelta, ...one, headers: Object.fromEntries(one.headers ?? []) }),
  );
  return (await RecordBatch({ lastOffsetDelta: records.length - 1, records: encoded, ...fields })).buffer;
}

/** Mends the length and the checksum, so that only the change shows. */
function changed(batch, { attributes, records = batch.subarray(61) } = {}) {
  const bytes = Buffer.concat([batch.subarray(0, 61), records]);
  if (attributes !== undefined) bytes.writeInt16BE(attributes, 21);
  bytes.writeInt32BE(bytes.length - 12, 8);
  bytes.writeUInt32BE(crc32c(bytes.subarray(21)), 17);
  return bytes;
}

function read(bytes, offset = 0, aborted = []) {
  const { lists, nextOffset } = readBatches(bytes, aborted, { topic: 't', partition: 0, offset });
  const records = lists.flatMap((list) =>
    Array.from({ length: list.length }, (_, i) => ({
      ...list.at(i),
      offset: list.offsets[i],
      timestamp: list.timestamps[i],
    })),
  );
  return { lists, records, nextOffset };
}

const plain = (value) => ({ key: null, value: Buffer.from(value) });
const valuesIn = ({ records }) => records.map(({ value }) => String(value));

describe('writing', () => {
  test("kafkajs reads back each partition's records, in batches within the limit and in sequence", async () => {
    const lists = fc.array(fc.array(record, { maxLength: 90, size: 'max' }), { maxLength: 4 });
    const property = fc.asyncProperty(lists, fc.constantFrom(33_000, 100_000, 2 ** 24), async (input, limit) => {
      const found = [[], [], []];
      for (const { partition, batch } of written(input, limit)) {
        const decoded = await decodeBatch(new Decoder(batch));
        expect(batch.length).toBeLessThanOrEqual(limit);
        expect(batch.readUInt32BE(17)).toBe(stockCrc(batch.subarray(21)));
        expect(decoded).toMatchObject({
          inTransaction: true,
          producerId: String(PRODUCER.producerId),
          producerEpoch: PRODUCER.producerEpoch,
          firstSequence: found[partition].length,
          lastOffsetDelta: decoded.records.length - 1,
        });
        expect(decoded.records.map(({ offset }) => Number(offset))).toEqual([...decoded.records.keys()]);
        found[partition].push(...decoded.records.map((one) => text({ ...one, headers: Object.entries(one.headers) })));
      }
      const sentTo = (partition) => input.flat().filter((one) => one.partition === partition);
      expect(found).toEqual([0, 1, 2].map((partition) => sentTo(partition).map(text)));
    });
    await fc.assert(property, { numRuns: 60 });
  });

  test('a record of the promised size fits, and a larger one is refused', () => {
    const sized = (bytes) => [[{ key: filled(300, 1), value: filled(bytes - 300, 2) }]];
    expect(written(sized(2e6 - BATCH_OVERHEAD), 2e6)[0].batch.length).toBeLessThanOrEqual(2e6);
    expect(() => written(sized(2e6 - BATCH_OVERHEAD + 1), 2e6)).toThrow(
      expect.objectContaining({ code: 'limit-exceeded' }),
    );
  });

  test('a header may have no value', () => {
    const [{ batch }] = written([[{ key: null, value: null, headers: [['h', null]] }]], 1000);
    expect(read(batch).records).toMatchObject([{ key: null, value: null, headers: [['h', null]] }]);
  });
});

describe('reading', () => {
  test("gives kafkajs's records from any offset, and leaves a batch that was cut short", async () => {
    const timed = fc.tuple(record, fc.integer({ min: -1e12, max: 1e12 }));
    const batch = fc.record({ records: fc.array(timed, { minLength: 1 }), compression: fc.nat(1), gap: fc.nat(3) });
    const property = fc.asyncProperty(
      fc.array(batch, { minLength: 1 }),
      fc.nat(),
      fc.nat(80),
      async (batches, skip, cut) => {
        const [parts, all] = [[], []];
        let next = 2 ** 33;
        for (const { records, compression, gap } of batches) {
          const fields = { firstOffset: (next += gap), firstTimestamp: 2e12, compression };
          const input = records.map(([one, timestampDelta]) => ({ ...one, timestampDelta }));
          parts.push(await stockBatch(input, fields));
          for (const [one, delta] of records) all.push([next++, 2e12 + delta, ...text(one)]);
        }
        const wanted = all.slice(skip % batches[0].records.length);
        const partial = (await stockBatch([plain('x'.repeat(30))], { firstOffset: next })).subarray(0, cut);
        const { records, nextOffset } = read(Buffer.concat([...parts, partial]), wanted[0][0]);
        expect(records.map((one) => [one.offset, one.timestamp, ...text(one)])).toEqual(wanted);
        expect(nextOffset).toBe(next);
      },
    );
    await fc.assert(property, { numRuns: 60 });
  });

  test('hides exactly the aborted records, however producers overlap', async () => {
    const step = fc.tuple(fc.nat(2), fc.constantFrom('send', 'send', 'commit', 'abort', 'outside'));
    const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), fc.nat(), async (steps, skip) => {
      const [log, visible, aborts, open] = [[], [], [], [[], [], []]];
      for (const [producerId, action] of [...steps, [0, 'abort'], [1, 'commit'], [2, 'abort']]) {
        const fields = { firstOffset: log.length, producerId, transactional: action !== 'outside' };
        if (action === 'send' || action === 'outside') {
          (action === 'send' ? open[producerId] : visible).push(log.length);
          // This key is also that of an abort marker.
          log.push(await stockBatch([{ key: Buffer.alloc(4), value: null }], fields));
          continue;
        }
        const sent = open[producerId].splice(0);
        if (action === 'commit') visible.push(...sent);
        else if (sent.length > 0) aborts.push({ producerId, firstOffset: sent[0], marker: log.length });
        const marker = { key: Buffer.of(0, 0, 0, action === 'commit' ? 1 : 0), value: Buffer.alloc(6) };
        log.push(changed(await stockBatch([marker], fields), { attributes: TRANSACTIONAL | CONTROL }));
      }
      const from = skip % log.length;
      const listed = aborts.filter(({ marker }) => marker >= from);
      const { records, nextOffset } = read(Buffer.concat(log.slice(from)), from, listed);
      expect(records.map(({ offset }) => offset)).toEqual(visible.filter((at) => at >= from).sort((a, b) => a - b));
      expect(nextOffset).toBe(log.length);
    });
    await fc.assert(property, { numRuns: 300 });
  });

  test('many small batches are one list over the same bytes', async () => {
    const batches = Array.from({ length: 500 }, (_, firstOffset) => stockBatch([plain('a')], { firstOffset }));
    const bytes = Buffer.concat(await Promise.all(batches));
    const { lists } = read(bytes);
    expect(lists.map(({ length }) => length)).toEqual([500]);
    expect(lists[0].heap.bytes).toBe(bytes);
  });

  test('passes batches that compaction emptied', async () => {
    const empty = await stockBatch([], { firstOffset: 10, lastOffsetDelta: 5 });
    expect(read(empty, 12)).toMatchObject({ lists: [], nextOffset: 16 });
    expect(read(changed(empty, { attributes: TRANSACTIONAL | CONTROL }), 10).nextOffset).toBe(16);
  });

  test("takes the broker's time where the topic says so", async () => {
    const batch = await stockBatch([{ ...plain('a'), timestampDelta: 7 }], { firstTimestamp: 1, maxTimestamp: 900 });
    expect(read(changed(batch, { attributes: LOG_APPEND_TIME })).records[0].timestamp).toBe(900);
  });

  test('reads snappy without the xerial frame', async () => {
    const batch = await stockBatch([plain('bare')]);
    const raw = batch.subarray(61);
    const literal = Buffer.concat([Buffer.of(raw.length, (raw.length - 1) << 2), raw]);
    expect(valuesIn(read(changed(batch, { attributes: 2, records: literal })))).toEqual(['bare']);
  });
});

describe('bad bytes', () => {
  const corrupt = expect.objectContaining({ code: 'corrupt-data', message: expect.stringContaining('topic t') });

  test('any changed bit under the checksum is noticed', async () => {
    const batch = await stockBatch([plain('one'), plain('two')]);
    for (let bit = 17 * 8; bit < batch.length * 8; bit++) {
      const bytes = Buffer.from(batch);
      bytes[bit >> 3] ^= 1 << (bit & 7);
      expect(() => read(bytes)).toThrow(corrupt);
    }
  });

  test.each([
    ['gzip data is damaged', 1, '1f8b0800000000000003'],
    ['snappy data is damaged', 2, '82534e41505059000000000100000001ff'],
    ['lz4 data is damaged', 3, '04224d18604082'],
    ['zstd data is damaged', 4, '28b52ffd'],
    ['unknown codec 5', 5, ''],
  ])('a batch is refused with "%s"', async (message, attributes, records) => {
    const batch = changed(await stockBatch([plain('a')]), { attributes, records: Buffer.from(records, 'hex') });
    expect(() => read(batch)).toThrow(message);
  });

  test('an offset beyond 2^53, which no checksum covers, is refused', async () => {
    const batch = (await stockBatch([plain('a')])).fill(0x7f, 0, 1);
    expect(() => read(batch)).toThrow(corrupt);
  });

  test('a marker with half a key is refused', async () => {
    const marker = await stockBatch([{ key: Buffer.alloc(2), value: null }], { producerId: 1 });
    const bytes = changed(marker, { attributes: TRANSACTIONAL | CONTROL });
    expect(() => read(bytes, 0, [{ producerId: 1, firstOffset: 0 }])).toThrow('marker is damaged');
  });

  test('a batch that would grow without bound is refused', async () => {
    const batch = await stockBatch([plain('a')]);
    const gzipBomb = Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(1 << 20))));
    expect(() => read(changed(batch, { attributes: 1, records: gzipBomb }))).toThrow(corrupt);
    expect(() => read(changed(batch, { attributes: 2, records: Buffer.from('ffffffff0f', 'hex') }))).toThrow(corrupt);
  });

  test('the message format of old brokers is named as such', async () => {
    const batch = await stockBatch([plain('a')]);
    batch[16] = 1;
    expect(() => read(batch)).toThrow(expect.objectContaining({ code: 'unsupported' }));
  });
});
