import type { MillraceError } from '@millrace/core';
import { decompressorFor } from '../../compression.js';
import { tooManyColumns, unreadableFile } from '../../files/faults.js';
import { readExactly } from '../../files/file-scanner.js';
import { MAX_FILE_COLUMNS } from '../../files/limits.js';
import type { RandomAccessFile } from '../../files/types.js';
import { CODECS, damaged, MAGIC, PROLEPTIC_CALENDAR } from '../format.js';
import { Message } from '../protobuf.js';
import { InputStream, type Packing } from './input-stream.js';

export interface StripeInformation {
  readonly offset: number;
  readonly footerOffset: number;
  readonly footerLength: number;
  readonly rows: number;
}

/** The first read takes this much from the end, and so the whole of a small file. */
const TAIL_BYTES = 256 * 1024;
/** A chunk's header has 23 bits for its length. */
const MAX_BLOCK_BYTES = 2 ** 23;
const DEFAULT_BLOCK_BYTES = 256 * 1024;
const MAX_FOOTER_BYTES = 16 * 1024 * 1024;

/** An ORC file whose footer has been read. */
export interface OrcFile {
  readonly packing: Packing;
  /** By column id. */
  readonly types: readonly Message[];
  readonly stripes: readonly StripeInformation[];
  readonly proleptic: boolean;
  /** A timestamp finer than a microsecond is refused. */
  readonly exact?: boolean;
  read(offset: number, length: number): Promise<Buffer>;
}

export async function openOrcFile(source: RandomAccessFile): Promise<OrcFile> {
  const { size } = source;
  const tailOffset = Math.max(0, size - TAIL_BYTES);
  const tail = await readExactly(source, 'ORC', tailOffset, size - tailOffset);
  const read = async (offset: number, length: number): Promise<Buffer> =>
    offset >= tailOffset
      ? tail.subarray(offset - tailOffset, offset - tailOffset + length)
      : readExactly(source, 'ORC', offset, length);

  const postscriptLength = tail[tail.length - 1];
  if (tail.toString('latin1', tail.length - 1 - MAGIC.length, tail.length - 1) !== MAGIC || postscriptLength >= size) {
    throw damaged('it does not end as an ORC file does');
  }
  const postscript = new Message(tail.subarray(-1 - postscriptLength, -1));
  const packing = await packingOf(postscript);
  const footerOffset = size - 1 - postscriptLength - postscript.uint(1);
  if (footerOffset < MAGIC.length) throw damaged('its footer is longer than the file');
  const footer = await readFooter({ read, packing }, footerOffset, postscript.uint(1));
  if (footer.messages(10).length > 0) throw unsupported('encrypted columns', 'Store the table without encryption.');
  const types = footer.messages(4);
  if (types.length > MAX_FILE_COLUMNS) throw tooManyColumns('ORC');
  return {
    packing,
    types,
    stripes: stripesOf(footer, footerOffset),
    proleptic: footer.uint(11) === PROLEPTIC_CALENDAR,
    read,
  };
}

export async function readFooter(
  file: Pick<OrcFile, 'read' | 'packing'>,
  at: number,
  length: number,
): Promise<Message> {
  if (length > MAX_FOOTER_BYTES) throw damaged(`a footer claims ${length} bytes`);
  return new Message(new InputStream(await file.read(at, length), file.packing).readAll(MAX_FOOTER_BYTES));
}

export function unsupported(what: string, remedy: string): MillraceError {
  return unreadableFile('ORC', what, remedy);
}

async function packingOf(postscript: Message): Promise<Packing> {
  const [major = 0] = postscript.uints(4);
  if (major !== 0)
    throw unsupported(`format version ${major}`, "Set the table's orc.write.format to 0.12 and rewrite it.");
  const codec = CODECS.at(postscript.uint(2));
  if (codec === undefined || codec === 'lzo') {
    throw unsupported(
      `${codec?.toUpperCase() ?? 'an unknown'} compression`,
      "Set the table's orc.compress to ZLIB, SNAPPY, LZ4 or ZSTD, and have Hive rewrite it with a major compaction.",
    );
  }
  const blockBytes = postscript.uint(3) || DEFAULT_BLOCK_BYTES;
  if (codec === 'none') return { blockBytes };
  if (blockBytes > MAX_BLOCK_BYTES) throw damaged(`it claims blocks of ${blockBytes} bytes`);
  return { decompress: await decompressorFor(codec), blockBytes };
}

function stripesOf(footer: Message, contentEnd: number): StripeInformation[] {
  let end = MAGIC.length;
  let rows = 0;
  const stripes = footer.messages(3).map((stripe) => {
    const offset = stripe.uint(1);
    const footerOffset = offset + stripe.uint(2) + stripe.uint(3);
    if (offset < end) throw damaged('its stripes overlap');
    end = footerOffset + stripe.uint(4);
    rows += stripe.uint(5);
    return { offset, footerOffset, footerLength: stripe.uint(4), rows: stripe.uint(5) };
  });
  if (end > contentEnd) throw damaged('a stripe lies outside the file');
  if (rows !== footer.uint(6)) throw damaged('its stripes do not add up to its count of rows');
  return stripes;
}
