import type { MysqlAddress, MysqlTls } from '@millrace/config';
import { type MillraceError, Turns } from '@millrace/core';
import { ByteCursor } from '../values/byte-cursor.js';
import { refusal, ServerError, unreachable } from './errors.js';
import { logIn } from './login.js';
import { PacketStream } from './packets.js';
import { quoteText } from './quoting.js';

export const Command = {
  Quit: 0x01,
  Query: 0x03,
  BinlogDump: 0x12,
  Prepare: 0x16,
  Execute: 0x17,
  CloseStatement: 0x19,
  BinlogDumpGtid: 0x1e,
} as const;

const OK = 0x00;
const NULL = 0xfb;
const EOF = 0xfe;
const ERROR = 0xff;

/** A statement may scan or sort for long before its first row. */
export const STATEMENT_SILENCE_MS = 600_000;

/** Whatever the server's defaults: exact values, whole results, and patience while we apply backpressure. */
const SESSION = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION',
  autocommit = 1, sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, max_sort_length = 4096,
  lock_wait_timeout = 60, net_write_timeout = 3600, wait_timeout = 86400, lc_messages = 'en_US'
  /*!80030 , show_gipk_in_create_table_and_information_schema = ON */`;

export interface ResultColumn {
  readonly name: string;
  readonly binary: boolean;
  readonly length: number;
  readonly type: number;
  readonly unsigned: boolean;
  readonly scale: number;
}

export type TextRow = Record<string, string | null>;

export class MysqlConnection {
  flavor: 'mysql' | 'mariadb' = 'mysql';
  /** 8.4.2 is 80402. */
  version = 0;
  /** The account that the server matched, quoted for a GRANT. */
  account: string;
  private readonly turns = new Turns();
  private busy = false;

  private constructor(
    private readonly address: MysqlAddress,
    readonly packets: PacketStream,
  ) {
    this.account = quoteText(address.user);
  }

  /** An abort of `signal` closes the connection. */
  static async open(address: MysqlAddress, tls?: MysqlTls, signal?: AbortSignal): Promise<MysqlConnection> {
    const socket = await logIn(address, tls, signal);
    const connection = new MysqlConnection(address, new PacketStream(socket, (why) => unreachable(address, why)));
    const close = (): void => connection.close();
    signal?.addEventListener('abort', close);
    socket.once('close', () => signal?.removeEventListener('abort', close));
    try {
      signal?.throwIfAborted();
      await connection.setUp();
      return connection;
    } catch (error) {
      close();
      throw error;
    }
  }

  get closed(): boolean {
    return this.packets.failure !== undefined;
  }

  /** For small results. Each value is the server's own text. `grant` names what the statement needs. */
  async query(sql: string, grant?: string): Promise<TextRow[]> {
    const release = await this.acquire();
    try {
      this.send(Command.Query, Buffer.from(sql));
      const columns = await this.resultColumns(grant);
      const rows: TextRow[] = [];
      for (let values; columns.length > 0 && (values = await this.textRow(columns, grant));) {
        const row = values;
        rows.push(Object.fromEntries(columns.map(({ name }, index) => [name, row[index]])));
      }
      return rows;
    } finally {
      release();
    }
  }

  close(): void {
    // Without a goodbye the server logs an aborted connection.
    if (!this.closed && !this.busy) this.send(Command.Quit);
    this.packets.close('the connection was closed');
  }

  /** Waits for the statements before, and gives the function that lets the next one go. */
  acquire(): Promise<() => void> {
    return new Promise((acquired) => {
      void this.turns.take(async () => {
        this.busy = true;
        await new Promise<void>((release) => acquired(release));
        this.busy = false;
      });
    });
  }

  send(command: number, ...parts: readonly Uint8Array[]): void {
    this.packets.send(Buffer.concat([Buffer.of(command), ...parts]));
  }

  /** Waits for the next packet, and throws if it is an error. */
  async reply(grant?: string): Promise<ByteCursor> {
    const { packets } = this;
    while (!packets.next()) await packets.fill(STATEMENT_SILENCE_MS);
    if (this.atError()) throw this.error(grant);
    return new ByteCursor(packets.bytes, packets.start, packets.end);
  }

  /** Reads the head of a result; none if the statement has no result. */
  async resultColumns(grant?: string): Promise<ResultColumn[]> {
    const head = await this.reply(grant);
    return head.skipIf(OK) ? [] : this.columnList(head.packed());
  }

  async columnList(count: number): Promise<ResultColumn[]> {
    const columns: ResultColumn[] = [];
    while (columns.length < count) columns.push(parseColumn(await this.reply()));
    if (count > 0) await this.reply();
    return columns;
  }

  /** The next row of a result in text; nothing at its end. */
  async textRow(columns: readonly ResultColumn[], grant?: string): Promise<(string | null)[] | undefined> {
    const row = await this.reply(grant);
    return this.atEnd() ? undefined : columns.map(() => (row.skipIf(NULL) ? null : row.text(row.packed())));
  }

  /** What the current packet, the answer to a statement with no result, says. */
  outcome(): { rows: number; warnings: number } {
    const { bytes, start, end } = this.packets;
    const packet = new ByteCursor(bytes, start + 1, end);
    const rows = packet.packed();
    packet.packed();
    return { rows, warnings: packet.skip(2).uint(2) };
  }

  /** Whether the current packet ends a result. */
  atEnd(): boolean {
    const { bytes, start, end } = this.packets;
    return bytes[start] === EOF && end - start < 9;
  }

  atError(): boolean {
    return this.packets.bytes[this.packets.start] === ERROR;
  }

  /** What the current packet, an error, says. */
  error(grant?: string): MillraceError {
    const { bytes, start, end } = this.packets;
    const message = bytes.toString('utf8', start + 3, end).replace(/^#\w{5}/, '');
    return refusal(
      this.address,
      new ServerError(new ByteCursor(bytes, start + 1, end).uint(2), message),
      this.account,
      grant,
    );
  }

  private async setUp(): Promise<void> {
    await this.query(SESSION);
    await this.query('SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ');
    const [{ version, account }] = await this.query('SELECT VERSION() AS version, CURRENT_USER() AS account');
    const [major, minor, patch] = String(version).split(/\D/, 3).map(Number);
    this.version = major * 10_000 + minor * 100 + patch;
    this.flavor = /mariadb/i.test(String(version)) ? 'mariadb' : 'mysql';
    this.account = String(account)
      .split(/@(?=[^@]*$)/)
      .map(quoteText)
      .join('@');
  }
}

const BINARY_COLLATION = 63;
const UNSIGNED_FLAG = 0x20;
const FIXED_FIELDS = 12;

function parseColumn(packet: ByteCursor): ResultColumn {
  for (let field = 0; field < 4; field++) packet.skip(packet.packed());
  const name = packet.text(packet.packed());
  // MariaDB puts fields of its own before the fixed ones.
  packet.at = packet.end - FIXED_FIELDS;
  return {
    name,
    binary: packet.uint(2) === BINARY_COLLATION,
    length: packet.uint(4),
    type: packet.uint(1),
    unsigned: (packet.uint(2) & UNSIGNED_FLAG) !== 0,
    scale: packet.uint(1),
  };
}
