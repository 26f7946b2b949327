import { CHANGE_TOPIC, changeFormat, type Topics } from '@millrace/contracts';
import { hasCode } from '@millrace/core';
import { type Pipeline, routesOf, TopicTail } from '@millrace/tables';
import type { SchemaChange } from './browser/api.js';

/** Other pipelines share the topic, so more are read than kept. */
const READ = 50_000;
const KEPT = 5000;

/** The latest schema changes of a pipeline's tables, newest first. */
export class Changes {
  private readonly tail: TopicTail;
  private changes: SchemaChange[] = [];

  constructor(
    topics: Topics,
    private readonly pipeline: Pipeline,
  ) {
    this.tail = new TopicTail(topics, CHANGE_TOPIC, READ);
  }

  async read(): Promise<readonly SchemaChange[]> {
    for await (const records of this.tail.read()) {
      const ours = records.flatMap(({ value }) => (value && this.decoded(value)) ?? []);
      this.changes = [...ours.reverse(), ...this.changes].slice(0, KEPT);
    }
    return this.changes;
  }

  private decoded(value: Buffer): SchemaChange | undefined {
    try {
      const change = changeFormat.decode(value);
      return routesOf(this.pipeline.sinks, change.topic).some(({ sinkName }) => sinkName === change.sink)
        ? change
        : undefined;
    } catch (error) {
      if (hasCode(error, 'unknown-format')) return undefined;
      throw error;
    }
  }
}
