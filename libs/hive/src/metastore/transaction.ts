import {
  type CommitParameter,
  hasCode,
  type HiveTable,
  type HiveTransaction,
  type LockMode,
  messageOf,
  MillraceError,
  pause,
  type TableName,
  type Visibility,
} from '@millrace/core';
import { toAscii } from './ascii.js';
import * as calls from './calls.js';
import { hive3LockType } from './hive3.js';
import { storedName } from './table-shape.js';
import type { Identity, Transactions } from './transactions.js';

/** Without `transactional`, the metastore forgets an aborted write, and its files turn visible. */
const LOCKS = {
  insert: { type: calls.LOCK_TYPE.sharedWrite, operation: calls.OPERATION.insert, transactional: true },
  update: { type: calls.LOCK_TYPE.exclusiveWrite, operation: calls.OPERATION.update, transactional: true },
  exclusive: { type: calls.LOCK_TYPE.exclusive, operation: calls.OPERATION.none, transactional: false },
  'exclusive-insert': { type: calls.LOCK_TYPE.exclusive, operation: calls.OPERATION.insert, transactional: true },
} satisfies Record<LockMode, unknown>;

const SHORTEST_POLL_MS = 3;
const LONGEST_POLL_MS = 250;
const SILENCE_CHECK_MS = 1000;

export class Transaction implements HiveTransaction {
  private committed = false;

  constructor(
    readonly id: bigint,
    private readonly identity: Identity,
    private readonly shared: Transactions,
  ) {}

  async allocateWriteId(table: TableName): Promise<bigint> {
    const request = { ...storedName(table), transactionIds: [this.id] };
    try {
      return (await this.shared.pool.call(calls.allocateWriteIds, request)).allocated[0].writeId;
    } catch (error) {
      // For a transaction that has ended, this call only says "Internal error".
      if (hasCode(error, 'server-fault')) await this.confirmOpen();
      throw error;
    }
  }

  async lock(table: TableName | HiveTable, mode: LockMode, timeoutMs: number): Promise<void> {
    const { pool } = this.shared;
    const name = storedName(table);
    const partitionsFollow = LOCKS[mode].transactional && 'partitionKeys' in table && table.partitionKeys.length > 0;
    const type = (await this.shared.isHive3()) ? hive3LockType(LOCKS[mode].type) : LOCKS[mode].type;
    const components = [{ ...name, ...LOCKS[mode], type, partitionsFollow, level: calls.LOCK_LEVEL_TABLE }];
    const started = performance.now();
    let nextSilenceCheck = Math.min(SILENCE_CHECK_MS, timeoutMs / 2);
    let reply = await pool.call(calls.lock, { components, transactionId: this.id, ...this.identity });
    while (reply.state !== calls.LOCK_STATE.acquired) {
      const waited = performance.now() - started;
      if (waited >= timeoutMs || reply.state !== calls.LOCK_STATE.waiting) return this.giveUp(name, waited);
      if (waited >= nextSilenceCheck) {
        await this.shared.abortSilent(name, this.id);
        nextSilenceCheck = waited + SILENCE_CHECK_MS;
      }
      await pause(Math.min(SHORTEST_POLL_MS + waited / 4, LONGEST_POLL_MS, timeoutMs - waited));
      reply = await pool.call(calls.checkLock, { lockId: reply.lockId });
    }
  }

  async declarePartitions(
    table: TableName,
    writeId: bigint,
    mode: 'insert' | 'update',
    names: readonly string[],
  ): Promise<void> {
    const request = { ...storedName(table), transactionId: this.id, writeId, names, operation: LOCKS[mode].operation };
    await this.shared.pool.call(calls.declarePartitions, request);
  }

  visibility(table: TableName): Promise<Visibility> {
    return this.shared.visibility(storedName(table));
  }

  lastWriteId(table: TableName): Promise<bigint> {
    return this.shared.lastWriteId(storedName(table));
  }

  async confirmOpen(): Promise<void> {
    await this.shared.pool.call(calls.heartbeat, { transactionId: this.id });
  }

  async commit(parameter?: CommitParameter): Promise<void> {
    await this.shared.heartbeats.stop(this.id);
    await this.shared.pool.call(calls.commit, {
      transactionId: this.id,
      parameter: parameter && { ...parameter, key: toAscii(parameter.key), value: toAscii(parameter.value) },
    });
    this.committed = true;
  }

  async abort(): Promise<void> {
    if (this.committed) return;
    try {
      await this.shared.abort([this.id]);
    } catch (error) {
      this.shared.logger.warn({ transaction: String(this.id), error: messageOf(error) }, 'An abort failed');
    }
  }

  /** A request that stayed in the queue would hold up everyone behind it. */
  private async giveUp({ database, name }: TableName, waitedMs: number): Promise<never> {
    await this.abort();
    throw new MillraceError(
      'conflict',
      `Another transaction still holds a lock on ${database}.${name} after ${(waitedMs / 1000).toFixed(1)} s.`,
      'If it lasts, find the holder with SHOW LOCKS in Hive.',
    );
  }
}
