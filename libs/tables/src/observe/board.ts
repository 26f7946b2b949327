import { type Config, matchesAny } from '@millrace/config';
import {
  HEARTBEAT_ROLE,
  heartbeatFormat,
  STATUS_TOPIC,
  statusFormat,
  type TableStatus,
  type Topics,
  type Verification,
  verificationFormat,
  VERIFIER_ROLE,
} from '@millrace/contracts';
import { hasCode, type MillraceError } from '@millrace/core';
import { routesOf } from '../routes.js';
import { SourceClock } from './source-clock.js';
import { TopicTail } from './topic-tail.js';

export type Pipeline = Pick<Config, 'sources' | 'sinks'>;

/** What a pipeline's services last said, and the sources that its sinks read. Other pipelines share the topic. */
export class Board {
  /** Both by their keys in the topic. */
  readonly statuses = new Map<string, TableStatus>();
  readonly verifications = new Map<string, Verification>();
  /** By source. */
  readonly clocks = new Map<string, SourceClock>();
  private readonly unreadable = new Map<string, MillraceError>();
  private readonly tail: TopicTail;

  /** `onStatus` hears of each status in turn, those that were replaced since among them. */
  constructor(
    topics: Topics,
    private readonly pipeline: Pipeline,
    private readonly onStatus?: (status: TableStatus) => void,
  ) {
    this.tail = new TopicTail(topics, STATUS_TOPIC);
  }

  async catchUp(): Promise<void> {
    for await (const records of this.tail.read()) {
      for (const { key, value } of records) if (key) this.take(key.toString(), value);
    }
    for (const error of this.unreadable.values()) throw error;
  }

  private take(key: string, value: Buffer | null): void {
    const [role, name, topic = ''] = key.split('/');
    if (role !== HEARTBEAT_ROLE && !this.concerns(role, name, topic)) return;
    for (const latest of [this.statuses, this.verifications, this.unreadable]) latest.delete(key);
    if (!value) return;
    try {
      if (role === HEARTBEAT_ROLE) this.beat(name, value);
      else if (role === VERIFIER_ROLE) this.verifications.set(key, verificationFormat.decode(value));
      else this.hear(key, statusFormat.decode(value));
    } catch (error) {
      if (!hasCode(error, 'unknown-format')) throw error;
      if (role !== HEARTBEAT_ROLE) this.unreadable.set(key, error);
    }
  }

  private concerns(role: string, name: string, topic: string): boolean {
    const { sources, sinks } = this.pipeline;
    if (role === 'source') return Object.hasOwn(sources, name) || routesOf(sinks, topic).length > 0;
    return Object.hasOwn(sinks, name) && matchesAny(sinks[name].topics, topic);
  }

  private hear(key: string, status: TableStatus): void {
    this.statuses.set(key, status);
    this.onStatus?.(status);
  }

  private beat(source: string, value: Buffer): void {
    const clock = this.clocks.get(source) ?? new SourceClock();
    clock.add(heartbeatFormat.decode(value));
    this.clocks.set(source, clock);
  }
}

/** What this config's own services last said. */
export async function readStatuses(topics: Topics, pipeline: Pipeline): Promise<TableStatus[]> {
  const board = new Board(topics, pipeline);
  await board.catchUp();
  return [...board.statuses.values()].filter(
    ({ role, name }) => role !== 'source' || Object.hasOwn(pipeline.sources, name),
  );
}
