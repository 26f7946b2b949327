import { availableParallelism } from 'node:os';
import { compressBlock, type Compression, deflateElsewhere } from '../../compression.js';
import { CHUNK_HEADER_BYTES } from '../format.js';

/** A shorter block would not repay the call. */
const COMPRESS_FROM = 64;
/** In the whole process. Each takes half a megabyte. */
const MOST_ELSEWHERE = availableParallelism() > 1 ? 24 : 0;
let elsewhere = 0;

interface Job {
  readonly block: Buffer;
  readonly take: (chunk: Buffer) => void;
  readonly ended: Promise<void>;
}

/** Turns one file's blocks into chunks. Deflate costs as much as all the rest of writing, so other cores may do that. */
export class Packer {
  private readonly jobs = new Set<Job>();

  constructor(
    readonly compression: Compression,
    private readonly usesOtherCores = false,
  ) {}

  pack(block: Buffer): Buffer {
    const { compression } = this;
    if (compression === 'none') return Buffer.from(block);
    return chunkOf(block, block.length < COMPRESS_FROM ? block : compressBlock(compression, block));
  }

  /** `take` is called once, by the end of `finish`. The block may be used again at once. */
  packSoon(lent: Buffer, take: (chunk: Buffer) => void): void {
    if (!this.usesOtherCores || this.compression !== 'zlib' || elsewhere >= MOST_ELSEWHERE) {
      return take(this.pack(lent));
    }
    const block = Buffer.from(lent);
    const ended = deflateElsewhere(block)
      .then((compressed) => {
        if (this.jobs.delete(job)) take(chunkOf(block, compressed));
      })
      // `finish` then meets the same error, and throws it.
      .catch(() => {})
      .finally(() => elsewhere--);
    const job: Job = { block, take, ended };
    elsewhere++;
    this.jobs.add(job);
  }

  /** Waits for the other cores, until they hold at most `kept` of the blocks that they have now. */
  async catchUp(kept = 0): Promise<void> {
    for (const { ended } of [...this.jobs].slice(0, Math.max(this.jobs.size - kept, 0))) await ended;
  }

  /** Packs here what the other cores have not handed back. */
  finish(): void {
    for (const { block, take } of this.jobs) take(this.pack(block));
    this.jobs.clear();
  }
}

function chunkOf(block: Buffer, compressed: Uint8Array): Buffer {
  const body = compressed.length < block.length ? compressed : block;
  const chunk = Buffer.allocUnsafe(CHUNK_HEADER_BYTES + body.length);
  chunk.set(body, chunk.writeUIntLE(body.length * 2 + Number(body === block), 0, CHUNK_HEADER_BYTES));
  return chunk;
}
