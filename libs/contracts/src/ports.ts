/** Kafka and the registry, as the rest of Millrace sees them. An outage is thrown as an error whose action is `retry`. */
import type { PlainRecord, RecordList } from './records.js';

export interface TopicInfo {
  readonly name: string;
  /** Kafka's own; a topic that is deleted and made again has another. */
  readonly id: string;
  readonly partitions: number;
}

export const partitionsOf = (topic: TopicInfo): number[] => Array.from({ length: topic.partitions }, (_, p) => p);

export interface PartitionBounds {
  /** The first offset that is still kept. */
  readonly start: number;
  /** The offset up to which every transaction has ended. */
  readonly stable: number;
  /** The high watermark. */
  readonly end: number;
}

export interface SurveyedTopic extends TopicInfo {
  /** By partition; absent while a leader does not answer. */
  readonly bounds: readonly Omit<PartitionBounds, 'end'>[] | undefined;
}

export interface Fetched {
  readonly partition: number;
  /** Committed records from the asked offset on, in order. There may be none. */
  readonly lists: readonly RecordList[];
  /** Where to go on; it passes transaction markers and aborted records too. */
  readonly nextOffset: number;
}

/** `data` and `dead-letters` follow the config; `compacted` and `control` have one partition. */
export type TopicKind = 'data' | 'dead-letters' | 'compacted' | 'control';

export interface Topics {
  list(): Promise<TopicInfo[]>;
  /** The topics that `isWanted` chooses, with their bounds, in a few requests. */
  survey(isWanted: (topic: string) => boolean): Promise<SurveyedTopic[]>;
  /** A fresh answer, which never creates the topic. */
  describe(topic: string): Promise<TopicInfo | undefined>;
  ensure(topic: string, kind: TopicKind): Promise<TopicInfo>;
  /** By partition. */
  bounds(topic: TopicInfo): Promise<PartitionBounds[]>;
  /**
   * The next few megabytes after `offsets` (by partition), from the partitions that have any. It answers with none
   * after about half a second of quiet, or once `signal` aborts. Concurrent calls share requests. An offset that is
   * gone is `records-lost`, and a topic whose id has changed is `conflict`.
   */
  fetch(topic: TopicInfo, offsets: ReadonlyMap<number, number>, signal: AbortSignal): Promise<Fetched[]>;
  /** Like `fetch`, but it does not wait for records to come. */
  fetchNow(topic: TopicInfo, offsets: ReadonlyMap<number, number>, signal: AbortSignal): Promise<Fetched[]>;
  /** By partition: the first record whose timestamp is not before `time`, if there is one. */
  offsetsAt(topic: TopicInfo, time: number): Promise<(number | undefined)[]>;
  /** Outside any transaction, and at least once. */
  send(topic: string, records: readonly PlainRecord[]): Promise<void>;
  /** The latest committed value of each key; empty if the topic is absent. */
  readCompacted(topic: string): Promise<Map<string, Buffer>>;
  /** A copy of a sink's progress, for lag tools. Kafka takes it only while the group has no members. */
  setGroupOffsets(group: string, topic: string, offsets: ReadonlyMap<number, number>): Promise<void>;
  /** In milliseconds; `Infinity` if records are kept for ever. */
  retention(topic: string): Promise<number>;
  /** The most that a record's key and value may take together. */
  maxRecordBytes(topic: string): Promise<number>;
}

export interface SubjectVersion {
  readonly id: number;
  readonly schema: string;
}

export interface SchemaRegistry {
  /** The schema's text; nothing if the registry has no such id. */
  byId(id: number): Promise<string | undefined>;
  /** Oldest first; none if the subject is absent. */
  versions(subject: string): Promise<SubjectVersion[]>;
}
