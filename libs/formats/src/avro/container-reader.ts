import { type ColumnBatch, hasCode, MillraceError, RowKind } from '@millrace/core';
import { type AvroReading, NameBook, parseAvroSchema, ReadingFinder } from '@millrace/schema';
import { crc32 } from '@node-rs/crc32';
import { decompressorFor } from '../compression.js';
import { damagedFile, unheldValue, unreadableFile } from '../files/faults.js';
import { FileScanner, inflateBlock } from '../files/file-scanner.js';
import { MAX_BLOCK_BYTES } from '../files/limits.js';
import { hiveZoneOf, undoClock } from '../files/local-time.js';
import type { DataFile, RandomAccessFile } from '../files/types.js';
import { Cursor } from './cursor.js';
import { type Plan, readStep } from './plan.js';
import { RowReader } from './row-reader.js';

export const AVRO_MAGIC = 'Obj\x01';
export const SYNC_BYTES = 16;

const HEADER_READ_BYTES = 64 * 1024;
const MAX_HEADER_BYTES = 16 * 1024 * 1024;
const MAX_INT_BYTES = 5;
const BATCH_ROWS = 8192;
const BATCH_BYTES = 4 * 1024 * 1024;

/** An object container file. It holds one block at a time. */
export async function openAvroFile(source: RandomAccessFile): Promise<DataFile> {
  const head = new FileScanner(source, 'Avro', AVRO_MAGIC.length, source.size, HEADER_READ_BYTES);
  const keys = await readKeys(head);
  const sync = await head.next(SYNC_BYTES);
  const readings = readingsOf(keys.get('avro.schema') ?? '');
  const fields = readings.map(({ name, type }) => ({ name, type }));
  const inflate = await inflaterFor(keys.get('avro.codec') ?? 'null');
  const clock = { zone: hiveZoneOf(keys), hybrid: keys.get('writer.proleptic') === 'false' };

  async function* batches(): AsyncGenerator<ColumnBatch> {
    const file = new FileScanner(source, 'Avro', source.size - head.left);
    const reader = new RowReader(fields.map(({ type }) => type));
    const plan = readings.map(readStep);
    const { cursor } = reader;
    const take = (): ColumnBatch => {
      const { rows, lost } = reader.take();
      if (lost.length > 0)
        throw unheldValue('Avro', `${lost[0].text.slice(0, 64)} in the field ${fields[lost[0].column].name}`);
      for (const column of rows.columns) undoClock(column, rows.length, clock);
      return rows;
    };
    let bytes = 0;
    while (file.left > 0) {
      const [count, length] = [await nextInt(file), await nextInt(file)];
      if (length > MAX_BLOCK_BYTES) throw damagedFile('Avro', `a block claims ${length} bytes`);
      const block = inflate(await file.next(length));
      if (!sync.equals(await file.next(SYNC_BYTES))) throw damagedFile('Avro', 'a block does not end with its marker');
      if (count < 0 || count > block.length) throw damagedFile('Avro', 'a block claims more rows than it has bytes');
      let at = 0;
      for (let row = 0; row < count; row++) {
        cursor.open(block, at, block.length);
        addRow(reader, plan);
        bytes += cursor.at - at + cursor.spent;
        at = cursor.at;
        if (reader.changes.rows.length < BATCH_ROWS && bytes < BATCH_BYTES) continue;
        bytes = 0;
        yield take();
      }
      if (at !== block.length) throw damagedFile('Avro', 'a block and its rows differ in length');
    }
    if (reader.changes.rows.length > 0) yield take();
  }
  return { format: 'avro', fields, batches };
}

function readingsOf(schemaText: string): (AvroReading & { name: string })[] {
  const remedy = 'Write it again with a record for each row, and with JSON in a string for such a field.';
  try {
    const schema = parseAvroSchema(schemaText);
    const finder = new ReadingFinder();
    const fields = schema.kind === 'record' ? schema.fields : [];
    if (fields.length > 0)
      return fields.map(({ name, type }) => ({ ...finder.forColumn(type, name, new NameBook()), name }));
  } catch (cause) {
    // The remedies of these errors are for topics.
    throw hasCode(cause, 'unsupported') ? new MillraceError('unsupported', cause.message, remedy, { cause }) : cause;
  }
  throw unreadableFile('Avro', 'no named fields', remedy);
}

function addRow(reader: RowReader, plan: Plan): void {
  try {
    reader.beginRow();
    reader.run(plan);
    reader.cursor.pass(0);
    reader.changes.endRow(RowKind.Insert);
  } catch (cause) {
    throw hasCode(cause, 'bad-record') ? damagedFile('Avro', 'a row does not fit its schema', { cause }) : cause;
  }
}

async function nextInt(file: FileScanner): Promise<number> {
  const bytes = await file.peek(MAX_INT_BYTES);
  const cursor = new Cursor().open(bytes, 0, bytes.length);
  let value: number;
  try {
    value = cursor.int();
  } catch (cause) {
    throw damagedFile('Avro', 'a length is out of range', { cause });
  }
  await file.next(cursor.at);
  return value;
}

async function readKeys(file: FileScanner): Promise<Map<string, string>> {
  const keys = new Map<string, string>();
  const least = file.left - MAX_HEADER_BYTES;
  const nextText = async (): Promise<string> => {
    const length = await nextInt(file);
    if (file.left - length < least) throw damagedFile('Avro', `its header claims more than ${MAX_HEADER_BYTES} bytes`);
    return (await file.next(length)).toString();
  };
  for (let count = await nextInt(file); count !== 0; count = await nextInt(file)) {
    // A negative count is followed by the size of its entries.
    if (count < 0) await nextInt(file);
    if (keys.size + Math.abs(count) > 10_000) throw damagedFile('Avro', 'its header claims too many keys');
    for (let left = Math.abs(count); left > 0; left--) keys.set(await nextText(), await nextText());
  }
  return keys;
}

async function inflaterFor(name: string): Promise<(block: Buffer) => Buffer> {
  if (name === 'null') return (block) => block;
  if (name !== 'deflate' && name !== 'snappy' && name !== 'zstandard') {
    const what = `the codec ${JSON.stringify(name.slice(0, 32))}`;
    throw unreadableFile('Avro', what, 'Write it again with deflate, snappy or zstandard.');
  }
  const decompress = await decompressorFor(name === 'deflate' ? 'zlib' : name === 'snappy' ? name : 'zstd');
  if (name !== 'snappy') return (block) => inflateBlock('Avro', decompress, block, MAX_BLOCK_BYTES);
  return (block) => {
    const rows = inflateBlock('Avro', decompress, block.subarray(0, -4), MAX_BLOCK_BYTES);
    if (crc32(rows) !== block.readUInt32BE(block.length - 4)) throw damagedFile('Avro', 'a block fails its checksum');
    return rows;
  };
}
