import { MillraceError, type Positions, type Problem, type ReadEnd, type Source } from '@millrace/core';
import { type ServerFacts, serverFacts } from '../capture/server-state.js';
import { Session } from '../capture/session.js';
import { type CaptureSettings, serversOf } from '../capture/settings.js';
import type { MysqlServer } from '../client/index.js';
import { Aliases } from '../publish/aliases.js';
import { Outbox, type SourceContent } from '../publish/outbox.js';
import { TableSelection } from '../publish/selection.js';
import { Throttle } from '../publish/throttle.js';
import { type PollPosition, SERVER_LANE, type ServerState } from './checkpoint.js';
import { CommitProbe } from './commit-probe.js';
import { type Group, PollRun } from './poll-run.js';

/** Tables as Kafka records, found with SELECT alone. */
export class PollSource implements Source<PollPosition, SourceContent> {
  private readonly server: MysqlServer;
  private run: PollRun | undefined;

  constructor(private readonly settings: CaptureSettings) {
    this.server = serversOf(settings.config).primary;
  }

  /** The problem of each table that the latest read left parked. */
  get parked(): Problem[] {
    return [...(this.run?.topics.values() ?? [])].flatMap(({ topic }) => topic.state.parked ?? []);
  }

  /** Refuses another server's checkpoint, or the other mode's, before the source that owns it is shut out. */
  readonly beforeFence = async (positions: Positions<PollPosition>): Promise<void> => {
    if (positions.size > 0) this.ownState(positions, await this.server.using(serverFacts));
  };

  async *read(
    positions: Positions<PollPosition>,
    signal: AbortSignal,
    reached: (time: number) => void,
  ): AsyncGenerator<Group, ReadEnd, void> {
    const { settings } = this;
    const { name: source, config, maxRecordBytes, logger } = settings;
    const [rows, catalog, dirty] = Array.from({ length: 3 }, () => new Session(this.server, signal));
    const facts = await serverFacts(await catalog.get());
    const { origin, server } = this.ownState(positions, facts);
    const outbox = new Outbox(positions);
    outbox.move(SERVER_LANE, { kind: 'server', origin, server: facts.identity });
    const kept = server === facts.identity ? positions : withoutCursors(positions);
    const publishing = { source, origin, catalog: settings.catalog, aliases: new Aliases(), maxRecordBytes };
    const tools = {
      selection: new TableSelection(config, facts.foldCase),
      probe: new CommitProbe(rows, dirty),
      throttle: new Throttle(config.snapshot.maxRowsPerSecond),
    };
    this.run = new PollRun(settings, { config, publishing, outbox, rows, catalog, logger, signal, ...tools }, kept);
    yield* this.run.groups(reached);
    return 'done';
  }

  private ownState(positions: Positions<PollPosition>, { identity }: ServerFacts): Omit<ServerState, 'kind'> {
    if (positions.size === 0) return { origin: identity, server: identity };
    const state = positions.get(SERVER_LANE);
    if (state?.kind !== 'server') {
      const message = `Source ${this.settings.name} has run with \`mode: binlog\`, so its checkpoint has no cursors.`;
      throw new MillraceError('bad-config', message, 'Set the mode back, or give the source another name.');
    }
    if (identity === state.server || identity === this.settings.config.adoptServer) return state;
    throw new MillraceError(
      'wrong-origin',
      `This source's checkpoint is from server ${state.server}, but its URL leads to ${identity}.`,
      `Correct the URL, or give the source another name. If this server replaces that one, set \`adoptServer: ${identity}\`.`,
    );
  }
}

/** A table whose stored order is not its own gets a new copy and a new cursor. */
function withoutCursors(positions: Positions<PollPosition>): Positions<PollPosition> {
  return new Map(
    [...positions].map(([lane, state]) => [lane, state.kind === 'polled' ? { ...state, order: [] } : state]),
  );
}
