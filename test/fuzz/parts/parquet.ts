/** A Parquet file as trees and pages that can be changed, and put together again. A struct is an object by field id. */
import { type Mutator, varint, zigzag } from '../mutator.js';

class ThriftReader {
  constructor(
    readonly bytes: Buffer,
    public at: number,
  ) {}

  struct() {
    const fields = {};
    for (let id = 0, head; (head = this.bytes[this.at++]) !== 0;) {
      id = head >> 4 ? id + (head >> 4) : Number(this.value(4));
      fields[id] = (head & 15) <= 2 ? (head & 15) === 1 : this.value(head & 15);
    }
    return fields;
  }

  take(count: bigint): Buffer {
    return this.bytes.subarray(this.at, (this.at += Number(count)));
  }

  private value(wire: number) {
    if (wire === 12) return this.struct();
    if (wire === 3) return BigInt(this.bytes[this.at++]);
    if (wire === 8) return this.take(this.unsigned());
    if (wire === 9) {
      const head = this.bytes[this.at++];
      return Array.from({ length: head >> 4 === 15 ? Number(this.unsigned()) : head >> 4 }, () =>
        this.value(head & 15),
      );
    }
    const value = this.unsigned();
    return (value >> 1n) ^ -(value & 1n);
  }

  private unsigned(): bigint {
    const byte = BigInt(this.bytes[this.at++]);
    return byte < 0x80n ? byte : (byte & 0x7fn) | (this.unsigned() << 7n);
  }
}

function wireOf(value): number {
  if (typeof value === 'boolean') return value ? 1 : 2;
  return typeof value === 'bigint' ? 6 : Buffer.isBuffer(value) ? 8 : Array.isArray(value) ? 9 : 12;
}

export function thrift(value): Buffer {
  if (typeof value === 'boolean') return Buffer.alloc(0);
  if (typeof value === 'bigint') return zigzag(value);
  if (Buffer.isBuffer(value)) return Buffer.concat([varint(value.length), value]);
  if (Array.isArray(value)) {
    return Buffer.concat([Buffer.of(0xf0 | wireOf(value[0])), varint(value.length), ...value.map(thrift)]);
  }
  const fields = Object.entries(value).flatMap(([id, field]) => [Buffer.of(wireOf(field)), zigzag(+id), thrift(field)]);
  return Buffer.concat([...fields, Buffer.of(0)]);
}

/** `chunks` are the pages of each column of each row group, without their checksums. */
export function splitParquet(file: Buffer) {
  const footer = new ThriftReader(file, file.length - 8 - file.readUInt32LE(file.length - 8)).struct();
  const chunks = footer[4]
    .flatMap((group) => group[1])
    .map(({ 3: metadata }) => {
      const input = new ThriftReader(file, Number(metadata[11] || metadata[9]));
      const pages = [];
      for (const end = input.at + Number(metadata[7]); input.at < end;) {
        const { 4: _checksum, ...header } = input.struct();
        pages.push({ header, body: input.take(header[3]) });
      }
      return pages;
    });
  return { footer, chunks };
}

export function parquetWith(data: Buffer[], footer: Buffer): Buffer {
  const [magic, length] = [Buffer.from('PAR1'), Buffer.from(Uint32Array.of(footer.length).buffer)];
  return Buffer.concat([magic, ...data, footer, length, magic]);
}

export function joinParquet({ footer, chunks }, changeFooter = thrift): Buffer {
  const data = chunks.map((pages) => Buffer.concat(pages.flatMap(({ header, body }) => [thrift(header), body])));
  let [index, end] = [0, 4];
  const placed = (chunk) => {
    const { length } = data[index++];
    return {
      3: { 1: chunk[3][1], 4: chunk[3][4], 5: chunk[3][5], 7: BigInt(length), 9: BigInt((end += length) - length) },
    };
  };
  const groups = footer[4].map((group) => ({ ...group, 1: group[1].map(placed) }));
  return parquetWith(data, changeFooter({ ...footer, 4: groups }));
}

export function mutateParquet(parts, mutator: Mutator): Buffer {
  const withPages = (change) => joinParquet({ ...parts, chunks: mutator.withOne(parts.chunks, change) });
  const withPage = (change) => withPages((pages) => mutator.withOne(pages, change));
  const withBody = () =>
    withPage(({ header, body: old }) => {
      const body = mutator.damage(old);
      const size = BigInt(body.length);
      return { header: { ...header, 2: header[2] === header[3] ? size : header[2], 3: size }, body };
    });
  const withHeader = () => withPage(({ header, body }) => ({ header: mutator.reshape(header), body }));
  const withFooter = () => joinParquet(parts, (footer) => thrift(mutator.reshape(footer)));
  return mutator.pick([
    ...Array(3).fill(withBody),
    ...Array(2).fill(withHeader),
    ...Array(2).fill(withFooter),
    () => withPages((pages) => mutator.rearrange(pages)),
    () => joinParquet(parts, (footer) => mutator.damage(thrift(footer))),
    () => mutator.damage(joinParquet(parts)),
  ])();
}
