import type { FileContent } from '@millrace/core';
import { partsOf } from '@millrace/network';

const FIRST_PART_BYTES = 8 << 20;
/** S3 takes 10,000 parts. Doubling their size this often makes room for 480 GiB. */
const PARTS_OF_ONE_SIZE = 2000;

/** Cuts content into the parts of an upload. Only a first part can be empty. */
export async function* uploadParts(content: FileContent): AsyncGenerator<Buffer, void> {
  let [held, heldBytes, count] = [[] as Uint8Array[], 0, 0];
  for await (let bytes of partsOf(content)) {
    for (;;) {
      const room = FIRST_PART_BYTES * 2 ** Math.floor(count / PARTS_OF_ONE_SIZE) - heldBytes;
      if (bytes.length <= room) break;
      const part = Buffer.concat([...held, bytes.subarray(0, room)]);
      [held, heldBytes, bytes] = [[], 0, bytes.subarray(room)];
      count++;
      yield part;
    }
    held.push(bytes);
    heldBytes += bytes.length;
  }
  yield Buffer.concat(held);
}

export function isFullPart(part: Buffer): boolean {
  return part.length >= FIRST_PART_BYTES;
}

/** Gives `first`, and then makes each further part while the one before it is sent. */
export async function* ahead(first: Buffer, rest: AsyncGenerator<Buffer, void>): AsyncGenerator<Buffer, void> {
  try {
    for (let part: Buffer | void = first; part;) {
      const next = rest.next();
      next.catch(() => {});
      yield part;
      part = (await next).value;
    }
  } finally {
    // Not awaited: it ends only once the caller's content has moved on.
    rest.return().catch(() => {});
  }
}
