/** An Avro container as its schema and one block, which can be changed and put together again. */
import { crc32 } from 'node:zlib';
import { Cursor } from '../../../libs/formats/src/avro/cursor.js';
import { compressBlock } from '../../../libs/formats/src/compression.js';
import { type Mutator, zigzag } from '../mutator.js';

export const AVRO_WORDS =
  `null boolean int long float double bytes string record enum fixed array map type name namespace
  fields items values symbols size logicalType precision scale decimal big-decimal uuid duration date time-millis
  timestamp-nanos local-timestamp-millis connect.name connect.type io.debezium.data.Bits io.debezium.time.ZonedTimestamp
  before after op source millrace millrace.name _identity Value R`.split(/\s+/);

const SYNC = Buffer.alloc(16, 7);
const CODECS = {
  null: (block) => block,
  deflate: (block) => compressBlock('zlib', block),
  zstandard: (block) => compressBlock('zstd', block),
  snappy: (block) =>
    Buffer.concat([compressBlock('snappy', block), Buffer.from(Uint32Array.of(crc32(block)).buffer).reverse()]),
};

const sized = (bytes: Uint8Array | string) => Buffer.concat([zigzag(Buffer.byteLength(bytes)), Buffer.from(bytes)]);

/** Of a file that is not compressed. */
export function splitAvro(file: Buffer) {
  const cursor = new Cursor().open(file, 4, file.length);
  const next = () => file.subarray(cursor.pass(cursor.int()), cursor.at);
  const keys = new Map(Array.from({ length: cursor.int() }, () => [String(next()), String(next())]));
  cursor.pass(1 + SYNC.length);
  return { schema: JSON.parse(keys.get('avro.schema')), count: BigInt(cursor.int()), block: next() };
}

export function joinAvro({ schema, count, block }, codec = 'null', change = (stored) => stored, others = {}): Buffer {
  const keys = Object.entries({ 'avro.schema': JSON.stringify(schema), 'avro.codec': codec, ...others });
  const header = [Buffer.from('Obj\x01'), zigzag(keys.length), ...keys.flat().map(sized), zigzag(0), SYNC];
  return Buffer.concat([...header, zigzag(count), sized(change(Buffer.from(CODECS[codec](block)))), SYNC]);
}

export function mutateAvro(parts, mutator: Mutator): Buffer {
  const codec = mutator.pick(Object.keys(CODECS));
  const clock = { 'writer.time.zone': 'Europe/Berlin', 'writer.proleptic': 'false' };
  const withPart = (changed) => joinAvro({ ...parts, ...changed }, codec, undefined, mutator.oneIn(10) ? clock : {});
  return mutator.pick([
    () => withPart({ block: mutator.damage(parts.block) }),
    () => withPart({ block: mutator.damage(parts.block), count: mutator.reshape(parts.count) }),
    () => withPart({ schema: mutator.reshape(parts.schema, AVRO_WORDS) }),
    () => joinAvro(parts, codec, (stored) => mutator.damage(stored)),
    () => mutator.damage(withPart({})),
  ])();
}
