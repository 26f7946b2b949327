/** Bare compressed blocks, with no frame or checksum around them. */
import { promisify } from 'node:util';
import { constants, deflateRaw, deflateRawSync, gzipSync, inflateRawSync, type ZlibOptions } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import * as lz4 from 'lz4-napi';
import * as snappy from 'snappy';

export type Compression = 'none' | 'snappy' | 'zlib' | 'zstd';
export type BlockCodec = 'snappy' | 'zlib' | 'lz4' | 'zstd';

/** Throws if the block is damaged or would grow past `limit` bytes. */
export type Decompress = (block: Buffer, limit: number) => Buffer;

await zstd.init();

const ZSTD_LEVEL = 1;

/** `gzip` is `zlib` in a gzip member. */
export function compressBlock(codec: Exclude<Compression, 'none'> | 'gzip', block: Uint8Array): Uint8Array {
  switch (codec) {
    case 'snappy':
      return snappy.compressSync(block);
    case 'zlib':
      return deflateRawSync(block, deflateOptions(block));
    case 'gzip':
      return gzipSync(block, deflateOptions(block));
    case 'zstd':
      return zstd.compress(block, ZSTD_LEVEL);
  }
}

/** `compressBlock` with zlib, in Node's pool of threads. */
export function deflateElsewhere(block: Uint8Array): Promise<Buffer> {
  return promisify(deflateRaw)(block, deflateOptions(block));
}

const SAMPLE_BYTES = 16 * 1024;

/**
 * Looking for repeats takes three quarters of deflate's time, and gains nothing on ids, hashes and most numbers.
 * Snappy does nothing but look for repeats, so its result on a sample tells whether that is worth it.
 */
function deflateOptions(block: Uint8Array): ZlibOptions {
  const sample = block.subarray(0, SAMPLE_BYTES);
  const repeats = snappy.compressSync(sample).length < sample.length * 0.7;
  return {
    level: constants.Z_BEST_SPEED,
    strategy: repeats ? constants.Z_DEFAULT_STRATEGY : constants.Z_HUFFMAN_ONLY,
    chunkSize: block.length + constants.Z_MIN_CHUNK,
  };
}

/** A block that inflates into one chunk is not copied again. */
const USUAL_INFLATION = 8;

export async function decompressorFor(codec: BlockCodec): Promise<Decompress> {
  switch (codec) {
    case 'zlib':
      return (block, limit) =>
        inflateRawSync(block, {
          maxOutputLength: limit,
          chunkSize: Math.min(limit, block.length * USUAL_INFLATION) + constants.Z_MIN_CHUNK,
        });
    case 'snappy':
      return (block, limit) => {
        if (snappyLength(block) > limit) throw new RangeError(`The block claims more than ${limit} bytes.`);
        return snappy.uncompressSync(block) as Buffer;
      };
    case 'lz4':
      return (block, limit) => {
        // The library wants the room to allocate in front of the block.
        const sized = Buffer.allocUnsafe(block.length + 4);
        sized.set(block, sized.writeUInt32LE(limit));
        return lz4.uncompressSync(sized);
      };
    case 'zstd': {
      const decoder = new (await import('zstddec')).ZSTDDecoder();
      await withoutFetch(() => decoder.init());
      return (block, limit) => {
        const bytes = decoder.decode(block, limit);
        // This is how the library reports every failure.
        if (bytes.length === 0) throw new RangeError('The block holds nothing.');
        return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      };
    }
  }
}

/**
 * If the decoder sees `fetch`, it loads its own bytes through that. This detaches an ArrayBuffer, and V8 then checks for
 * one at every access to a typed array in the process.
 */
function withoutFetch<T>(work: () => T): T {
  const { fetch } = globalThis;
  Reflect.deleteProperty(globalThis, 'fetch');
  try {
    return work();
  } finally {
    globalThis.fetch = fetch;
  }
}

/** The library allocates whatever this leading varint says. */
function snappyLength(block: Uint8Array): number {
  let length = 0;
  for (let i = 0; i < 5; i++) {
    length += (block[i] & 0x7f) * 2 ** (7 * i);
    if (block[i] < 0x80) return length;
  }
  return Infinity;
}
