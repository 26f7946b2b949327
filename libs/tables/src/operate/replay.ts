/** Dead letters go straight into their table, never back into the data topic, which others read too. */
import {
  deadLetterTopic,
  type Letter,
  letterIn,
  type PlacedRecord,
  readRecords,
  RecordList,
  type TopicInfo,
} from '@millrace/contracts';
import { CommitTurns } from '../ingest/commit-turns.js';
import { RecordSorter, type Sorted } from '../ingest/record-sorter.js';
import { RejectRelay, type RelayContext } from '../ingest/rejects.js';
import { type GroupContext, SinkGroup } from '../ingest/sink-group.js';
import type { TableSink } from '../ingest/table-sink.js';
import type { TopicContext, TableTarget } from '../ingest/target.js';
import { overtaken, type SinkState } from '../state.js';
import { announce, type CommandContext, despiteConflicts } from './command.js';
import { openSink } from './kinds.js';
import { LaterChanges, type PlacedLetter } from './later-changes.js';

export type ReplayContext = CommandContext & GroupContext & RelayContext;

export interface ReplayCounts {
  /** Now in the table. */
  replayed: number;
  /** Dropped, since the mirror may have a newer row. */
  outdated: number;
  /** Each has a new letter. */
  unreadable: number;
}

/** In one partition of the dead-letter topic. */
function replayedTo({ replayed }: SinkState, letters: TopicInfo, partition: number): number {
  return (replayed?.topicId === letters.id ? replayed.offsets[partition] : undefined) ?? 0;
}

/** A table that was made again has read the records behind the old one's letters for itself. */
export function awaitsReplay(
  { owner, state }: TableTarget,
  letters: TopicInfo,
  record: PlacedRecord,
  letter: Letter,
): boolean {
  return (
    !letter.notice && letter.state === owner.state.name && record.offset >= replayedTo(state, letters, record.partition)
  );
}

/** The commit that takes a letter's row also notes that it was replayed, so no letter is replayed twice. */
export async function replayLetters(context: ReplayContext, dryRun: boolean): Promise<ReplayCounts> {
  const { topics, route } = context;
  const counts = { replayed: 0, outdated: 0, unreadable: 0 };
  const letters = await topics.describe(deadLetterTopic(route.sinkName));
  if (!letters) return counts;
  // The letters that this replay makes are left for the next.
  const bounds = await topics.bounds(letters);
  const until = bounds.map(({ stable }) => stable);
  const sink = openSink(context, {
    group: new SinkGroup(context, route.sinkName),
    relay: new RejectRelay(context, route.sinkName),
    commitTurns: new CommitTurns(),
  });
  await despiteConflicts(async () => {
    await sink.abort();
    await sink.recover();
    const from = new Map(bounds.map(({ start }, p) => [p, Math.max(start, replayedTo(sink.target.state, letters, p))]));
    for await (const records of readRecords(topics, letters, from, until)) {
      const due = records.flatMap((record) => {
        const letter = letterIn(record);
        return letter && isPlaced(letter) && awaitsReplay(sink.target, letters, record, letter) ? [letter] : [];
      });
      if (due.length === 0) continue;
      const round = new Round(context, sink);
      for (const partition of new Set(due.map((letter) => letter.partition)))
        await round.take(
          partition,
          due.filter((letter) => letter.partition === partition),
        );
      await (dryRun ? sink.abort() : round.commit(letters, records[records.length - 1]));
      for (const name of ['replayed', 'outdated', 'unreadable'] as const) counts[name] += round.counts[name];
    }
  });
  if (!dryRun && counts.replayed + counts.outdated > 0) announce(context, sink.target);
  return counts;
}

const isPlaced = (letter: Letter): letter is PlacedLetter =>
  letter.partition !== undefined && letter.offset !== undefined;

/** One commit's letters. */
class Round {
  readonly counts: ReplayCounts = { replayed: 0, outdated: 0, unreadable: 0 };
  private readonly watched = new Map<number, LaterChanges>();
  private readonly target: TableTarget;

  constructor(
    private readonly context: TopicContext,
    private readonly sink: TableSink,
  ) {
    this.target = sink.target;
  }

  async take(partition: number, letters: readonly PlacedLetter[]): Promise<void> {
    const { context, counts } = this;
    // Letters that were made anew are out of the partition's order.
    const tried = await this.sort(
      partition,
      letters.toSorted((a, b) => a.offset - b.offset),
    );
    const stillBad = new Set(tried.rejects.map(letterIn).map((letter) => letter?.offset));
    const readable = letters.filter(({ offset }) => !stillBad.has(offset));
    let outdated: ReadonlySet<PlacedLetter> = new Set();
    if (this.target.owner.mode === 'mirror' && readable.length > 0) {
      const later = await LaterChanges.of(context, partition, readable);
      await later.readTo((await context.topics.bounds(context.topic))[partition].stable);
      this.watched.set(partition, later);
      ({ outdated } = later);
    }
    const kept = letters.filter((letter) => !outdated.has(letter)).sort((a, b) => a.offset - b.offset);
    const sorted = outdated.size === 0 ? tried : await this.sort(partition, kept);
    counts.outdated += outdated.size;
    counts.unreadable += sorted.counts.deadLetters;
    counts.replayed += kept.length - sorted.counts.deadLetters;
    // They were counted when they were first read.
    sorted.counts.records = 0;
    sorted.counts.deadLetters -= letters.length;
    await this.sink.write(sorted);
  }

  commit(letters: TopicInfo, { partition, offset }: PlacedRecord): Promise<void> {
    return this.sink.commitWith(async (state) => {
      if (replayedTo(state, letters, partition) !== replayedTo(this.target.state, letters, partition))
        throw overtaken();
      // The sink may have gone on meanwhile. Under the lock it can go no further.
      for (const [lane, later] of this.watched)
        if (await later.readTo(state.lanes[lane]?.offset ?? 0)) throw overtaken();
      const others = state.replayed?.topicId === letters.id ? state.replayed.offsets : {};
      return { ...state, replayed: { topicId: letters.id, offsets: { ...others, [partition]: offset + 1 } } };
    });
  }

  private async sort(partition: number, letters: readonly PlacedLetter[]): Promise<Sorted> {
    const list = RecordList.of(letters.map(({ original }) => ({ ...original, partition })));
    list.offsets = Float64Array.from(letters, ({ offset }) => offset);
    list.timestamps = Float64Array.from(letters, ({ time }) => time ?? 0);
    const sorter = new RecordSorter(this.context, this.target);
    const stop = await sorter.sort(list, partition);
    if (stop?.refusal) throw stop.refusal;
    return sorter.take(partition);
  }
}
