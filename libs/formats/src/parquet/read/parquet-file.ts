import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { ColumnBatch } from '@millrace/core';
import { type Decompress, decompressorFor } from '../../compression.js';
import { tooManyColumns, unreadableFile } from '../../files/faults.js';
import { FileScanner, readExactly, withBytesHeld } from '../../files/file-scanner.js';
import { MAX_FILE_COLUMNS } from '../../files/limits.js';
import { hiveZoneOf } from '../../files/local-time.js';
import type { DataFile, RandomAccessFile } from '../../files/types.js';
import { CODECS, damaged, MAGIC } from '../format.js';
import { assemble } from './assemble.js';
import { ByteReader } from './byte-reader.js';
import { ChunkReader, type LeafRows } from './chunk-reader.js';
import type { Clocks } from './leaf-types.js';
import { PageReader } from './pages.js';
import { leavesOf, type Node, rootOf } from './schema.js';
import { Struct } from './thrift-reader.js';

const TAIL_BYTES = 64 * 1024;
const MAX_FOOTER_BYTES = 32 * 1024 * 1024;
/** A row group up to this size is fetched at once; a larger one in this many bytes, shared among its columns. */
const GROUP_READ_BYTES = 16 * 1024 * 1024;
const BATCH_ROWS = 8192;

export async function openParquetFile(whole: RandomAccessFile): Promise<DataFile> {
  const { size } = whole;
  const source = await withBytesHeld(whole, 'Parquet', Math.max(0, size - TAIL_BYTES), size);
  const end = size - 4 - MAGIC.length;
  const tail = end < MAGIC.length ? undefined : await readExactly(source, 'Parquet', end, size - end);
  if (tail?.toString('latin1', 4) !== MAGIC) throw damaged('it does not end as a Parquet file does');
  const length = tail.readUInt32LE();
  if (length > Math.min(end - MAGIC.length, MAX_FOOTER_BYTES)) throw damaged(`its footer claims ${length} bytes`);
  const footer = new Struct(new ByteReader(await readExactly(source, 'Parquet', end - length, length)));
  if (footer.has(8)) throw unreadableFile('Parquet', 'encrypted columns', 'Store it without encryption.');
  const root = rootOf(footer.structs(2), clocksOf(footer));
  if (root.type.kind !== 'struct') throw damaged('it has no columns');
  if (leavesOf(root).length > MAX_FILE_COLUMNS) throw tooManyColumns('Parquet');
  const groups = footer.structs(4);
  // Some writers leave the count at 0.
  if (footer.count(3) > 0 && groups.reduce((sum, group) => sum + group.count(3), 0) !== footer.count(3)) {
    throw damaged('its row groups do not add up to its count of rows');
  }
  async function* batches(): AsyncGenerator<ColumnBatch> {
    for (const group of groups) if (group.count(3) > 0) yield* readGroup(source, root, group);
  }
  return { format: 'parquet', fields: root.type.fields, batches };
}

/** Hive and Spark say in the footer when they depart from the proleptic calendar and from UTC. */
function clocksOf(footer: Struct): Clocks {
  const keys = new Map(footer.structs(5).map((pair) => [pair.text(1), pair.text(2)]));
  const isFromHive4 = keys.has('writer.date.proleptic') && footer.text(6).startsWith('parquet-mr');
  return {
    dates: { hybrid: keys.get('writer.date.proleptic') === 'false' || keys.has('org.apache.spark.legacyDateTime') },
    int64: { hybrid: keys.has('org.apache.spark.legacyDateTime') },
    int96: { zone: hiveZoneOf(keys), hybrid: isFromHive4 || keys.has('org.apache.spark.legacyINT96') },
  };
}

async function* readGroup(source: RandomAccessFile, root: Node, group: Struct): AsyncGenerator<ColumnBatch> {
  const readers = await chunkReaders(source, leavesOf(root), group);
  for (let left = group.count(3); left > 0;) {
    let rows = Math.min(left, BATCH_ROWS);
    for (const reader of readers) rows = Math.min(rows, await reader.rowsAhead());
    const leaves: LeafRows[] = [];
    for (const reader of readers) leaves.push(await reader.take(rows));
    yield new ColumnBatch(assemble(root.children, leaves.reverse(), rows), rows);
    left -= rows;
  }
  for (const reader of readers) reader.finish();
}

async function chunkReaders(whole: RandomAccessFile, leaves: readonly Node[], group: Struct): Promise<ChunkReader[]> {
  const chunks = group.structs(1).map((chunk) => {
    const metadata = chunk.struct(3);
    // Some writers put 0 for no dictionary.
    const start = Math.min(metadata.optional(11) || Infinity, metadata.count(9));
    const end = start + metadata.count(7);
    if (start < MAGIC.length || end > whole.size) throw damaged('a column lies outside the file');
    return { metadata, start, end };
  });
  if (chunks.length !== leaves.length) throw damaged('a row group and the schema differ in their columns');
  const [first, last] = [chunks[0].start, chunks[chunks.length - 1].end];
  const source =
    last > first && last - first <= GROUP_READ_BYTES ? await withBytesHeld(whole, 'Parquet', first, last) : whole;
  const readers: ChunkReader[] = [];
  for (const [index, { metadata, start, end }] of chunks.entries()) {
    const { leaf, defined, row } = leaves[index];
    if (leaf?.physical !== metadata.count(1)) throw damaged('a column differs from its type in the schema');
    const bytes = new FileScanner(source, 'Parquet', start, end, Math.ceil(GROUP_READ_BYTES / chunks.length));
    const pages = new PageReader(bytes, leaf, { ...row, definition: defined }, await decompressorOf(metadata.count(4)));
    readers.push(new ChunkReader(pages, leaves[index], metadata.count(5)));
  }
  return readers;
}

async function decompressorOf(number: number): Promise<Decompress | undefined> {
  const codec = CODECS.at(number);
  if (codec === 'none') return undefined;
  if (codec === 'gzip') return (block, limit) => gunzipSync(block, { maxOutputLength: limit });
  if (codec === 'brotli') return (block, limit) => brotliDecompressSync(block, { maxOutputLength: limit });
  if (codec === 'snappy' || codec === 'zstd' || codec === 'lz4') return decompressorFor(codec);
  throw unreadableFile('Parquet', `the codec ${codec ?? number}`, 'Write it again with Snappy, gzip or zstd.');
}
