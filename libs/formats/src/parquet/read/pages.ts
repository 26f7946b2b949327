import { type Column, batchOf } from '@millrace/core';
import { crc32 } from '@node-rs/crc32';
import type { Decompress } from '../../compression.js';
import { unreadableFile } from '../../files/faults.js';
import { type FileScanner, inflateBlock } from '../../files/file-scanner.js';
import { MAX_BATCH_ITEMS, MAX_BLOCK_BYTES } from '../../files/limits.js';
import { bitWidthOf, damaged, Encoding, PageKind, Physical } from '../format.js';
import { ByteReader } from './byte-reader.js';
import { HybridDecoder } from './hybrid-decoder.js';
import type { LeafType } from './leaf-types.js';
import type { Levels } from './schema.js';
import { Struct } from './thrift-reader.js';
import { decodeValues } from './value-encodings.js';

/** A header has statistics, which old writers do not cut short. */
const HEADER_READS = [16 * 1024, 16 * 1024 * 1024];

/** Values, none of them NULL. */
export interface ValueSet {
  readonly column: Column;
  readonly count: number;
}

export interface DataPage {
  /** Its entries: values, NULLs and empty lists. */
  readonly length: number;
  /** Absent if every level is 0. */
  readonly definitions: HybridDecoder | undefined;
  readonly repetitions: HybridDecoder | undefined;
  readonly values: ValueSet;
  /** Which of `values` come next. Without it, they come in order. */
  readonly picks?: HybridDecoder;
}

const BOOLEANS: ValueSet = { column: batchOf([{ kind: 'boolean' }], [[false], [true]]).columns[0], count: 2 };

/** The pages of one column chunk. */
export class PageReader {
  private dictionary: ValueSet | undefined;

  constructor(
    private readonly chunk: FileScanner,
    private readonly leaf: LeafType,
    private readonly greatest: Levels,
    private readonly decompress: Decompress | undefined,
  ) {}

  async next(): Promise<DataPage> {
    for (;;) {
      const header = await this.nextHeader();
      const [kind, inflatedBytes, storedBytes] = [header.count(1), header.count(2), header.count(3)];
      if (Math.max(inflatedBytes, storedBytes) > MAX_BLOCK_BYTES)
        throw damaged(`a page claims more than ${MAX_BLOCK_BYTES} bytes`);
      const stored = await this.chunk.next(storedBytes);
      if (header.has(4) && (crc32(stored) | 0) !== header.optional(4)) throw damaged('a page fails its checksum');
      if (kind === PageKind.Data) return this.firstVersion(header.struct(5), this.inflate(stored, inflatedBytes));
      if (kind === PageKind.DataV2) return this.secondVersion(header.struct(8), stored, inflatedBytes);
      if (kind !== PageKind.Dictionary) throw damaged('a page is of no known kind');
      this.dictionary = this.decode(this.inflate(stored, inflatedBytes), Encoding.Plain, header.struct(7).count(1));
    }
  }

  private async nextHeader(attempt = 0): Promise<Struct> {
    const input = new ByteReader(await this.chunk.peek(HEADER_READS[attempt]));
    let header: Struct;
    try {
      header = new Struct(input);
    } catch (error) {
      if (input.at > input.bytes.length && attempt + 1 < HEADER_READS.length) return this.nextHeader(attempt + 1);
      throw error;
    }
    await this.chunk.next(input.at);
    return header;
  }

  private firstVersion(header: Struct, body: Buffer): DataPage {
    const input = new ByteReader(body);
    const levels = (greatest: number, encoding: number): Buffer => {
      if (greatest === 0 || encoding === Encoding.Rle) return greatest === 0 ? input.take(0) : input.takeSized();
      throw unreadableFile('Parquet', 'the BIT_PACKED levels of early writers', 'Write it again with a later one.');
    };
    const repetitions = levels(this.greatest.repetition, header.count(4));
    const definitions = levels(this.greatest.definition, header.count(3));
    return this.pageOf(header.count(1), repetitions, definitions, header.count(2), input.rest());
  }

  /** Its levels are never compressed. */
  private secondVersion(header: Struct, stored: Buffer, inflatedBytes: number): DataPage {
    const input = new ByteReader(stored);
    const [repetitions, definitions] = [input.take(header.count(6)), input.take(header.count(5))];
    const valueBytes = inflatedBytes - input.at;
    // zstd's decoder would take a negative size for a huge one, and write over its own memory.
    if (valueBytes < 0) throw damaged('a page is smaller than its levels');
    const values = header.optional(7) === 0 ? input.rest() : this.inflate(input.rest(), valueBytes);
    return this.pageOf(header.count(1), repetitions, definitions, header.count(4), values);
  }

  private pageOf(length: number, repetitions: Buffer, definitions: Buffer, encoding: number, body: Buffer): DataPage {
    const decoder = (bytes: Buffer, greatest: number): HybridDecoder | undefined =>
      greatest === 0 ? undefined : new HybridDecoder(bytes, bitWidthOf(greatest), greatest + 1);
    const page = {
      length,
      repetitions: decoder(repetitions, this.greatest.repetition),
      definitions: decoder(definitions, this.greatest.definition),
    };
    if (body.length > 0 && (encoding === Encoding.PlainDictionary || encoding === Encoding.RleDictionary)) {
      const values = this.dictionary;
      if (!values) throw damaged('a page refers to a dictionary that is not there');
      return { ...page, values, picks: new HybridDecoder(body.subarray(1), body[0], values.count) };
    }
    if (body.length > 0 && encoding === Encoding.Rle && this.leaf.physical === Physical.Boolean) {
      return { ...page, values: BOOLEANS, picks: new HybridDecoder(new ByteReader(body).takeSized(), 1, 2) };
    }
    return { ...page, values: this.decode(body, encoding, length) };
  }

  private decode(body: Buffer, encoding: number, most: number): ValueSet {
    if (most > MAX_BATCH_ITEMS && body.length > 0) throw damaged(`a page claims more than ${MAX_BATCH_ITEMS} values`);
    const raw = decodeValues(body, encoding, this.leaf.physical, this.leaf.size, most);
    return { column: this.leaf.convert(raw), count: raw.count };
  }

  private inflate(stored: Buffer, length: number): Buffer {
    if (length === 0) return stored.subarray(0, 0);
    const bytes = this.decompress ? inflateBlock('Parquet', this.decompress, stored, length) : stored;
    if (bytes.length !== length) throw damaged('a page differs from its listed size');
    return bytes;
  }
}
