import { type PlacedRecord, readRecords, type Topics } from '@millrace/contracts';

/** Reads a topic bit by bit: each read goes on from the one before. */
export class TopicTail {
  private id: string | undefined;
  private offsets: number[] = [];

  /** Of each partition it reads at most the last `window` offsets. */
  constructor(
    private readonly topics: Topics,
    private readonly name: string,
    private readonly window = Infinity,
  ) {}

  /** The records that have come since the last read; none if the topic is absent. Their bytes are views of a reply. */
  async *read(): AsyncGenerator<PlacedRecord[]> {
    const topic = await this.topics.describe(this.name);
    if (!topic) return;
    const bounds = await this.topics.bounds(topic);
    if (topic.id !== this.id) [this.id, this.offsets] = [topic.id, []];
    const ends = bounds.map(({ stable }) => stable);
    const from = bounds.map(({ start, stable }, p) => Math.max(start, stable - this.window, this.offsets[p] ?? 0));
    for await (const records of readRecords(this.topics, topic, new Map(from.entries()), ends)) {
      yield records;
      const last = records.at(-1);
      if (last) this.offsets[last.partition] = last.offset + 1;
    }
    this.offsets = ends;
  }
}
