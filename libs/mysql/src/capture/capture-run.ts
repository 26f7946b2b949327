import { setImmediate } from 'node:timers/promises';
import { deadLetterTopic, type TableCatalog } from '@millrace/contracts';
import { type Batch, Bell, type Positions } from '@millrace/core';
import { type BinlogReader, openBinlog } from '../binlog/index.js';
import { Aliases } from '../publish/aliases.js';
import { CommandReader, COMMANDS_LANE } from '../publish/commands.js';
import { Outbox, type SourceContent } from '../publish/outbox.js';
import { TableSelection } from '../publish/selection.js';
import { Throttle } from '../publish/throttle.js';
import { listTables } from '../values/index.js';
import { Agenda } from './agenda.js';
import { Backlog } from './backlog.js';
import { BINLOG_LANE, type CapturePosition } from './checkpoint.js';
import { Pacing } from './pacing.js';
import { Progress } from './progress.js';
import { Rendezvous } from './rendezvous.js';
import { Repairs } from './repairs.js';
import { RowEvents } from './row-events.js';
import { Scanner } from './scanner.js';
import { Session } from './session.js';
import type { CaptureSettings, Servers } from './settings.js';
import { replicaServerId, type Start } from './start.js';
import { StreamPosition } from './stream-position.js';
import { Surveyor } from './surveyor.js';
import { Tables } from './tables.js';
import type { Target } from './target.js';
import { Transactions } from './transactions.js';

export type Group = readonly Batch<CapturePosition, SourceContent>[];

/** One read: from the stored positions until an error, a stop, or the end of a `--once` run. */
export class CaptureRun {
  readonly tables: Tables;
  /** Whether the stream started before the checkpoint, and has not reached the server's end yet. */
  replaying = false;
  private readonly bell = new Bell();
  private readonly agenda = new Agenda(this.bell.ring);
  private readonly pacing = new Pacing();
  private readonly position: StreamPosition;
  private readonly outbox: Outbox<CapturePosition>;
  private readonly backlog: Backlog;
  private readonly rendezvous: Rendezvous;
  private readonly unreported = new Set<Target>();
  /** What a run that ends must wait for first: the binlog's end, and that of the commands. */
  private awaited = 2;
  private readonly startedAt = Date.now();
  /** Whether the stream has got to where the binlog ended at the start. */
  private hasCaughtUp = false;

  constructor(
    private readonly settings: CaptureSettings,
    private readonly servers: Servers,
    private readonly control: Session,
    private readonly start: Start,
    private readonly stored: Positions<CapturePosition>,
    private readonly signal: AbortSignal,
  ) {
    const { name: source, config, maxRecordBytes, logger } = settings;
    const catalog: TableCatalog = {
      publish(table, previous) {
        // Thousands of tables may be waiting for their turn.
        signal.throwIfAborted();
        return settings.catalog.publish(table, previous);
      },
    };
    const outbox = (this.outbox = new Outbox(stored));
    this.position = new StreamPosition(start.state, start.byGtid, start.facts.mariadb);
    this.backlog = new Backlog(outbox, this.position, logger);
    this.rendezvous = new Rendezvous(control, this.position, this.agenda, logger);
    const publishing = { source, origin: start.state.origin, catalog, aliases: new Aliases(), outbox, maxRecordBytes };
    const selection = new TableSelection(config, start.facts.foldCase);
    this.tables = new Tables(config, selection, publishing, this.backlog, stored);
  }

  async *groups(reached: (time: number) => void): AsyncGenerator<Group, void, void> {
    const { settings, servers, signal, agenda, rendezvous, backlog, pacing } = this;
    await settings.topics.ensure(deadLetterTopic(settings.name), 'dead-letters');
    await this.openTables();
    await this.followCommands();
    const event = await this.openStream();
    const rows = new RowEvents(event, this.position, this.tables, pacing);
    const transactions = new Transactions(event, this.position, rows, this.tables, agenda);
    const tools = { server: servers.primary, signal, agenda, rendezvous };
    const throttle = new Throttle(settings.config.snapshot.maxRowsPerSecond);
    const scanner = new Scanner(settings.config.snapshot, { ...tools, throttle }, backlog, servers.replica);
    const surveyor = new Surveyor(new Session(servers.primary, signal), rendezvous, agenda, backlog);
    const { transaction, place } = this.position;
    let filling = false;
    let filledAt = 0;
    while (!signal.aborted) {
      agenda.throwIfFailed();
      const full = !filling && (await transactions.read());
      if (!full && !filling) {
        filling = true;
        agenda.spawn(() => event.fill().then(() => void ([filling, filledAt] = [false, Date.now()])));
      }
      const between = !transaction.open;
      const due = between && agenda.isDue(place);
      // Bytes that have arrived are delivered on the next turn of the event loop.
      if (!full && !due) await setImmediate();
      const quiet = !full && !due && filling && !(await pacing.linger(this.bell, !backlog.empty, signal));
      if (full || (between && (due || quiet || pacing.groupIsOld))) {
        await rows.flush();
        if (between) await this.work(surveyor, scanner);
        const ended = between && this.awaited === 0 && backlog.empty && this.ends;
        const commit =
          ended || (between && (quiet || transactions.endedInParts || pacing.statusIsOld(this.unreported.size)));
        const time = between ? this.timeReached(event, quiet ? filledAt : 0) : 0;
        yield* this.send(ended, commit);
        if (time > 0) reached(time);
        if (ended) return;
      }
      if (quiet && filling) await this.bell.wait(1000, signal);
    }
  }

  private get ends(): boolean {
    return this.settings.once || this.settings.config.start === 'snapshot-only';
  }

  /**
   * Between transactions: up to when the binlog is read. The server sends a heartbeat when it has nothing more, but
   * also while it skips what we have read before.
   */
  private timeReached({ kind, time }: BinlogReader, quietSince: number): number {
    const committedAt = kind === 'commit' || kind === 'query' ? Math.min(time, Date.now()) : 0;
    return this.hasCaughtUp ? Math.max(this.startedAt, kind === 'heartbeat' ? quietSince : committedAt) : committedAt;
  }

  /** Between transactions, with no rows pending. */
  private async work(surveyor: Surveyor, scanner: Scanner): Promise<void> {
    await this.agenda.runDue(this.position.place);
    for (const target of this.backlog.again) target.beginAgainIfFree();
    surveyor.startIfNeeded();
    scanner.startIfNeeded();
  }

  private async *send(ended: boolean, commit: boolean): AsyncGenerator<Group, void, void> {
    const { outbox, pacing, position } = this;
    if (!outbox.empty || ended || pacing.positionIsOld(position.progress)) {
      const finished = ended && this.settings.config.start === 'snapshot-only';
      outbox.move(BINLOG_LANE, { ...position.state, finished });
      const group = outbox.take();
      for (const { to } of group) if (to.kind === 'topic') this.unreported.add(this.tables.targetFor(to));
      pacing.sent(position.progress);
      yield group;
    }
    if (!commit || !pacing.commit()) return;
    yield [];
    for (const target of this.unreported) target.report(this.settings.board);
    this.unreported.clear();
  }

  private async openTables(): Promise<void> {
    const { tables, position, start } = this;
    await tables.open(await listTables(await this.control.get()), start.newTables, start.historyLost);
    for (const table of tables.all) {
      // Only a first copy promises each row once, so only that is worth a replay.
      if (table.scan && (!start.replay || table.target.topic.snapshot !== 'true' || table.keyless)) {
        table.scan.reopen(position.window());
        table.save();
      }
    }
    for (const target of tables.targets) this.unreported.add(target);
    this.outbox.move(BINLOG_LANE, position.state);
  }

  private async openStream(): Promise<BinlogReader> {
    const { progress, prepared, partlySent, byGtid } = this.position;
    const starts = [
      ...this.tables.all.flatMap(({ scan }) => scan?.since ?? []),
      ...(this.start.replay ? prepared.replayPoints.map((point) => new Progress(point, byGtid)) : []),
    ];
    const earliest = starts.reduce((first, other) => (other.precedes(first) ? other : first), progress);
    this.replaying = earliest !== progress;
    const { gtids, file, position } = earliest.point;
    this.agenda.spawn(() =>
      this.rendezvous.afterRead(() => {
        // The server that had these open is gone, and they with it.
        for (const lane of [...partlySent.values()].flatMap(({ changes }) => Object.keys(changes))) {
          this.tables.inLane(lane)?.target.copyAgain('A transaction that was sent in part is not on this server.');
        }
        partlySent.clear();
        [this.replaying, this.hasCaughtUp] = [false, true];
        this.passed();
      }),
    );
    const start = gtids === undefined ? { file, position } : { gtidSet: gtids };
    return openBinlog(this.servers.primary, { start, serverId: replicaServerId(this.start.facts) }, this.signal);
  }

  private async followCommands(): Promise<void> {
    const { topics, name, logger } = this.settings;
    const stored = this.stored.get(COMMANDS_LANE);
    const reader = await CommandReader.open(topics, name, stored?.kind === 'commands' ? stored : undefined, logger);
    this.outbox.move(COMMANDS_LANE, reader.state);
    const { agenda, rendezvous, signal } = this;
    const repairs = new Repairs(this.tables, { server: this.servers.primary, signal, agenda, rendezvous });
    const follow = async (enough: () => boolean): Promise<void> => {
      while (!enough() && !this.signal.aborted) {
        const commands = await reader.next(this.signal);
        if (commands.length === 0) continue;
        // The offset moves only afterwards, so a repair that was cut short is made again.
        for (const command of commands) if (command.command === 'repair') await repairs.make(command);
        await this.agenda.at(undefined, () => {
          for (const { command, tables } of commands) if (command === 'resnapshot') this.tables.resnapshot(tables);
          this.outbox.move(COMMANDS_LANE, reader.state);
        });
      }
    };
    this.agenda.spawn(async () => {
      await follow(() => reader.caughtUp);
      this.passed();
      await follow(() => this.ends);
    });
  }

  private passed(): void {
    this.backlog.closed = --this.awaited === 0 && this.ends;
  }
}
