import { ByteWriter } from '@millrace/core';

const HEADER = 4;
const MAX_FRAME_BYTES = 2 ** 30;

export interface Wrapping {
  wrap(message: Buffer): Buffer;
  unwrap(frame: Buffer): Buffer;
}

export function withLength(bytes: Buffer): Buffer {
  const framed = Buffer.allocUnsafe(HEADER + bytes.length);
  bytes.copy(framed, framed.writeUInt32BE(bytes.length));
  return framed;
}

/** Messages behind their lengths, as SASL and ZooKeeper send them. Kerberos may sign or encrypt each. */
export class Frames {
  private pending = new ByteWriter();

  constructor(private readonly wrapping?: Wrapping) {}

  write(message: Buffer): Buffer {
    return withLength(this.wrapping?.wrap(message) ?? message);
  }

  /** The frames that `chunk` completes. */
  read(chunk: Buffer): Buffer[] {
    this.pending.putBytes(chunk);
    let rest = this.pending.view();
    const frames = [];
    while (rest.length >= HEADER) {
      const end = HEADER + rest.readUInt32BE();
      if (end > MAX_FRAME_BYTES) throw new Error('a frame of more than 1 GiB');
      if (rest.length < end) break;
      const frame = rest.subarray(HEADER, end);
      frames.push(this.wrapping?.unwrap(frame) ?? frame);
      rest = rest.subarray(end);
    }
    if (frames.length > 0) (this.pending = new ByteWriter()).putBytes(rest);
    return frames;
  }
}
