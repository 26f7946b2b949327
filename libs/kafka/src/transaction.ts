import { randomInt } from 'node:crypto';
import type { Address } from '@millrace/config';
import { MillraceError } from '@millrace/core';
import type { ProducerEpoch } from './batch-writer.js';
import type { Brokers } from './brokers.js';
import type { Message } from './driver.js';
import { check, errorName, isCoordinatorBusy } from './faults.js';
import { describeTransactionMessage, groupBy } from './messages.js';
import { stock } from './stock-messages.js';

const KEPT_SIGNATURES = 4;

interface Partition {
  readonly topic: string;
  readonly partition: number;
}

/**
 * One process's use of a transactional id.
 *
 * Kafka gives the same error to a producer that was replaced and to one whose transaction timed out. The first must
 * stop and the second go on. So each claim asks for a timeout that is a little longer by a random amount, as its
 * signature: the coordinator shows that timeout until someone else claims the id.
 */
export class Transactions {
  /** The timeouts of our latest claims. One that we gave up on may still arrive, after the next. */
  private signatures: number[] = [];
  private hasClaimed = false;
  private coordinator: Address | undefined;
  private readonly included = new Set<Partition>();

  constructor(
    private readonly brokers: Brokers,
    readonly id: string,
    private readonly channel: string,
    private readonly timeoutMs: number,
  ) {}

  /** Shuts out every earlier producer, and settles its open transaction. Once replaced, we never take the id back. */
  async claim(): Promise<ProducerEpoch> {
    this.included.clear();
    const transactionTimeout = this.timeoutMs + randomInt(Math.ceil(this.timeoutMs / 2));
    this.signatures.push(transactionTimeout);
    const message = await stock('InitProducerId', { transactionalId: this.id, transactionTimeout });
    return this.brokers.patiently(async () => {
      await this.failIfReplaced();
      const reply = await this.ask(message, (outcome) => check(outcome, `start the producer ${this.id}`));
      this.signatures = this.signatures.slice(-KEPT_SIGNATURES);
      this.hasClaimed = true;
      return { producerId: Number(reply.producerId), producerEpoch: reply.producerEpoch };
    });
  }

  async failIfReplaced(): Promise<void> {
    if (!this.hasClaimed) return;
    const state = await this.ask(describeTransactionMessage(this.id), (outcome) => {
      // Kafka forgets an id that was idle for a week.
      if (errorName(outcome) !== 'TRANSACTIONAL_ID_NOT_FOUND') check(outcome, `describe the producer ${this.id}`);
    });
    if (state.errorCode !== 0 || this.signatures.includes(state.timeoutMs)) return;
    const remedy = 'Run one copy of it at a time. If both are meant to run, give them different names.';
    throw new MillraceError('fenced', `Another process took over as ${this.id}.`, remedy);
  }

  /** Must come before a partition's first batch in each transaction. Partitions are told apart by identity. */
  async include(producer: ProducerEpoch, partitions: readonly Partition[]): Promise<void> {
    const missing = partitions.filter((partition) => !this.included.has(partition));
    if (missing.length === 0) return;
    const topics = groupBy(missing, ({ topic }) => topic).map(([topic, ofTopic]) => ({
      topic,
      partitions: ofTopic.map(({ partition }) => partition),
    }));
    await this.ask(await stock('AddPartitionsToTxn', { transactionalId: this.id, ...producer, topics }), (reply) => {
      for (const { topic, partitionErrors } of reply.errors) {
        const causes = partitionErrors.filter((outcome) => errorName(outcome) !== 'OPERATION_NOT_ATTEMPTED');
        for (const outcome of causes) check(outcome, `write to topic ${topic} as ${this.id}`);
      }
    });
    for (const partition of missing) this.included.add(partition);
  }

  /** Sent once only: a repeat that arrived late could end the next transaction (KAFKA-17754). */
  async end(producer: ProducerEpoch, result: 'commit' | 'abort'): Promise<void> {
    if (this.included.size === 0) return;
    this.included.clear();
    const fields = { transactionalId: this.id, ...producer, transactionResult: result === 'commit' };
    await this.ask(await stock('EndTxn', fields), (reply) => check(reply, `${result} the transaction of ${this.id}`));
  }

  private async ask<Reply>(message: Message<Reply>, judge: (reply: Reply) => void): Promise<Reply> {
    try {
      this.coordinator ??= await this.brokers.coordinator('transaction', this.id);
      const reply = await this.brokers.send(this.coordinator, message, this.channel);
      judge(reply);
      return reply;
    } catch (error) {
      if (!isCoordinatorBusy(error)) this.coordinator = undefined;
      throw error;
    }
  }
}
