import { randomUUID } from 'node:crypto';
import { scheduleTopic, StoredFormat, type TopicInfo, type Topics } from '@millrace/contracts';
import { Turns } from '@millrace/core';
import { z } from 'zod';
import type { Route } from '../context.js';
import { routeKey } from '../routes.js';

/** A claim that is not renewed lapses after this, as when its instance was killed. */
const LEASE_MS = 300_000;
const RETRY_MS = 10_000;
/** After a failure, the wait is at least this many times as long as the attempt took. */
const RETRY_FACTOR = 10;

const entrySchema = z.object({
  /** When the last run that came to a result started, in milliseconds since 1970. */
  last: z.number().optional(),
  /** No run starts before this: one is under way, or one has just failed. */
  notBefore: z.number(),
  /** Tells two instances' claims apart. */
  claim: z.string(),
});
type Entry = z.output<typeof entrySchema>;
export const scheduleFormat = new StoredFormat('An entry in the schedule of verify', 1, entrySchema);

/** When each mirror of one source was last verified, kept in Kafka so that restarts and other instances see it. */
export class Schedule {
  constructor(
    private readonly topics: Topics,
    private readonly source: string,
    private readonly everyMs: number,
  ) {}

  /** Tells which routes are due, from one reading of the schedule. */
  async look(): Promise<(route: Route) => boolean> {
    const entries = await this.entries();
    return (route) => this.dueAt(entries.get(routeKey(route))) <= Date.now();
  }

  /** Runs `task` if the route is due and no other instance has claimed it. The task says if it came to a result. */
  async runIfDue(route: Route, signal: AbortSignal, task: () => Promise<boolean>): Promise<void> {
    const topic = await this.topics.ensure(scheduleTopic(this.source), 'compacted');
    const [{ end }] = await this.topics.bounds(topic);
    const key = routeKey(route);
    const entry = (await this.entries()).get(key);
    const started = Date.now();
    if (this.dueAt(entry) > started) return;
    const claim = randomUUID();
    // Each write waits for the one before, so that a late renewal cannot undo the result.
    const turns = new Turns();
    const store = (notBefore: number, last = entry?.last): Promise<void> => {
      const value = Buffer.from(scheduleFormat.encode({ last, notBefore, claim }));
      return turns.take(() => this.topics.send(topic.name, [{ key: Buffer.from(key), value }]));
    };
    await store(started + LEASE_MS);
    if ((await this.firstFrom(topic, end, key, signal))?.claim !== claim) return;
    // A renewal that fails costs at most a second run.
    const renewal = setInterval(() => void store(Date.now() + LEASE_MS).catch(() => {}), LEASE_MS / 5);
    let done = false;
    try {
      done = await task();
    } finally {
      clearInterval(renewal);
      const wait = Math.min(this.everyMs, Math.max(RETRY_MS, (Date.now() - started) * RETRY_FACTOR));
      await (done ? store(0, started) : store(signal.aborted ? 0 : Date.now() + wait));
    }
  }

  private dueAt(entry: Entry | undefined): number {
    return Math.max(entry?.notBefore ?? 0, (entry?.last ?? -Infinity) + this.everyMs);
  }

  private async entries(): Promise<Map<string, Entry>> {
    const values = await this.topics.readCompacted(scheduleTopic(this.source));
    return new Map([...values].map(([key, value]) => [key, scheduleFormat.decode(value)]));
  }

  /** Of the claims that were made on one reading of the schedule, the first in the topic wins. */
  private async firstFrom(
    topic: TopicInfo,
    offset: number,
    key: string,
    signal: AbortSignal,
  ): Promise<Entry | undefined> {
    while (!signal.aborted) {
      for (const { lists, nextOffset } of await this.topics.fetch(topic, new Map([[0, offset]]), signal)) {
        const records = lists.flatMap((list) => Array.from({ length: list.length }, (_, index) => list.at(index)));
        const value = records.find((record) => record.key?.toString() === key)?.value;
        if (value) return scheduleFormat.decode(value);
        offset = nextOffset;
      }
    }
    return undefined;
  }
}
