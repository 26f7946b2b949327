import { RecordList } from '@millrace/contracts';
import { crc32c } from '@node-rs/crc32';
import { compressSync } from 'lz4-napi';
import { compressBlock } from '../../../libs/formats/src/compression.js';
import { BatchBuffers } from '../../../libs/kafka/src/batch-buffers.js';
import { ATTRIBUTES, AT } from '../../../libs/kafka/src/batch-layout.js';
import { readBatches } from '../../../libs/kafka/src/batch-reader.js';
import { BatchWriter } from '../../../libs/kafka/src/batch-writer.js';
import { ensure, type Target } from '../harness.js';

const PRODUCER = { producerId: 7, producerEpoch: 0 };
const hex = (text: string) => Buffer.from(text, 'hex');
const littleEndian = (value: number) => Buffer.from(Uint32Array.of(value).buffer);

/** The codec's number, and how a producer packs the records. */
const PACKINGS = [
  ...Array(4).fill([0, (records) => records]),
  [1, (records) => compressBlock('gzip', records)],
  [2, (records) => compressBlock('snappy', records)],
  [
    2,
    (records) => {
      const block = compressBlock('snappy', records);
      return Buffer.concat([hex('82534e41505059000000000100000001'), littleEndian(block.length).reverse(), block]);
    },
  ],
  [
    3,
    (records) => {
      const block = compressSync(records).subarray(4);
      return Buffer.concat([hex('04224d18604082'), littleEndian(block.length), block, littleEndian(0)]);
    },
  ],
  [4, (records) => compressBlock('zstd', records)],
];

/** Mends the length and the checksum. */
function sealedBatch(header: Buffer, records: Uint8Array, attributes = 0): Buffer {
  const bytes = Buffer.concat([header, records], Math.max(AT.records, header.length + records.length));
  bytes[AT.attributes + 1] |= attributes;
  bytes.writeInt32BE(bytes.length - AT.leaderEpoch, AT.length);
  bytes.writeUInt32BE(crc32c(bytes.subarray(AT.attributes)), AT.crc);
  return bytes;
}

function batchParts(records) {
  let batch;
  const topic = { name: 't', partitions: 1, maxBatchBytes: 1e6 };
  const writer = new BatchWriter(topic, PRODUCER, new BatchBuffers(), (_, bytes) => (batch = bytes));
  writer.add(RecordList.of(records));
  writer.drain();
  // The writer stamps the time.
  return {
    header: batch.subarray(0, AT.records).fill(0, AT.baseTimestamp, AT.producerId),
    records: batch.subarray(AT.records),
  };
}

export const kafkaBatches: Target = {
  name: 'Kafka batches',
  cases: 1500,
  refusals: ['corrupt-data', 'unsupported'],
  seeds() {
    const headers = [
      ['file', Buffer.from('app.log')],
      ['none', null],
    ];
    const records = [
      { key: Buffer.from('key'), value: Buffer.alloc(150, 'value'), headers },
      { key: null, value: null },
      { key: Buffer.alloc(0), value: Buffer.from('last'), headers },
    ];
    return [batchParts(records), { ...batchParts([{ key: Buffer.alloc(4), value: Buffer.alloc(6) }]), isMarker: true }];
  },
  mutate({ header, records, isMarker }, mutator) {
    const [codec, pack] = isMarker ? PACKINGS[0] : mutator.pick(PACKINGS);
    const attributes = isMarker ? ATTRIBUTES.control : codec;
    const bytes = mutator.pick([
      () => sealedBatch(mutator.damage(header), pack(records), attributes),
      () => sealedBatch(header, pack(mutator.damage(records)), attributes),
      () => sealedBatch(header, mutator.damage(Buffer.from(pack(records))), attributes),
    ])();
    return { bytes, aborted: isMarker ? [{ producerId: PRODUCER.producerId, firstOffset: 0 }] : [] };
  },
  read({ bytes, aborted }) {
    const { lists, nextOffset } = readBatches(bytes, aborted, { topic: 't', partition: 0, offset: 0 });
    ensure(Number.isSafeInteger(nextOffset), 'the next offset is not exact');
    for (const list of lists) {
      ensure(Math.max(...list.ranges, ...list.headerRanges) <= list.heap.length, 'a record lies outside its batch');
      for (let index = 0; index < list.length; index++) list.at(index);
    }
  },
};
