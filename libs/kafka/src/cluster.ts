import { connect } from 'node:net';
import type { KafkaConfig } from '@millrace/config';
import {
  type Fetched,
  type PartitionBounds,
  partitionsOf,
  type PlainRecord,
  RecordList,
  type SurveyedTopic,
  type TopicInfo,
  type TopicKind,
  type Topics,
} from '@millrace/contracts';
import type { Logger, Problem } from '@millrace/core';
import { BATCH_OVERHEAD } from './batch-writer.js';
import { Brokers, leaderOf } from './brokers.js';
import { CompactedView, SETTLING_MS } from './compacted-view.js';
import { check, passingFault } from './faults.js';
import { Fetcher } from './fetcher.js';
import { offsetsEntry } from './group/membership.js';
import { addressText } from './link.js';
import {
  EARLIEST,
  groupBy,
  LATEST,
  NOT_A_REPLICA,
  READ_COMMITTED,
  READ_UNCOMMITTED,
  type TopicMetadata,
} from './messages.js';
import { Producer } from './producer.js';
import { accessOf, type Dial } from './security/access.js';
import { stock } from './stock-messages.js';
import { surveyTopics } from './survey.js';
import { TopicMaker } from './topic-maker.js';
import { checkCleanup, SAFE_COPIES, topicSettings, weaknessOf } from './topic-settings.js';

const infoOf = ({ name, id, partitions }: TopicInfo): TopicInfo => ({ name, id, partitions });

/** It connects on first use. */
export class KafkaCluster implements Topics {
  /** For this library's other classes. */
  readonly brokers: Brokers;
  readonly maker: TopicMaker;
  private readonly fetcher: Fetcher;
  private readonly warnedOf = new Set<string>();

  constructor(
    private readonly config: KafkaConfig,
    private readonly logger: Logger,
    dial: Dial = ({ host, port }) => connect(port, host),
  ) {
    const bootstrap = config.brokers.map((broker) => broker.split(':')).map(([host, port]) => ({ host, port: +port }));
    this.brokers = new Brokers(bootstrap, accessOf(config, dial, logger), logger);
    this.maker = new TopicMaker(this.brokers, config.topics);
    this.fetcher = new Fetcher(this.brokers);
  }

  /** Also tries an address that the cluster advertises, which may differ from the configured one. */
  async ping(): Promise<void> {
    await this.brokers.patiently(() => this.brokers.ping());
  }

  async list(): Promise<TopicInfo[]> {
    const { topics } = await this.brokers.patiently(() => this.brokers.metadata('all'));
    return topics.filter(({ errorCode }) => errorCode === 0).map(infoOf);
  }

  survey(isWanted: (topic: string) => boolean): Promise<SurveyedTopic[]> {
    return surveyTopics(this.brokers, isWanted);
  }

  async describe(topic: string): Promise<TopicInfo | undefined> {
    const found = await this.brokers.patiently(() => this.brokers.describe(topic));
    return found && infoOf(found);
  }

  async ensure(topic: string, kind: TopicKind): Promise<TopicInfo> {
    const { brokers } = this;
    if (!(await this.describe(topic))) {
      await brokers.patiently(() => this.maker.create([topic, kind]));
    }
    const info = await brokers.patiently(async () => {
      const found = await brokers.describe(topic);
      if (!found) throw passingFault(`Topic ${topic} was created, and is not there yet.`);
      for (const partition of partitionsOf(found)) leaderOf(found, partition);
      return infoOf(found);
    });
    const weakness = await this.inspect(topic, kind);
    if (weakness && !this.warnedOf.has(topic)) {
      this.warnedOf.add(topic);
      this.logger.warn({ code: weakness.code, remedy: weakness.remedy }, weakness.message);
    }
    return info;
  }

  /** Throws if the topic is sure to drop records that are needed, and returns how it might. */
  async inspect(topic: string, kind: TopicKind): Promise<Problem | undefined> {
    const settings = await topicSettings(this.brokers, topic);
    checkCleanup(topic, kind, settings);
    const wanted = this.config.topics.replication ?? Math.min(SAFE_COPIES, this.brokers.advertised.length);
    return weaknessOf(topic, settings, wanted);
  }

  bounds(topic: TopicInfo): Promise<PartitionBounds[]> {
    // These requests name no topic id, so the id is checked afresh.
    this.brokers.forgetRoute(topic.name);
    return this.brokers.withRoute(topic.name, topic.id, async (route) => {
      // In this order, none can have passed the next.
      const start = await this.listOffsets(route, EARLIEST, READ_UNCOMMITTED);
      const stable = await this.listOffsets(route, LATEST, READ_COMMITTED);
      const end = await this.listOffsets(route, LATEST, READ_UNCOMMITTED);
      return partitionsOf(route).map((index) => ({ start: start[index], stable: stable[index], end: end[index] }));
    });
  }

  fetch(topic: TopicInfo, offsets: ReadonlyMap<number, number>, signal: AbortSignal): Promise<Fetched[]> {
    return this.fetcher.fetch(topic, offsets, signal, true);
  }

  fetchNow(topic: TopicInfo, offsets: ReadonlyMap<number, number>, signal: AbortSignal): Promise<Fetched[]> {
    return this.fetcher.fetch(topic, offsets, signal, false);
  }

  offsetsAt(topic: TopicInfo, time: number): Promise<(number | undefined)[]> {
    return this.brokers.withRoute(topic.name, topic.id, async (route) =>
      (await this.listOffsets(route, time, READ_COMMITTED)).map((offset) => (offset < 0 ? undefined : offset)),
    );
  }

  async send(topic: string, records: readonly PlainRecord[]): Promise<void> {
    // So that a topic that was made again is simply written to.
    this.brokers.forgetRoute(topic);
    const producer = new Producer(this.brokers, 'send');
    await producer.add(topic, RecordList.of(records));
    await producer.flush();
  }

  async readCompacted(topic: string): Promise<Map<string, Buffer>> {
    const info = await this.describe(topic);
    if (!info) return new Map();
    const view = new CompactedView(this, info);
    await view.catchUp(SETTLING_MS);
    return view.values;
  }

  async setGroupOffsets(group: string, topic: string, offsets: ReadonlyMap<number, number>): Promise<void> {
    const topics = [offsetsEntry(topic, offsets)];
    const message = await stock('OffsetCommit', { groupId: group, groupGenerationId: -1, memberId: '', topics });
    await this.brokers.withRoute(topic, undefined, async () => {
      const { responses } = await this.brokers.send(await this.brokers.coordinator('group', group), message);
      for (const outcome of responses.flatMap(({ partitions }) => partitions)) {
        check(outcome, `store the offsets of group ${group}`);
      }
    });
  }

  async retention(topic: string): Promise<number> {
    return (await topicSettings(this.brokers, topic)).retentionMs;
  }

  async maxRecordBytes(topic: string): Promise<number> {
    return (await topicSettings(this.brokers, topic)).maxBatchBytes - BATCH_OVERHEAD;
  }

  /** What is under way fails as `unreachable`. */
  async close(): Promise<void> {
    this.brokers.close();
  }

  private async listOffsets(topic: TopicMetadata, timestamp: number, isolationLevel: number): Promise<number[]> {
    const offsets: number[] = [];
    for (const [, led] of groupBy(partitionsOf(topic), (partition) => addressText(leaderOf(topic, partition)))) {
      const topics = [{ topic: topic.name, partitions: led.map((partition) => ({ partition, timestamp })) }];
      const message = await stock('ListOffsets', { replicaId: NOT_A_REPLICA, isolationLevel, topics });
      const { responses } = await this.brokers.send(leaderOf(topic, led[0]), message);
      for (const answer of responses.flatMap(({ partitions }) => partitions)) {
        check(answer, `list the offsets of topic ${topic.name}`);
        offsets[answer.partition] = Number(answer.offset);
      }
    }
    return offsets;
  }
}
