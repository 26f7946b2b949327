import { z } from 'zod';
import type { Headers } from './headers.js';
import type { PlainRecord } from './records.js';
import { StoredFormat } from './versioned.js';

const BARRIER_HEADER = 'millrace.barrier';

export const barrierSchema = z.object({
  /** Names the copy; no other copy of this topic has the same. A later `begin` abandons a copy that has not ended. */
  copy: z.string(),
  phase: z.enum(['begin', 'end']),
  /**
   * `first`: the table's first copy. `restart`: a first copy that starts over, so append tables drop its earlier rows.
   * `backfill`: any later copy. `truncate`: an empty one.
   */
  reason: z.enum(['first', 'restart', 'backfill', 'truncate']),
  generation: z.int(),
  /** The barrier is in partitions 0 to this count less one. */
  partitions: z.int().positive(),
  /** The value schema at the time. */
  schemaId: z.int(),
  /** On a `begin`: the binlog was gone, so the topic lacks some changes from before. */
  gap: z.literal(true).optional(),
});

/** Frames a copy of a table. At `end`, the rows written since `begin` are the whole table. */
export type Barrier = z.output<typeof barrierSchema>;

export const barrierFormat = new StoredFormat('A barrier', 1, barrierSchema);

/** One for each partition; all go in one transaction. With no key and no value, other consumers have nothing to decode. */
export function barrierRecords(barrier: Barrier): PlainRecord[] {
  const headers: Headers = [[BARRIER_HEADER, Buffer.from(barrierFormat.encode(barrier))]];
  return Array.from({ length: barrier.partitions }, (_, partition) => ({ key: null, value: null, headers, partition }));
}

export function barrierIn(headers: Headers): Barrier | undefined {
  const value = headers.find(([name]) => name === BARRIER_HEADER)?.[1];
  return value ? barrierFormat.decode(value) : undefined;
}
