import { deadLetterTopic, type Heartbeat, letterIn, type StatusBoard, type TopicRecords } from '@millrace/contracts';
import type { Meter, Sink, Tally } from '@millrace/core';
import { type LoopOptions, runLoop } from './commit-loop.js';
import { MeteredSink } from './metered-sink.js';

/** A heartbeat goes out once the source has moved on by this much. */
const HEARTBEAT_MS = 1500;

type Content = readonly TopicRecords[];

/** Tells the metrics, the liveness probe and the status topic how one source fares. */
export class SourceMonitor {
  private currentAt = 0;
  private publishedAt = 0;

  constructor(
    private readonly names: Pick<Heartbeat, 'source' | 'instance'>,
    private readonly meter: Meter,
    private readonly board: StatusBoard,
  ) {
    // Until the source says more, it is behind by at least the time that it has run.
    meter.currentAt(names.source, Date.now());
  }

  metered<Position>(sink: Sink<Position, Content>): Sink<Position, Content> {
    const { source } = this.names;
    return new MeteredSink(sink, this.meter, source, (content) => content.map((part) => tallyOf(source, part)));
  }

  async runLoop<Position>(options: LoopOptions<Position, Content>): Promise<void> {
    const watch = this.meter.watchLoop();
    try {
      await runLoop({ ...options, onTick: watch.tick, onCurrent: (time) => this.reach(time) });
    } finally {
      watch.end();
      if (this.currentAt > this.publishedAt) this.publish();
    }
  }

  private reach(time: number): void {
    if (time <= this.currentAt) return;
    this.currentAt = time;
    this.meter.currentAt(this.names.source, time);
    if (time - this.publishedAt >= HEARTBEAT_MS) this.publish();
  }

  private publish(): void {
    this.publishedAt = this.currentAt;
    this.board.beat({ ...this.names, currentAt: this.currentAt });
  }
}

/** The letters of one list are of one kind, and about one topic. */
function tallyOf(source: string, { topic, records }: TopicRecords): Tally {
  const { length } = records;
  const letter = topic === deadLetterTopic(source) ? letterIn(records.at(0)) : undefined;
  if (!letter) return { topic, records: length };
  return letter.notice
    ? { topic: letter.topic, records: 0, unheldValues: length }
    : { topic: letter.topic, records: length, deadLetters: length };
}
