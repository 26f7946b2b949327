import { randomUUID } from 'node:crypto';
import {
  checkpointTopic,
  RecordList,
  type StoredFormat,
  type TopicRecords,
  transactionalIdOf,
} from '@millrace/contracts';
import { type Advance, hasCode, MillraceError, type Positions, type Sink } from '@millrace/core';
import type { ProducerEpoch } from './batch-writer.js';
import type { KafkaCluster } from './cluster.js';
import { CompactedView, SETTLING_MS } from './compacted-view.js';
import { passingFault } from './faults.js';
import { Producer } from './producer.js';
import { Transactions } from './transaction.js';

/** A killed process that does not come back holds readers up for this long, and up to half as long again. */
const TRANSACTION_TIMEOUT_MS = 60_000;
const RECOVERY_PATIENCE_MS = 15_000;

export interface KafkaSinkOptions<Position extends object> {
  readonly role: 'source' | 'sink';
  readonly name: string;
  readonly format: StoredFormat<Position>;
  /** Sees the committed checkpoints while their writer still runs, and throws to leave it running. */
  beforeFence?(positions: Positions<Position>): Promise<void>;
  /** A lane that reaches such a position has its checkpoint deleted. */
  isFinal?(position: Position): boolean;
  readonly transactionTimeoutMs?: number;
}

/** Writes records and checkpoints in one Kafka transaction. */
export class KafkaSink<Position extends object> implements Sink<Position, readonly TopicRecords[]> {
  private readonly topic: string;
  private readonly channel = randomUUID();
  private readonly transactions: Transactions;
  /** Present from `recover` until `abort`. */
  private session: { readonly epoch: ProducerEpoch; readonly producer: Producer } | undefined;

  constructor(
    private readonly cluster: KafkaCluster,
    private readonly options: KafkaSinkOptions<Position>,
  ) {
    const { role, name, transactionTimeoutMs = TRANSACTION_TIMEOUT_MS } = options;
    this.topic = checkpointTopic(role, name);
    const id = transactionalIdOf(role, name);
    this.transactions = new Transactions(cluster.brokers, id, this.channel, transactionTimeoutMs);
  }

  async recover(): Promise<Positions<Position>> {
    const { cluster, options, transactions } = this;
    await this.abort();
    const checkpoints = new CompactedView(cluster, await cluster.ensure(this.topic, 'compacted'));
    const positions = (): Positions<Position> =>
      new Map([...checkpoints.values].map(([lane, value]) => [lane, options.format.decode(value)]));

    await checkpoints.catchUp(SETTLING_MS);
    // Decoded in any case: a checkpoint that we cannot read is no reason to stop its writer.
    const committed = positions();
    await options.beforeFence?.(committed);
    const epoch = await transactions.claim();
    if (!(await checkpoints.catchUp(RECOVERY_PATIENCE_MS))) {
      throw passingFault(`Another producer's open transaction hides the end of topic ${this.topic}.`);
    }
    this.session = { epoch, producer: new Producer(cluster.brokers, this.channel, { transactions, epoch }) };
    return positions();
  }

  write(content: readonly TopicRecords[]): Promise<number> {
    return this.inSession(async (producer) => {
      let bytes = 0;
      for (const { topic, records } of content) bytes += await producer.add(topic, records);
      return bytes;
    });
  }

  commit(advances: ReadonlyMap<string, Advance<Position>>): Promise<void> {
    return this.inSession(async (producer, epoch) => {
      const checkpoints = [...advances].map(([lane, { to }]) => ({
        key: Buffer.from(lane),
        value: this.options.isFinal?.(to) ? null : Buffer.from(this.options.format.encode(to)),
      }));
      await producer.add(this.topic, RecordList.of(checkpoints));
      await producer.flush();
      await this.transactions.end(epoch, 'commit');
    });
  }

  /** Only lets readers pass sooner: the next `recover`, or the timeout, would end the transaction too. */
  async abort(): Promise<void> {
    const { session } = this;
    this.session = undefined;
    // A batch that arrived after the abort would open a transaction that nothing ends.
    if (session && (await session.producer.stop()) === 'settled') {
      await this.transactions.end(session.epoch, 'abort').catch(() => {});
    }
  }

  /** Drops what is not committed. The cluster stays open. */
  async close(): Promise<void> {
    await this.abort();
    this.cluster.brokers.closeChannel(this.channel);
  }

  private async inSession<T>(task: (producer: Producer, epoch: ProducerEpoch) => Promise<T>): Promise<T> {
    const { session } = this;
    if (!session) throw new MillraceError('conflict', 'The transaction has ended.', 'Millrace starts another.');
    try {
      return await task(session.producer, session.epoch);
    } catch (error) {
      if (hasCode(error, 'conflict')) await this.transactions.failIfReplaced();
      throw error;
    }
  }
}
