import { describedServer, type HiveConfig, type ImpalaConfig, passwordProblem, type ServerUrl } from '@millrace/config';
import { actionFor, MillraceError, pause } from '@millrace/core';
import { statementError } from '../errors.js';
import { HIVE_SERVER, IMPALA, type Service } from '../service.js';
import { channelTo, type Target } from './channel.js';
import { type Commands, Driver } from './driver.js';
import { describeColumn, type ResultPage, rowsOf } from './result-text.js';
import { publishedServers } from './zookeeper.js';

type SessionHandle = Parameters<Commands['closeSession']>[0]['sessionHandle'];
type OperationHandle = Parameters<Commands['closeOperation']>[0]['operationHandle'];
type Reply = Awaited<ReturnType<Commands['closeSession']>>;

/** Compiling, and fetching through a filter, each happen inside one call. */
const CALL_TIMEOUT_MS = 600_000;
const SESSION_TIMEOUT_MS = 60_000;
/** The default of hive.server2.thrift.resultset.max.fetch.size. */
const PAGE_ROWS = 10_000;
const POLL_PAUSE_MS = 10;

// Values of TCLIService.thrift.
const PROTOCOL_V10 = 9;
const FETCH_NEXT = 0;
const FIRST_FAILED_STATUS = 3;
const FINISHED = 2;
/** INITIALIZED, RUNNING and PENDING. */
const UNDER_WAY = new Set([0, 1, 7]);

/** One session. After `unreachable` it stays broken: connect again. */
export class HiveServer {
  private constructor(
    private readonly driver: Driver,
    private readonly sessionHandle: SessionHandle,
    private readonly onClose: () => void,
  ) {}

  static async connect({ server, ...section }: HiveConfig): Promise<HiveServer> {
    if (!server) {
      throw new MillraceError(
        'bad-config',
        'This needs HiveServer2, and the config names none.',
        'Set hive.server, for example to jdbc:hive2://127.0.0.1:10000.',
      );
    }
    const session = {
      ...server.session,
      'set:hiveconf:hive.resultset.use.unique.column.names': 'false',
      ...(server.database && { 'use:database': server.database }),
    };
    return HiveServer.openAny(HIVE_SERVER, await targetsOf({ ...server, session }, section));
  }

  /** Impala speaks the same protocol. `cut` breaks the connection, whatever is waiting on it. */
  static async connectImpala({ server, ...section }: ImpalaConfig, cut?: AbortSignal): Promise<HiveServer> {
    return HiveServer.openAny(IMPALA, await targetsOf(server, section), cut);
  }

  /** ZooKeeper lists a server for a while after it has died. */
  private static async openAny(
    service: Service,
    [target, ...others]: Target[],
    cut?: AbortSignal,
  ): Promise<HiveServer> {
    cut?.throwIfAborted();
    const channel = channelTo(service, target);
    const end = (): void => channel.break('Millrace stopped waiting');
    const forget = (): void => cut?.removeEventListener('abort', end);
    cut?.addEventListener('abort', end);
    try {
      await channel.open();
      const driver = new Driver(channel);
      const request = { client_protocol: PROTOCOL_V10, username: target.user, configuration: target.session ?? {} };
      const { sessionHandle } = checked(await driver.call(SESSION_TIMEOUT_MS, (hive) => hive.openSession(request)));
      return new HiveServer(driver, sessionHandle, forget);
    } catch (error) {
      channel.break('no session');
      forget();
      if (others.length === 0 || actionFor(error) !== 'retry') throw error;
      return HiveServer.openAny(service, others, cut);
    }
  }

  /**
   * Runs one statement. An empty result is one page with no rows; a statement with no result gives no page.
   * Binary values come as hex, and `Math.fround(Number(text))` gives a FLOAT's own bits.
   */
  async *query(sql: string): AsyncGenerator<ResultPage> {
    const request = { sessionHandle: this.sessionHandle, statement: sql, runAsync: true };
    const { operationHandle } = await this.call((hive) => hive.executeStatement(request));
    try {
      if (await this.finish(operationHandle)) yield* this.pages(operationHandle);
    } finally {
      await this.release((hive) => hive.closeOperation({ operationHandle }));
    }
  }

  /** Runs a statement, and reads no result. */
  async execute(sql: string): Promise<void> {
    const request = { sessionHandle: this.sessionHandle, statement: sql, runAsync: true };
    const { operationHandle } = await this.call((hive) => hive.executeStatement(request));
    await this.finish(operationHandle).finally(() => this.release((hive) => hive.closeOperation({ operationHandle })));
  }

  /** For small results, and statements with none. */
  async rows(sql: string): Promise<ResultPage['rows']> {
    const pages = [];
    for await (const page of this.query(sql)) pages.push(page.rows);
    return pages.flat();
  }

  async close(): Promise<void> {
    await this.release((hive) => hive.closeSession({ sessionHandle: this.sessionHandle }));
    this.driver.channel.break('the session was closed');
    this.onClose();
  }

  /** True if there is a result. The server holds each poll open until the statement ends, or for a few seconds. */
  private async finish(operationHandle: OperationHandle): Promise<boolean> {
    for (;;) {
      const reply = await this.call((hive) => hive.getOperationStatus({ operationHandle }));
      if (reply.operationState === FINISHED) return reply.hasResultSet ?? operationHandle.hasResultSet;
      if (!UNDER_WAY.has(reply.operationState!)) throw statementError(reply.errorMessage ?? 'it was cancelled');
      await pause(POLL_PAUSE_MS);
    }
  }

  /** Only an empty page marks the end: Hive always says that it has no more rows. */
  private async *pages(operationHandle: OperationHandle): AsyncGenerator<ResultPage> {
    const { schema } = await this.call((hive) => hive.getResultSetMetadata({ operationHandle }));
    const columns = schema.columns.map(describeColumn);
    const request = { operationHandle, orientation: FETCH_NEXT, maxRows: PAGE_ROWS };
    for (let first = true; ; first = false) {
      const { results } = await this.call((hive) => hive.fetchResults(request));
      const rows = rowsOf(results, columns);
      if (first || rows.length > 0) yield { columns, rows };
      if (rows.length === 0) return;
    }
  }

  private async call<T extends Reply>(send: (hive: Commands) => Promise<T>, timeoutMs = CALL_TIMEOUT_MS): Promise<T> {
    return checked(await this.driver.call(timeoutMs, send));
  }

  /** A failure is of no interest: the server frees what a lost connection held. */
  private async release(send: (hive: Commands) => Promise<Reply>): Promise<void> {
    await this.call(send, SESSION_TIMEOUT_MS).catch(() => undefined);
  }
}

function checked<T extends Reply>(reply: T): T {
  const { statusCode, errorMessage, infoMessages } = reply.status;
  if (statusCode >= FIRST_FAILED_STATUS) throw statementError(errorMessage ?? infoMessages?.[0] ?? 'no reason given');
  return reply;
}

/** The URL's login wins over the section's, and the section's certificates over the URL's stores. */
async function targetsOf(server: ServerUrl, section: Omit<ImpalaConfig, 'server'>): Promise<Target[]> {
  const url = { ...server, password: server.password ?? section.password };
  const problem = passwordProblem(url);
  if (problem) throw new MillraceError('bad-usage', `With this JDBC URL, ${problem}.`, 'Correct the URL.');
  const added = {
    user: server.user ?? section.user,
    tls: { ...section.tls, ...server.tls, ...(section.tls?.verify && { verify: section.tls.verify }) },
    kerberos: section.kerberos,
  };
  if (!server.zooKeeper) return [{ ...url, ...added }];
  const published = await publishedServers(server.zooKeeper, added.tls);
  return published.map(({ settings, host }) => ({ ...describedServer(settings, host, url), ...added }));
}
