import type { ImpalaConfig } from '@millrace/config';
import {
  actionFor,
  Bell,
  DEFAULT_PARTITION,
  type HiveColumn,
  type Logger,
  messageOf,
  partitionValues,
  pause,
  quoteName,
  quoteTable,
  type TableName,
} from '@millrace/core';
import { retrying } from '@millrace/pipeline';
import { literal } from '../drift/ddl.js';
import { fullName } from '../routes.js';

/** With more partitions than this, one statement for the table costs less. */
const MAX_PARTITIONS = 8;
/** Between rounds, so that commits that come fast share a statement. */
const GAP_MS = 1000;
const CLOSE_LIMIT_MS = 5000;
const REFUSED_PAUSE_MS = 60_000;

export interface SqlSession {
  execute(sql: string): Promise<void>;
  close(): Promise<void>;
}

export interface ImpalaClient {
  connectImpala(settings: ImpalaConfig, cut: AbortSignal): Promise<SqlSession>;
}

interface Request {
  readonly table: TableName;
  /** `new` is for what Impala does not know, or must forget. Otherwise PARTITION clauses, or all of the table. */
  readonly what: 'new' | 'all' | ReadonlySet<string>;
}

/** Tells Impala what changed. Its methods return at once and never throw, so no fault of Impala's holds up rows. */
export class ImpalaRefresher {
  private readonly pending = new Map<string, Request>();
  private readonly bell = new Bell();
  private readonly closing = new AbortController();
  private readonly closed = new AbortController();
  private readonly running: Promise<void>;
  private session: SqlSession | undefined;

  constructor(
    private readonly connect: (cut: AbortSignal) => Promise<SqlSession>,
    private readonly logger: Logger,
  ) {
    this.running = this.run();
  }

  /** Nothing if the config names no Impala. */
  static of(settings: ImpalaConfig | undefined, client: ImpalaClient, logger: Logger): ImpalaRefresher | undefined {
    return settings && new ImpalaRefresher((cut) => client.connectImpala(settings, cut), logger);
  }

  /** For a table that is new, renamed or moved, and for a view. */
  invalidate(table: TableName): void {
    this.add({ table, what: 'new' });
  }

  /** For new files in the given partitions, or with none for any change of the table. */
  refresh(table: TableName & { readonly partitionKeys?: readonly HiveColumn[] }, partitions?: readonly string[]): void {
    const { partitionKeys = [] } = table;
    const named =
      partitions && partitionKeys.length > 0 && !partitions.some((name) => name.includes(DEFAULT_PARTITION));
    this.add({ table, what: named ? new Set(partitions.map((name) => partitionClause(partitionKeys, name))) : 'all' });
  }

  /** What is pending gets a last, short try. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.race([this.running.then(() => this.session?.close()), pause(CLOSE_LIMIT_MS, this.closed.signal)]);
    this.closed.abort();
    await this.running;
    if (this.pending.size > 0)
      this.logger.warn({ tables: [...this.pending.keys()] }, 'Impala was not told of the last changes.');
  }

  private add({ table, what }: Request): void {
    const earlier = this.pending.get(fullName(table))?.what ?? new Set();
    const both = typeof earlier === 'object' && typeof what === 'object' ? new Set([...earlier, ...what]) : undefined;
    const merged = earlier === 'new' || what === 'new' ? 'new' : both && both.size <= MAX_PARTITIONS ? both : 'all';
    this.pending.set(fullName(table), { table, what: merged });
    this.bell.ring();
  }

  private async run(): Promise<void> {
    const { signal: stop } = this.closing;
    const { logger } = this;
    while (!stop.aborted) {
      await this.bell.wait(Infinity, stop);
      await retrying(() => this.send(), { logger, stop }).catch(async (error: unknown) => {
        logger.warn({}, `Impala is not refreshed. ${messageOf(error)}`);
        await pause(REFUSED_PAUSE_MS, stop);
        this.bell.ring();
      });
      await pause(GAP_MS, stop);
    }
    await this.send().catch((error: unknown) => logger.debug({}, messageOf(error)));
  }

  private async send(): Promise<void> {
    for (const name of Array.from(this.pending.keys())) {
      const session = (this.session ??= await this.connect(this.closed.signal));
      const request = this.pending.get(name);
      if (!request) continue;
      this.pending.delete(name);
      try {
        await execute(session, request);
      } catch (error) {
        if (actionFor(error) !== 'retry') {
          this.logger.warn({ table: name }, `Impala is not refreshed. ${messageOf(error)}`);
          continue;
        }
        this.add(request);
        this.session = undefined;
        await session.close();
        throw error;
      }
    }
  }
}

async function execute(session: SqlSession, { table, what }: Request): Promise<void> {
  if (what === 'new') return session.execute(`INVALIDATE METADATA ${quoteTable(table)}`);
  try {
    for (const clause of what === 'all' ? [''] : what) await session.execute(`REFRESH ${quoteTable(table)}${clause}`);
  } catch (error) {
    // Impala refuses to refresh a table that it has not heard of, as when the detector could not reach it.
    if (actionFor(error) === 'retry') throw error;
    await execute(session, { table, what: 'new' });
  }
}

function partitionClause(keys: readonly HiveColumn[], name: string): string {
  const values = partitionValues(name).map((value, level) => {
    const isBare = /int$|^boolean$/.test(keys[level].type) && /^(-?\d+|true|false)$/.test(value);
    return `${quoteName(keys[level].name)}=${isBare ? value : literal(value)}`;
  });
  return ` PARTITION (${values.join(', ')})`;
}
