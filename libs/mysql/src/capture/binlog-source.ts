import { setMaxListeners } from 'node:events';
import { hasCode, pause, type Positions, type Problem, type ReadEnd, type Source } from '@millrace/core';
import type { SourceContent } from '../publish/outbox.js';
import { CaptureRun, type Group } from './capture-run.js';
import { BINLOG_LANE, type BinlogState, type CapturePosition } from './checkpoint.js';
import { continuesHistory } from './lineage.js';
import { serverFacts } from './server-state.js';
import { Session } from './session.js';
import { type CaptureSettings, type Servers, serversOf } from './settings.js';
import { findStart, type Purged } from './start.js';

/** The binlog as Kafka records, with the chunks of table copies inside its stream. */
export class BinlogSource implements Source<CapturePosition, SourceContent> {
  private readonly servers: Servers;
  private purged: Purged = 'nothing';
  private run: CaptureRun | undefined;

  constructor(private readonly settings: CaptureSettings) {
    this.servers = serversOf(settings.config);
  }

  /** The problem of each table that the latest read left parked. */
  get parked(): Problem[] {
    return this.run?.tables.targets.flatMap(({ topic, dropped }) => (dropped ? [] : (topic.state.parked ?? []))) ?? [];
  }

  /** Refuses another server's checkpoint, before the source that owns it is shut out. */
  readonly beforeFence = async (positions: Positions<CapturePosition>): Promise<void> => {
    const stored = binlogStateIn(positions);
    if (!stored) return;
    await this.servers.primary.using(async (connection) =>
      continuesHistory(connection, await serverFacts(connection), stored, this.settings.config.adoptServer),
    );
  };

  async *read(
    positions: Positions<CapturePosition>,
    signal: AbortSignal,
    reached: (time: number) => void,
  ): AsyncGenerator<Group, ReadEnd, void> {
    const { settings, servers } = this;
    const stored = binlogStateIn(positions);
    if (stored?.finished && settings.config.start === 'snapshot-only') return 'done';
    setMaxListeners(0, signal);
    const control = new Session(servers.primary, signal);
    const start = await findStart(await control.get(), settings, stored, this.purged);
    const run = (this.run = new CaptureRun(settings, servers, control, start, positions, signal));
    this.purged = 'nothing';
    try {
      yield* run.groups(reached);
      return 'done';
    } catch (error) {
      if (!hasCode(error, 'records-lost')) throw error;
      settings.logger.warn({ code: error.code }, error.message);
      // A server that refuses even its own end must not be asked in a tight loop.
      if (start.historyLost) await pause(5000, signal);
      this.purged = run.replaying ? 'replay' : 'checkpoint';
      return 'again';
    }
  }
}

function binlogStateIn(positions: Positions<CapturePosition>): BinlogState | undefined {
  const state = positions.get(BINLOG_LANE);
  return state?.kind === 'binlog' ? state : undefined;
}
