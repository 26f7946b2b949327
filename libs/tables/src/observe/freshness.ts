import type { TableStatus } from '@millrace/contracts';
import type { Backlog } from './backlogs.js';
import type { SourceClock } from './source-clock.js';

export interface Evidence {
  readonly now: number;
  /** Absent for another team's topic. */
  readonly source: TableStatus | undefined;
  readonly clock: SourceClock | undefined;
  readonly sink: TableStatus | undefined;
  readonly oldestUnread: Backlog['oldest'];
}

/**
 * The time up to which a table has every change. It rests on what Kafka holds, and not on the word of a service that
 * runs, so it falls behind when either end stops. Nothing while the table is not whole.
 */
export function completeAt({ now, source, clock, sink, oldestUnread }: Evidence): number | undefined {
  const isPartial = [source, sink].some((status) => status?.state === 'copying' || status?.state === 'dropped');
  // A mirror that waits for a new copy reads on, and leaves the records out.
  const skips = sink?.state === 'parked' && oldestUnread === undefined;
  if (isPartial || skips || oldestUnread === 'unknown') return undefined;
  if (!source) return oldestUnread ?? now;
  const sent = clock ? clock.currentAt(oldestUnread) : oldestUnread;
  return source.state === 'parked' ? Math.min(sent ?? Infinity, source.time) : sent;
}
