import type { BinlogReader, Statement } from '../binlog/index.js';
import { effectsOf } from '../ddl/effects.js';
import type { Agenda } from './agenda.js';
import type { CapturedTable } from './captured-table.js';
import type { RowEvents } from './row-events.js';
import type { StreamPosition } from './stream-position.js';
import type { Tables } from './tables.js';

/** Pending rows are sent from this size on. */
const GROUP_BYTES = 1 << 20;
/** A transaction is held up to this size, in case rows of it are taken back. */
const HELD_BYTES = 8 << 20;
/** Each schema change waits for the registry. A backlog of them must not keep all else from being committed. */
const LONGEST_READ_MS = 250;

/** The server writes these itself, so their spelling is fixed. */
const CONTROL = /^(XA (?:START|END|COMMIT|ROLLBACK)|SAVEPOINT|ROLLBACK TO|ROLLBACK$) ?(.*)/s;

/** Follows the binlog's transactions: where each starts and ends, what it takes back, and its statements. */
export class Transactions {
  /** Whether `read` stopped at the end of a transaction that was sent in parts, whose rest should not wait. */
  endedInParts = false;

  constructor(
    private readonly event: BinlogReader,
    private readonly position: StreamPosition,
    private readonly rows: RowEvents,
    private readonly tables: Tables,
    private readonly agenda: Agenda,
  ) {}

  /** Reads what is buffered. True if it stopped early, because it is time to send. */
  async read(): Promise<boolean> {
    const { event, agenda } = this;
    const { transaction, place } = this.position;
    const { pending } = this.rows;
    this.endedInParts = false;
    // A keyless table's snapshot belongs at exactly its place.
    if (!transaction.open && agenda.isDue(place)) return true;
    const started = performance.now();
    let isLate = false;
    while (event.next()) {
      const waiting = this.take();
      if (waiting) isLate = await waiting.then(() => performance.now() - started > LONGEST_READ_MS);
      if (transaction.open) {
        if (pending.bytes > (transaction.sent && !transaction.savepoints ? GROUP_BYTES : HELD_BYTES)) return true;
      } else if (pending.bytes > GROUP_BYTES || transaction.sent || isLate || agenda.isDue(place)) {
        this.endedInParts = transaction.sent !== undefined;
        transaction.sent = undefined;
        return true;
      }
    }
    return false;
  }

  private take(): Promise<void> | undefined {
    const { transaction } = this.position;
    switch (this.event.kind) {
      case 'gtid':
        return this.start();
      case 'begin':
        transaction.explicit = true;
        break;
      case 'rows':
        return this.rows.read();
      case 'commit':
        this.end();
        break;
      case 'query':
        return this.query(this.event.query());
      case 'xa-prepare':
        return this.prepare();
      case 'incident':
        this.incident();
        break;
      default:
        if (!transaction.open) this.moveOn();
    }
    return undefined;
  }

  private start(): Promise<void> | undefined {
    const { transaction, progress, partlySent } = this.position;
    const { pending } = this.rows;
    transaction.start(this.event, pending.serial);
    const replayed = progress.includes(transaction);
    if (partlySent.size > 0 && !replayed) {
      transaction.sent = partlySent.get(progress.nameOf(transaction));
      transaction.resumed = structuredClone(transaction.sent);
    }
    if (replayed === transaction.replayed) return undefined;
    return this.rows.flush().then(() => void (transaction.replayed = replayed));
  }

  private end(): void {
    const { transaction, progress, partlySent } = this.position;
    if (transaction.open && !transaction.replayed) {
      if (transaction.sent) partlySent.delete(progress.nameOf(transaction));
      progress.add(transaction);
    }
    transaction.open = false;
    this.moveOn();
  }

  private moveOn(): void {
    const { place, progress } = this.position;
    if (this.event.nextPosition === 0) return;
    place.file = this.event.file;
    place.position = this.event.nextPosition;
    progress.moveTo(place);
  }

  private async query(statement: Statement): Promise<void> {
    const { transaction, prepared } = this.position;
    const [, control, operand] = CONTROL.exec(statement.sql) ?? [];
    if (control === 'XA START') {
      transaction.explicit = true;
    } else if (control === 'SAVEPOINT') {
      (transaction.savepoints ??= new Map<string, number>()).set(savepointName(operand), this.rows.pending.serial);
    } else if (control === 'ROLLBACK TO') {
      this.rollBack(transaction.savepoints?.get(savepointName(operand)) ?? transaction.firstSerial);
    } else if (control === 'ROLLBACK') {
      this.rollBack(transaction.firstSerial);
      transaction.explicit = false;
    } else if (control === 'XA COMMIT' || control === 'XA ROLLBACK') {
      transaction.explicit = false;
      await this.rows.flush();
      if (!transaction.replayed) await prepared.settle(operand, control === 'XA COMMIT', this.tables);
    } else if (control === undefined) {
      await this.apply(statement);
    }
    if (!transaction.explicit) this.end();
  }

  /** Rolled-back rows are logged only when the transaction also wrote to a table that cannot roll back. */
  private rollBack(serial: number): void {
    const { heldSerial, resumed, sent } = this.position.transaction;
    this.rows.pending.cut(serial);
    if (serial >= heldSerial && !resumed) return;
    for (const lane of Object.keys(sent?.changes ?? {})) {
      this.tables.inLane(lane)?.target.copyAgain('Rows were rolled back that were too many to hold.');
    }
  }

  private async prepare(): Promise<void> {
    const { xid, onePhase } = this.event.xa();
    const { transaction, prepared, progress } = this.position;
    const name = progress.nameOf(transaction);
    const unread = [...(transaction.unread ?? [])];
    if (onePhase) return this.end();
    if (transaction.replayed) {
      // Its keys count as touched only from its commit on, so a replay leaves them out.
      const segments = this.rows.pending.cut(transaction.firstSerial);
      if (transaction.sent) for (const { scan } of this.tables.all) scan?.reopen(this.position.window());
      else if (prepared.awaits(name)) prepared.hold(xid, { segments, unread });
    } else {
      if (transaction.sent || prepared.full) await this.rows.flush();
      const sent = Object.keys(transaction.sent?.changes ?? {});
      prepared.add(xid, name, progress.point, sent.length > 0 ? [...sent, ...unread.map(({ lane }) => lane)] : []);
      prepared.hold(xid, { segments: this.rows.pending.cut(transaction.firstSerial), unread });
    }
    this.end();
  }

  private incident(): void {
    const { transaction, progress } = this.position;
    if (!transaction.open || !progress.includes(transaction)) {
      for (const target of this.tables.targets) target.copyAgain('The server says that it failed to log some changes.');
    }
    if (!transaction.explicit || !transaction.open) this.end();
  }

  private async apply(statement: Statement): Promise<void> {
    const { tables } = this;
    const { transaction } = this.position;
    const repeated = ++transaction.statements <= (transaction.resumed?.statements ?? 0) || transaction.replayed;
    const written = (table: CapturedTable): void => {
      transaction.markUnread(table);
      if (!repeated) table.target.copyAgain('A write was logged as a statement, not as rows.');
    };
    for (const effect of effectsOf(statement, (name) => tables.find(name) !== undefined)) {
      if (effect.kind === 'anything-written') {
        tables.all.forEach(written);
      } else if (effect.kind === 'written') {
        const table = tables.find(effect.name);
        if (table) written(table);
      } else if (!repeated) {
        const table = 'name' in effect ? tables.get(effect.name) : undefined;
        if (table || effect.kind === 'database-dropped') await this.rows.flush();
        if (effect.kind !== 'database-dropped') table?.apply(effect);
        else for (const member of tables.inDatabase(effect.database)) member.apply({ kind: 'dropped' });
        // CREATE ... SELECT goes on with its rows, and a restart among them must not empty the table again.
        if (table && transaction.explicit) this.position.sending().statements = transaction.statements;
      }
    }
  }
}

const savepointName = (operand: string): string => operand.replace(/^[`"]|[`"]$/g, '').toLowerCase();
