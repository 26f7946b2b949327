import { createHash } from 'node:crypto';
import type { HiveConfig } from '@millrace/config';
import { hasCode, type Logger, type OpenTransaction, pause, type TableName, type Visibility } from '@millrace/core';
import { HUNG_UP } from '../link.js';
import { toAsciiWithin } from './ascii.js';
import * as calls from './calls.js';
import { Heartbeats } from './heartbeats.js';
import { hive3Check } from './hive3.js';
import type { Pool } from './pool.js';
import { sharedRead } from './shared-read.js';

const AGENT_PREFIX = 'Millrace ';
/** The size of the host and agent columns of TXNS and HIVE_LOCKS. */
const MAX_LABEL_LENGTH = 128;
const SILENCE_MS = 30_000n;
const LIST_ATTEMPTS = 20;
const LIST_PAUSE_MS = 10;
const NO_OPEN_TRANSACTION = 2n ** 63n - 1n;

export interface Identity {
  readonly user: string;
  readonly host: string;
  readonly agent: string;
}

/** The list of transactions shows their hosts but not their agents, so the host starts with a digest of the agent. */
function hostPrefix(agent: string): string {
  return `millrace-v1-${createHash('sha256').update(agent).digest('hex').slice(0, 16)}@`;
}

/** What one process's transactions share: heartbeats, and the metastore's view of everyone's transactions. */
export class Transactions {
  readonly heartbeats: Heartbeats;
  readonly isHive3: () => Promise<boolean>;
  private readonly snapshot = sharedRead(() => this.pool.call(calls.getSnapshot, {}));
  private readonly listOpen = sharedRead(async () => this.withQuiet(performance.now(), await this.readOpen()));
  /** When each open transaction was first seen with its latest heartbeat. */
  private sightings = new Map<string, number>();

  constructor(
    readonly pool: Pool,
    config: HiveConfig,
    readonly logger: Logger,
  ) {
    this.isHive3 = hive3Check(pool);
    this.heartbeats = new Heartbeats(config, logger);
  }

  async open(agent: string, holder: string): Promise<{ id: bigint; identity: Identity }> {
    const identity = {
      user: await this.pool.user(),
      host: toAsciiWithin(hostPrefix(agent) + holder, MAX_LABEL_LENGTH),
      agent: toAsciiWithin(AGENT_PREFIX + agent, MAX_LABEL_LENGTH),
    };
    const { ids } = await this.pool.call(calls.openTransactions, { count: 1, ...identity });
    this.heartbeats.start(ids[0]);
    return { id: ids[0], identity };
  }

  async abort(transactionIds: readonly bigint[]): Promise<void> {
    if (transactionIds.length === 0) return;
    await Promise.all(transactionIds.map((id) => this.heartbeats.stop(id)));
    await this.pool.call(calls.abort, { transactionIds });
  }

  async openAs(agent: string): Promise<OpenTransaction[]> {
    const prefix = hostPrefix(agent);
    return (await this.listOpen())
      .filter(({ host }) => host.startsWith(prefix))
      .map(({ id, host, quietMs }) => ({ id, holder: host.slice(prefix.length), silent: quietMs > SILENCE_MS }));
  }

  /** Aborts Millrace's silent transactions that hold or await a lock on the table. */
  async abortSilent(table: TableName, waiterId: bigint): Promise<void> {
    const { locks } = await this.pool.call(calls.showLocks, table);
    const rivals = new Set(
      locks.filter(({ agent }) => agent?.startsWith(AGENT_PREFIX)).map((lock) => lock.transactionId),
    );
    rivals.delete(waiterId);
    if (rivals.size === 0) return;
    const open = await this.listOpen();
    // The waiter's own polls are heartbeats, so its latest tells the time by the metastore's clock.
    const now = open.find(({ id }) => id === waiterId)?.lastHeartbeatMs ?? 0n;
    const silent = open.filter(({ id, lastHeartbeatMs }) => rivals.has(id) && now - lastHeartbeatMs > SILENCE_MS);
    for (const { id, host } of silent) {
      this.logger.warn({ ...table, transaction: String(id), host }, 'Aborting a transaction that has gone silent');
    }
    await this.abort(silent.map(({ id }) => id));
  }

  /** As of now, not of any transaction's start: a writer needs all that was committed while it waited for its lock. */
  async visibility({ database, name }: TableName): Promise<Visibility> {
    const { highestId, uncommittedIds } = await this.snapshot();
    // The text of a ValidReadTxnList. Aborted transactions are listed as open, which hides them just as well.
    const snapshot = `${highestId}:${uncommittedIds[0] ?? NO_OPEN_TRANSACTION}:${uncommittedIds.join(',')}:`;
    const { tables } = await this.pool.call(calls.getWriteIds, { tables: [`${database}.${name}`], snapshot });
    return {
      highWriteId: tables[0].highWriteId,
      invalidWriteIds: new Set(tables[0].invalidWriteIds),
      isCommitted: (id) => id <= highestId && !uncommittedIds.includes(id),
    };
  }

  /** Where a table has no committed write, Hive 4 gives the first failed one as its highest. So all count as committed. */
  async lastWriteId({ database, name }: TableName): Promise<bigint> {
    const snapshot = `${(await this.snapshot()).highestId}:${NO_OPEN_TRANSACTION}::`;
    const { tables } = await this.pool.call(calls.getWriteIds, { tables: [`${database}.${name}`], snapshot });
    return tables[0].highWriteId;
  }

  /** By our own clock, which need not agree with the metastore's. */
  private withQuiet(
    askedAt: number,
    open: readonly calls.WireTransaction[],
  ): (calls.WireTransaction & { quietMs: number })[] {
    const earlier = this.sightings;
    this.sightings = new Map();
    return open.map((transaction) => {
      const key = `${transaction.id} ${transaction.lastHeartbeatMs}`;
      const seenAt = earlier.get(key) ?? performance.now();
      this.sightings.set(key, seenAt);
      return { ...transaction, quietMs: askedAt - seenAt };
    });
  }

  /**
   * Hive 4.0 lists a transaction that is still being opened with no user, cannot encode that, and hangs up.
   * That passes within a second.
   */
  private async readOpen(): Promise<calls.WireTransaction[]> {
    for (let attempt = 1; ; attempt++) {
      try {
        const { transactions } = await this.pool.call(calls.listTransactions, {});
        return transactions.filter(({ state }) => state === calls.TRANSACTION_OPEN);
      } catch (error) {
        if (!(hasCode(error, 'unreachable') && error.message.includes(HUNG_UP)) || attempt === LIST_ATTEMPTS)
          throw error;
        await pause(attempt * LIST_PAUSE_MS);
      }
    }
  }
}
