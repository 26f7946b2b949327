/** The requests that kafkajs lacks, or has only without topic ids. Layouts: https://kafka.apache.org/protocol */
import type { Address } from '@millrace/config';
import type { TopicInfo } from '@millrace/contracts';
import type { AbortedTransaction } from './batch-reader.js';
import type { Message } from './driver.js';
import type { Outcome } from './faults.js';
import { ReplyReader, RequestWriter } from './wire.js';

export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;
/** In place of a time, in a request for offsets. */
export const EARLIEST = -2;
export const LATEST = -1;
export const NOT_A_REPLICA = -1;
const ALL_REPLICAS = -1;

export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): [Key, Item[]][] {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups];
}

function message<Reply>(
  apiKey: number,
  version: number,
  request: RequestWriter,
  read: (reply: ReplyReader) => Reply,
): Message<Reply> {
  return { apiKey, version, body: request.finish(), read: (payload) => read(new ReplyReader(payload)) };
}

export interface Leader {
  /** Absent while the partition has no leader. */
  readonly address: Address | undefined;
  readonly epoch: number;
}

export interface TopicMetadata extends TopicInfo, Outcome {
  /** By partition. */
  readonly leaders: readonly Leader[];
  /** Of the first partition, on brokers that are up or down. */
  readonly copies: number;
  /** A bit for each operation that the ACLs allow, if that was asked. */
  readonly allowed: number;
}

export interface Metadata {
  readonly brokers: readonly Address[];
  readonly controller: Address | undefined;
  readonly topics: readonly TopicMetadata[];
}

/** Of the named topics, or of all. It creates none. */
export function metadataMessage(names: readonly string[] | 'all', withAllowed = false): Message<Metadata> {
  const request = new RequestWriter();
  if (names === 'all') request.count(-1);
  else request.structs(names, (name) => request.uuid('').string(name));
  request.int8(0).int8(0).int8(Number(withAllowed)); // No creation, and not what is allowed on the cluster.
  return message(3, 10, request, (reply) => {
    reply.skip(4); // Throttle time.
    const brokers = new Map(
      reply.structs(() => {
        const broker = [reply.int32(), { host: reply.string(), port: reply.int32() }] as const;
        reply.string(); // Rack.
        return broker;
      }),
    );
    reply.string(); // Cluster id.
    const controller = brokers.get(reply.int32());
    const topics = reply.structs(() => {
      const topic = { errorCode: reply.int16(), name: reply.string(), id: reply.uuid() };
      reply.skip(1); // Whether it is internal.
      const partitions = reply.structs(() => {
        reply.skip(2); // An error code, which says no more than the leader does.
        const partition = { index: reply.int32(), address: brokers.get(reply.int32()), epoch: reply.int32() };
        const copies = reply.skipInt32s();
        for (let list = 0; list < 2; list++) reply.skipInt32s(); // In-sync and offline replicas.
        return { ...partition, copies };
      });
      const leaders = partitions.sort((a, b) => a.index - b.index);
      return { ...topic, partitions: leaders.length, leaders, copies: leaders[0]?.copies ?? 0, allowed: reply.int32() };
    });
    return { brokers: [...brokers.values()], controller, topics };
  });
}

export interface FetchPart {
  readonly topicId: string;
  readonly partition: number;
  readonly leaderEpoch: number;
  readonly offset: number;
}

export interface FetchedPart extends Outcome {
  readonly topicId: string;
  readonly partition: number;
  readonly stable: number;
  readonly aborted: readonly AbortedTransaction[];
  readonly batches: Buffer;
}

export interface FetchLimits {
  readonly waitMs: number;
  readonly bytes: number;
  readonly partitionBytes: number;
}

/** The broker fills its reply in the order of `parts`, and always gives the first batch whole. */
export function fetchMessage(
  parts: readonly FetchPart[],
  limits: FetchLimits,
): Message<Outcome & { parts: FetchedPart[] }> {
  const request = new RequestWriter().int32(NOT_A_REPLICA).int32(limits.waitMs).int32(1).int32(limits.bytes);
  request.int8(READ_COMMITTED).int32(0).int32(-1); // No fetch session.
  request.structs(
    groupBy(parts, ({ topicId }) => topicId),
    ([topicId, ofTopic]) =>
      request.uuid(topicId).structs(ofTopic, ({ partition, leaderEpoch, offset }) => {
        // The two that are left out are for replicas.
        request.int32(partition).int32(leaderEpoch).int64(offset).int32(-1).int64(-1).int32(limits.partitionBytes);
      }),
  );
  request.count(0).string(''); // No forgotten topics, and no rack.
  return message(1, 13, request, (reply) => {
    reply.skip(4); // Throttle time.
    const errorCode = reply.int16();
    reply.skip(4); // Session id.
    const topics = reply.structs(() => {
      const topicId = reply.uuid();
      return reply.structs(() => {
        const partition = reply.int32();
        const errorCode = reply.int16();
        reply.skip(8); // High watermark.
        const stable = reply.int64();
        reply.skip(8); // Log start.
        const aborted = reply.structs(() => ({ producerId: reply.int64(), firstOffset: reply.int64() }));
        reply.skip(4); // Preferred replica.
        return { topicId, partition, errorCode, stable, aborted, batches: reply.bytes() };
      });
    });
    return { errorCode, parts: topics.flat() };
  });
}

export interface ProducePart {
  readonly topic: string;
  readonly partition: number;
  readonly batch: Buffer;
}

export interface ProducedPart extends Outcome {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

/** At most one batch for each partition. */
export function produceMessage(
  transactionalId: string | null,
  parts: readonly ProducePart[],
  timeoutMs: number,
): Message<ProducedPart[]> {
  const request = new RequestWriter().string(transactionalId).int16(ALL_REPLICAS).int32(timeoutMs);
  request.structs(
    groupBy(parts, ({ topic }) => topic),
    ([topic, ofTopic]) =>
      request.string(topic).structs(ofTopic, ({ partition, batch }) => request.int32(partition).bytes(batch)),
  );
  return message(0, 9, request, (reply) => {
    const topics = reply.structs(() => {
      const topic = reply.string();
      return reply.structs(() => {
        const part = { topic, partition: reply.int32(), errorCode: reply.int16(), offset: reply.int64() };
        reply.skip(16); // Append time and log start.
        reply.structs(() => [reply.int32(), reply.string()]); // Errors of single records.
        return { ...part, errorMessage: reply.string() };
      });
    });
    return topics.flat();
  });
}

/** Gives the timeout that the id's latest producer asked for. */
export function describeTransactionMessage(transactionalId: string): Message<Outcome & { timeoutMs: number }> {
  return message(65, 0, new RequestWriter().count(1).string(transactionalId), (reply) => {
    reply.skip(4); // Throttle time.
    const [transaction] = reply.structs(() => {
      const errorCode = reply.int16();
      reply.string(); // The id.
      reply.string(); // Its state.
      const timeoutMs = reply.int32();
      reply.skip(18); // Start time, producer id and epoch.
      reply.structs(() => [reply.string(), reply.skipInt32s()]); // Partitions.
      return { errorCode, timeoutMs };
    });
    return transaction;
  });
}
