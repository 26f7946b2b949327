import type { FileContent } from '@millrace/core';

/** Carries what a caller's content threw through a client, so that it is not taken for a fault of the store. */
export class ContentFailure extends Error {}

export function isWhole(content: FileContent): content is readonly Uint8Array[] {
  return Array.isArray(content);
}

export async function* partsOf(content: FileContent): AsyncGenerator<Uint8Array, void> {
  try {
    yield* content;
  } catch (cause) {
    throw new ContentFailure('The content failed.', { cause });
  }
}
