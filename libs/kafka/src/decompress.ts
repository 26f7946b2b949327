/** The four codecs of a record batch, each with a bound on what it may allocate. */
import { gunzipSync } from 'node:zlib';
import type { ByteWriter } from '@millrace/core';
import { decompressorFor } from '@millrace/formats';

const snappyBlock = await decompressorFor('snappy');
const lz4Block = await decompressorFor('lz4');
const zstdFrames = await decompressorFor('zstd');

const LIMIT = 128 * 1024 * 1024;

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;
const LZ4_MAGIC = 0x184d2204;
const LZ4_FLAGS = { dictionary: 0x01, contentSize: 0x08, blockChecksums: 0x10, independentBlocks: 0x20 };
const LZ4_STORED = 0x8000_0000;

type Decoder = (bytes: Buffer, emit: (block: Uint8Array) => void) => void;

/** By their number in a batch's attributes. */
const DECODERS: Readonly<Record<number, Decoder | undefined>> = { 1: gzip, 2: snappy, 3: lz4, 4: zstd };

/** Appends to `out`. */
export function decompress(codec: number, bytes: Buffer, out: ByteWriter): void {
  const decode = DECODERS[codec];
  if (!decode) throw new Error(`it names the unknown codec ${codec}`);
  const start = out.length;
  try {
    decode(bytes, (block) => {
      if (out.length - start + block.length > LIMIT) throw new RangeError('It is too large.');
      out.putBytes(block);
    });
  } catch (cause) {
    throw new Error(`its ${decode.name} data is damaged, or would grow past ${LIMIT} bytes`, { cause });
  }
}

function gzip(bytes: Buffer, emit: (block: Uint8Array) => void): void {
  emit(gunzipSync(bytes, { maxOutputLength: LIMIT }));
}

/** Java's client frames its blocks as the xerial library does; librdkafka sends one bare block. */
function snappy(bytes: Buffer, emit: (block: Uint8Array) => void): void {
  if (!XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length))) {
    return emit(snappyBlock(bytes, LIMIT));
  }
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    emit(snappyBlock(bytes.subarray(at + 4, end), LIMIT));
    at = end;
  }
}

/** https://github.com/lz4/lz4/blob/dev/doc/lz4_Frame_format.md. The batch's own checksum covers the frame's. */
function lz4(bytes: Buffer, emit: (block: Uint8Array) => void): void {
  const flags = bytes.readUInt8(4);
  if (bytes.readUInt32LE() !== LZ4_MAGIC || flags & LZ4_FLAGS.dictionary || !(flags & LZ4_FLAGS.independentBlocks)) {
    throw new Error('it is not an LZ4 frame of independent blocks');
  }
  const blockBytes = 1 << (8 + 2 * ((bytes[5] >> 4) & 7));
  let at = flags & LZ4_FLAGS.contentSize ? 15 : 7;
  for (let size = bytes.readUInt32LE(at); size !== 0; size = bytes.readUInt32LE(at)) {
    const end = at + 4 + (size % LZ4_STORED);
    const block = bytes.subarray(at + 4, end);
    emit(size >= LZ4_STORED ? block : lz4Block(block, blockBytes));
    at = flags & LZ4_FLAGS.blockChecksums ? end + 4 : end;
  }
}

function zstd(bytes: Buffer, emit: (block: Uint8Array) => void): void {
  emit(zstdFrames(bytes, LIMIT));
}
