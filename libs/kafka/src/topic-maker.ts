import type { KafkaConfig } from '@millrace/config';
import type { TopicKind } from '@millrace/contracts';
import type { Brokers } from './brokers.js';
import { check, errorName, type Outcome, passingFault } from './faults.js';
import { SILENCE_MS } from './link.js';
import { stock } from './stock-messages.js';
import { inSyncFor, SAFE_COPIES } from './topic-settings.js';

/** Kafka never compacts the segment being written, and a restart reads all that is not compacted. */
const COMPACTED_SEGMENT_BYTES = 16 * 1024 * 1024;
/** Until then each commit's marker stays as well. */
const TOMBSTONE_MS = 10 * 60_000;
/** Commands wait for a source that is down, however briefly the data is kept. */
const LEAST_CONTROL_RETENTION_MS = 30 * 86_400_000;
const RECOUNT_MS = 60_000;
const TOO_MANY_COPIES = 'INVALID_REPLICATION_FACTOR';

export type NewTopic = readonly [name: string, kind: TopicKind];

/** Creates topics. Whatever decides if a record can be lost is set, and never left to the brokers' defaults. */
export class TopicMaker {
  private counted: { readonly copies: number; readonly at: number } | undefined;

  constructor(
    private readonly brokers: Brokers,
    private readonly config: KafkaConfig['topics'],
  ) {}

  /** It is no fault if someone else was first. */
  async create(topic: NewTopic): Promise<void> {
    const [outcome] = await this.ask([topic], await this.copiesFor(topic), false);
    if (errorName(outcome) === 'TOPIC_ALREADY_EXISTS') return;
    if (errorName(outcome) === TOO_MANY_COPIES && this.config.replication === undefined) {
      this.counted = undefined;
      throw passingFault(
        `Topic ${topic[0]} is not made until more brokers are up, or kafka.topics.replication is set.`,
      );
    }
    check(outcome, `create topic ${topic[0]}`);
  }

  /** What Kafka would say to each. Nothing is made. */
  async rehearse(topics: readonly NewTopic[]): Promise<(Outcome & { topic: string })[]> {
    return this.ask(topics, await this.copiesFor(topics[0]), true);
  }

  /** Kafka lists only the brokers that are up, and a topic made during an outage must not get fewer copies for good. */
  private async copiesFor(topic: NewTopic): Promise<number> {
    if (this.config.replication !== undefined) return this.config.replication;
    if (this.counted && performance.now() - this.counted.at < RECOUNT_MS) return this.counted.copies;
    const { brokers, topics } = await this.brokers.metadata('all');
    const known = topics.reduce((most, { copies }) => Math.max(most, copies), brokers.length);
    // A KRaft controller also counts the brokers that are down.
    for (let copies = SAFE_COPIES; ; copies--) {
      const [outcome] = copies > known ? await this.ask([topic], copies, true) : [{ errorCode: 0 }];
      if (errorName(outcome) === TOO_MANY_COPIES) continue;
      // Another refusal tells nothing of the brokers, and the topic's own request gets it too.
      if (outcome.errorCode === 0) this.counted = { copies, at: performance.now() };
      return copies;
    }
  }

  private async ask(
    topics: readonly NewTopic[],
    replicationFactor: number,
    validateOnly: boolean,
  ): Promise<(Outcome & { topic: string })[]> {
    const { controller } = await this.brokers.metadata([]);
    if (!controller) throw passingFault('Kafka has no controller.');
    const entries = topics.map(([topic, kind]) => ({
      topic,
      replicationFactor,
      numPartitions: kind === 'data' || kind === 'dead-letters' ? this.config.partitions : 1,
      configEntries: Object.entries(this.settingsOf(kind, replicationFactor)).map(([name, value]) => ({
        name,
        value: String(value),
      })),
    }));
    const message = await stock('CreateTopics', { topics: entries, validateOnly, timeout: SILENCE_MS / 2 });
    return (await this.brokers.send(controller, message, 'create')).topicErrors;
  }

  private settingsOf(kind: TopicKind, copies: number): Record<string, string | number | boolean> {
    const { maxRecordBytes, retention, deadLetterRetention } = this.config;
    const retentions = {
      data: retention,
      'dead-letters': deadLetterRetention,
      control: Math.max(retention, LEAST_CONTROL_RETENTION_MS),
    };
    return {
      'min.insync.replicas': inSyncFor(copies),
      'unclean.leader.election.enable': false,
      'max.message.bytes': maxRecordBytes,
      ...(kind === 'compacted'
        ? {
            'cleanup.policy': 'compact',
            'segment.bytes': Math.max(COMPACTED_SEGMENT_BYTES, maxRecordBytes),
            'delete.retention.ms': TOMBSTONE_MS,
          }
        : { 'cleanup.policy': 'delete', 'retention.ms': retentions[kind], 'retention.bytes': -1 }),
    };
  }
}
