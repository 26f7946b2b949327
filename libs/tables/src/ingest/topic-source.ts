import type { Fetched } from '@millrace/contracts';
import {
  actionFor,
  type Batch,
  hasCode,
  MillraceError,
  pause,
  type Positions,
  type ReadEnd,
  type Source,
  type Turns,
} from '@millrace/core';
import type { MemoryBudget } from '@millrace/pipeline';
import { fullName } from '../routes.js';
import type { LanePosition } from '../state.js';
import { askForCopy, canBeCopied } from './copy-request.js';
import { RecordSorter, Sorted, type Stop } from './record-sorter.js';
import type { TableSink } from './table-sink.js';
import type { TopicContext, TableTarget } from './target.js';
import { Trial } from './trial.js';

/** A partition at a barrier looks whether the others have come, less often the longer it has waited. */
const SHORTEST_POLL_MS = 100;
const LONGEST_POLL_MS = 2000;
/** A request and a batch for each record or two would cost more than the records do. */
const TRICKLE_BYTES = 64 << 10;
const TRICKLE_PAUSE_MS = 50;

export interface TopicSourceOptions {
  readonly sink: Pick<TableSink, 'target' | 'hasMovedOn' | 'limits'>;
  /** Those that this instance reads. */
  readonly partitions: readonly number[];
  /** By partition. With it, reading ends there. */
  readonly until: readonly number[] | undefined;
  /** Whether someone may have changed the state since the last call. */
  readonly takeNews: () => boolean;
  readonly budget: MemoryBudget;
  /** Shared by all topics, so that only a few fetch a backlog at one time. */
  readonly backlogTurns: Turns;
}

type Lanes = Map<string, LanePosition>;

/** One topic's records as rows for its table. A lane is a partition. */
export class TopicSource implements Source<LanePosition, Sorted> {
  /** What the last fetch found. After less than a backlog, whatever the next finds has only just come. */
  private flow: 'backlog' | 'trickle' | 'none' = 'backlog';

  constructor(
    private readonly context: TopicContext,
    private readonly options: TopicSourceOptions,
  ) {}

  async *read(
    positions: Positions<LanePosition>,
    signal: AbortSignal,
  ): AsyncGenerator<Batch<LanePosition, Sorted>[], ReadEnd, void> {
    const { topics, topic, logger } = this.context;
    const { sink, partitions } = this.options;
    const { target } = sink;
    const sorter = new RecordSorter(this.context, target);
    const lanes = new Map(positions);
    const starts = target.state.starts ?? (await topics.bounds(topic)).map(({ start }) => start);
    /** Of the partitions that are not at a barrier. */
    const offsets = new Map<number, number>();
    for (const partition of partitions) {
      const lane = lanes.get(String(partition));
      if (!lane?.waiting) offsets.set(partition, lane?.offset ?? starts[partition] ?? 0);
    }
    const startsLate = !target.state.starts && starts.some((start) => start > 0);
    if (startsLate && canBeCopied(target)) {
      await askForCopy(this.context);
      yield [...offsets].map(([partition, offset]) =>
        advance(lanes, partition, { offset }, Object.assign(sorter.take(partition), { stale: 'records-missing' })),
      );
    } else if (startsLate) {
      logger.warn(
        { topic: topic.name, starts },
        `${fullName(target.name)} begins without its topic's expired records.`,
      );
    }
    try {
      return yield* this.follow(lanes, offsets, sorter, signal);
    } catch (error) {
      // With no stored offset, a table would leave its park at whatever retention has left by then.
      if (!target.state.starts && actionFor(error) === 'park') {
        const unread = [...offsets].filter(([partition]) => !lanes.has(String(partition)));
        yield unread.map(([partition, offset]) => advance(lanes, partition, { offset }, new Sorted()));
      }
      throw error;
    }
  }

  private async *follow(
    lanes: Lanes,
    offsets: Map<number, number>,
    sorter: RecordSorter,
    signal: AbortSignal,
  ): AsyncGenerator<Batch<LanePosition, Sorted>[], ReadEnd, void> {
    const { sink, partitions, until, takeNews } = this.options;
    const { target } = sink;
    const trial = new Trial(target);
    this.flow = 'backlog';
    const begun = performance.now();
    let lookedAt = begun;
    while (!signal.aborted) {
      const atBarrier = offsets.size < partitions.length;
      if (!atBarrier && until?.every((end, partition) => (offsets.get(partition) ?? end) >= end)) return 'done';
      const pollMs = Math.min(SHORTEST_POLL_MS + (lookedAt - begun) / 4, LONGEST_POLL_MS);
      if (offsets.size === 0) await pause(pollMs, signal);
      if (takeNews() || (atBarrier && performance.now() - lookedAt >= pollMs)) {
        if (await sink.hasMovedOn(partitions)) break;
        lookedAt = performance.now();
      }
      // Nothing here may refer to the records: a generator keeps its variables while it waits for the next.
      const fetched = await this.fetch(target, offsets, signal);
      while (fetched.length > 0) {
        const { partition, nextOffset, content, stop } = await sortNext(fetched, sorter, trial);
        const to = stop?.to ?? { offset: nextOffset };
        if (to.offset !== offsets.get(partition)) yield [advance(lanes, partition, to, content)];
        if (stop?.refusal) throw stop.refusal;
        if (stop) offsets.delete(partition);
        else offsets.set(partition, nextOffset);
        if (offsets.size === 0) return 'again';
      }
    }
    return 'again';
  }

  /** No turn is held while waiting for records, or quiet topics would keep each other waiting. */
  private async fetch(
    target: TableTarget,
    offsets: ReadonlyMap<number, number>,
    signal: AbortSignal,
  ): Promise<Fetched[]> {
    const { topics, topic } = this.context;
    const { budget, backlogTurns, sink } = this.options;
    if (offsets.size === 0) return [];
    if (this.flow === 'trickle')
      await pause(Math.min(TRICKLE_PAUSE_MS, sink.limits.maxAgeMs / 10, (sink.limits.quietMs ?? Infinity) / 2), signal);
    const fetchBacklog = async (): Promise<Fetched[]> => {
      await budget.room();
      return topics.fetchNow(topic, offsets, signal);
    };
    try {
      const fetched = await (this.flow !== 'backlog' && !budget.exceeded
        ? topics.fetch(topic, offsets, signal)
        : backlogTurns.take(fetchBacklog));
      const bytes = fetched.flatMap(({ lists }) => lists).reduce((sum, { heap }) => sum + heap.length, 0);
      this.flow = fetched.length === 0 ? 'none' : bytes < TRICKLE_BYTES ? 'trickle' : 'backlog';
      return fetched;
    } catch (error) {
      throw hasCode(error, 'records-lost') ? fellBehind(target) : error;
    }
  }
}

async function sortNext(
  fetched: Fetched[],
  sorter: RecordSorter,
  trial: Trial,
): Promise<Omit<Fetched, 'lists'> & { content: Sorted; stop?: Stop }> {
  const [{ partition, lists, nextOffset }] = fetched.splice(0, 1);
  let stop: Stop | undefined;
  for (const list of lists) stop ??= await sorter.sort(list, partition);
  const content = sorter.take(partition);
  trial.judge(lists, content);
  return { partition, nextOffset, content, stop };
}

function fellBehind(target: TableTarget): MillraceError {
  const table = fullName(target.name);
  const then = canBeCopied(target) ? 'has the source copy the table again' : 'goes on without them';
  return new MillraceError(
    'records-lost',
    `Records that ${table} had not read yet are gone from topic ${target.owner.topic}.`,
    `\`millrace offsets set ${table} earliest --lost\` ${then}. Consider a longer retention.`,
  );
}

function advance(lanes: Lanes, partition: number, to: LanePosition, content: Sorted): Batch<LanePosition, Sorted> {
  const lane = String(partition);
  const from = lanes.get(lane);
  lanes.set(lane, to);
  return { lane, from, to, content };
}
