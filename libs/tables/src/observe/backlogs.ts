import type { SurveyedTopic, Topics } from '@millrace/contracts';
import { hasCode, Turns } from '@millrace/core';

const CONCURRENT_TOPICS = 16;
const RETENTION_KEPT_MS = 300_000;

/** What a sink has yet to read of one topic. */
export interface Backlog {
  /** In offsets, so transaction markers count. */
  readonly lag: number;
  /** The timestamp of the oldest unread record, if there is one; `unknown` if Kafka has deleted it, or does not give it. */
  readonly oldest: number | 'unknown' | undefined;
  /** When retention may delete it. */
  readonly expiresAt: number;
}

/** Finds backlogs. It reads a record only for a partition that is behind, and only once while that stands still. */
export class Backlogs {
  private readonly turns = new Turns(CONCURRENT_TOPICS);
  /** By sink, topic and partition: the timestamp of the first record from an offset on. */
  private readonly firsts = new Map<string, { readonly place: string; readonly time: number }>();
  private readonly retentions = new Map<string, { readonly ms: number; readonly askedAt: number }>();

  constructor(private readonly topics: Topics) {}

  /** Nothing if that cannot be known now. */
  async of(sink: string, topic: SurveyedTopic, read: Readonly<Record<string, number>>): Promise<Backlog | undefined> {
    // Offsets beyond the end are those of an earlier topic of this name.
    if (!topic.bounds || topic.bounds.some(({ stable }, partition) => read[partition] > stable)) return undefined;
    const behind = topic.bounds
      .map(({ start, stable }, partition) => ({ partition, start, stable, offset: read[partition] ?? start }))
      .filter(({ offset, stable }) => offset < stable);
    const lag = behind.reduce((sum, { offset, stable }) => sum + stable - offset, 0);
    const lost = { lag, oldest: 'unknown', expiresAt: 0 } as const;
    if (behind.some(({ offset, start }) => offset < start)) return lost;
    try {
      const times = behind.map((part) => this.firstTime(sink, topic, part.partition, part.offset, part.stable));
      const oldest = Math.min(...(await Promise.all(times)));
      if (Number.isNaN(oldest)) return { lag, oldest: 'unknown', expiresAt: Infinity };
      if (oldest === Infinity) return { lag, oldest: undefined, expiresAt: Infinity };
      return { lag, oldest, expiresAt: oldest + (await this.retentionOf(topic.name)) };
    } catch (error) {
      if (hasCode(error, 'records-lost')) return lost;
      // The topic was deleted meanwhile.
      if (hasCode(error, 'conflict')) return undefined;
      throw error;
    }
  }

  /** Infinite if only markers and aborted records come before `end`, and NaN if the broker holds its answer back. */
  private async firstTime(
    sink: string,
    topic: SurveyedTopic,
    partition: number,
    offset: number,
    end: number,
  ): Promise<number> {
    const [key, place] = [`${sink}/${topic.name}/${partition}`, `${topic.id}@${offset}`];
    const known = this.firsts.get(key);
    if (known?.place === place) return known.time;
    const { signal } = new AbortController();
    for (let next = offset; next < end;) {
      const [fetched] = await this.turns.take(() => this.topics.fetch(topic, new Map([[partition, next]]), signal));
      if (!fetched) return NaN;
      const time = fetched.lists.find(({ length }) => length > 0)?.timestamps[0];
      if (time !== undefined) {
        this.firsts.set(key, { place, time });
        return time;
      }
      next = fetched.nextOffset;
    }
    return Infinity;
  }

  private async retentionOf(topic: string): Promise<number> {
    const known = this.retentions.get(topic);
    if (known && performance.now() - known.askedAt < RETENTION_KEPT_MS) return known.ms;
    const ms = await this.turns.take(() => this.topics.retention(topic));
    this.retentions.set(topic, { ms, askedAt: performance.now() });
    return ms;
  }
}
