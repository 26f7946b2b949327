import { ByteWriter } from '@millrace/core';
import type { Packer } from './packer.js';

/** A reader needs a buffer of this size for each stream, and inflates a whole block to reach a row group. */
export const BLOCK_BYTES = 128 * 1024;

/** One stream of a stripe. It compresses each block as it fills, and remembers where each row group starts. */
export class OutputStream {
  /** Whoever writes here calls `drain` afterwards. */
  readonly buffer = new ByteWriter(64);
  readonly chunks: Uint8Array[] = [];
  /** The bytes in `chunks`. A block that is still being packed counts at its full size. */
  length = 0;
  /** Where each full block starts among those bytes, and then where the last one ends. Filled when first asked for. */
  private readonly blockStarts = [0];
  private fullBlocks = 0;
  private readonly marks = [0];

  constructor(
    readonly kind: number,
    private readonly packer: Packer,
  ) {}

  get byteLength(): number {
    return this.length + this.buffer.length;
  }

  put(source: Uint8Array, start = 0, end = source.length): void {
    while (start < end) {
      const stop = Math.min(end, start + BLOCK_BYTES - this.buffer.length);
      this.buffer.putBytes(source, start, stop);
      this.drain();
      start = stop;
    }
  }

  drain(): void {
    const { buffer } = this;
    while (buffer.length >= BLOCK_BYTES) {
      const index = this.fullBlocks++;
      this.length += BLOCK_BYTES;
      this.packer.packSoon(buffer.bytes.subarray(0, BLOCK_BYTES), (chunk) => {
        this.chunks[index] = chunk;
        this.length += chunk.length - BLOCK_BYTES;
      });
      buffer.bytes.copyWithin(0, BLOCK_BYTES, buffer.length);
      buffer.length -= BLOCK_BYTES;
    }
  }

  /** Ends a row group, the stripe's last too. */
  endGroup(): void {
    this.marks.push(this.fullBlocks * BLOCK_BYTES + this.buffer.length);
  }

  close(): this {
    this.packer.finish();
    if (this.buffer.length === 0) return this;
    const chunk = this.packer.pack(this.buffer.view());
    this.chunks.push(chunk);
    this.length += chunk.length;
    this.buffer.length = 0;
    return this;
  }

  /** Where the group starts, as the row index gives it. */
  positions(group: number): number[] {
    const mark = this.marks[group];
    const { packer, blockStarts, chunks } = this;
    if (packer.compression === 'none') return [mark];
    packer.finish();
    for (let n = blockStarts.length - 1; n < this.fullBlocks; n++) blockStarts.push(blockStarts[n] + chunks[n].length);
    return [blockStarts[Math.floor(mark / BLOCK_BYTES)], mark % BLOCK_BYTES];
  }
}

/** Holds values back to encode them in runs. No run crosses a row group, so a group starts 0 values into one. */
export abstract class RunStream extends OutputStream {
  override endGroup(): void {
    this.encodePending();
    super.endGroup();
  }

  override close(): this {
    this.encodePending();
    return super.close();
  }

  override positions(group: number): number[] {
    return [...super.positions(group), 0];
  }

  protected abstract encodePending(): void;
}

/** A closed stream of just these bytes. */
export function streamOf(kind: number, packer: Packer, bytes: Uint8Array): OutputStream {
  const stream = new OutputStream(kind, packer);
  stream.put(bytes);
  return stream.close();
}
