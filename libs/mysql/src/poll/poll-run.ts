import { deadLetterTopic, type SourceCommand, tableTopic } from '@millrace/contracts';
import { type Batch, Bell, type Positions } from '@millrace/core';
import { tableLane } from '../capture/checkpoint.js';
import type { CaptureSettings } from '../capture/settings.js';
import type { SourceName } from '../ddl/cursor.js';
import { CommandReader, COMMANDS_LANE, type CommandsState } from '../publish/commands.js';
import type { SourceContent } from '../publish/outbox.js';
import { topicLane } from '../publish/table-topic.js';
import { listTables } from '../values/index.js';
import { type PollPosition, SERVER_LANE } from './checkpoint.js';
import type { PollContext } from './context.js';
import { PolledTable } from './polled-table.js';
import { PolledTopic } from './polled-topic.js';

export type Group = readonly Batch<PollPosition, SourceContent>[];

const SURVEY_MS = 5000;
/** With very many tables, surveys are spaced out to take no more than this share of the time. */
const SURVEY_SHARE = 0.1;
const REPORT_MS = 1000;

/** One read: from the stored positions until an error, a stop, or the end of a `--once` run. */
export class PollRun {
  readonly topics = new Map<string, PolledTopic>();
  private readonly tables = new Set<string>();
  private readonly unreported = new Set<string>();
  private readonly bell = new Bell();
  private readonly commands: { asked: SourceCommand[]; state: CommandsState }[] = [];
  private failure: { error: unknown } | undefined;
  private surveyAt = 0;
  private reportAt = 0;

  constructor(
    private readonly settings: CaptureSettings,
    private readonly context: PollContext,
    private readonly stored: Positions<PollPosition>,
  ) {}

  async *groups(reached: (time: number) => void): AsyncGenerator<Group, void, void> {
    const { settings, context } = this;
    await settings.topics.ensure(deadLetterTopic(settings.name), 'dead-letters');
    for (const state of this.stored.values()) {
      if (state.kind === 'topic') context.publishing.aliases.note(state, state.published?.alias);
      if (state.kind === 'polled') this.add(state);
    }
    await this.followCommands();
    await this.survey();
    while (!context.signal.aborted) {
      if (this.failure) throw this.failure.error;
      if (!settings.once && performance.now() >= this.surveyAt) await this.survey();
      await this.obeyCommands();
      yield* this.flush();
      for (const topic of this.topics.values()) {
        for (const table of topic.members) {
          if (table.dueAt > performance.now() || topic.topic.state.parked || this.isFinished(table)) continue;
          for await (const _ of topic.work(table)) yield* this.flush();
          yield* this.flush();
        }
      }
      const active = [...this.topics.values()].flatMap((topic) => topic.active);
      reached(active.reduce((earliest, table) => Math.min(earliest, table.currentAt), Date.now()));
      const pending = active.filter((table) => !this.isFinished(table));
      const ended = settings.once && pending.length === 0;
      const dueAt = pending.reduce(
        (first, table) => Math.min(first, table.dueAt),
        settings.once ? Infinity : this.surveyAt,
      );
      if (ended || dueAt > performance.now() || performance.now() >= this.reportAt) yield* this.commit();
      if (ended) return;
      if (dueAt > performance.now()) await this.bell.wait(dueAt - performance.now(), context.signal);
    }
  }

  private isFinished(table: PolledTable): boolean {
    return this.settings.once && table.caughtUp && !table.copying;
  }

  private *flush(): Generator<Group> {
    const { outbox } = this.context;
    if (outbox.empty) return;
    const group = outbox.take();
    for (const { lane } of group) this.unreported.add(lane);
    yield group;
  }

  private *commit(): Generator<Group> {
    yield [];
    for (const [lane, { topic, dropped }] of this.topics) {
      if (this.unreported.has(lane) && (topic.state.published || !dropped))
        this.settings.board.report(topic.status(dropped));
    }
    this.unreported.clear();
    this.reportAt = performance.now() + REPORT_MS;
  }

  /** Finds new tables, and changes to those that have no new rows to show them. */
  private async survey(): Promise<void> {
    const { catalog, config } = this.context;
    const start = performance.now();
    const isFirst = this.surveyAt === 0;
    for (const name of await listTables(await catalog.get())) this.add(name);
    for (const topic of this.topics.values()) await topic.refresh();
    const spacing = isFirst ? 0 : (performance.now() - start) / SURVEY_SHARE;
    this.surveyAt = performance.now() + Math.max(SURVEY_MS, config.poll.interval, spacing);
  }

  private add(spelled: SourceName): void {
    const { context, stored } = this;
    const name = context.selection.normal(spelled);
    const lane = tableLane(name);
    if (this.tables.has(lane) || !context.selection.captures(name)) return;
    this.tables.add(lane);
    const owner = this.topicFor(name);
    const state = stored.get(lane);
    owner.members.push(new PolledTable(name, owner, context, state?.kind === 'polled' ? state : undefined));
  }

  private topicFor(table: SourceName): PolledTopic {
    const { context, stored } = this;
    const name = context.selection.targetOf(table);
    const lane = topicLane(tableTopic(context.publishing.source, name.database, name.table));
    const state = stored.get(lane);
    const fromNow = context.config.start === 'now' && !stored.has(SERVER_LANE) && this.surveyAt === 0;
    const topic =
      this.topics.get(lane) ?? new PolledTopic(name, state?.kind === 'topic' ? state : undefined, context, fromNow);
    this.topics.set(lane, topic);
    return topic;
  }

  private async followCommands(): Promise<void> {
    const { topics, name, logger, once } = this.settings;
    const { outbox, signal } = this.context;
    const stored = this.stored.get(COMMANDS_LANE);
    const reader = await CommandReader.open(topics, name, stored?.kind === 'commands' ? stored : undefined, logger);
    outbox.move(COMMANDS_LANE, reader.state);
    const follow = async (enough: () => boolean): Promise<void> => {
      while (!enough() && !signal.aborted) {
        const asked = await reader.next(signal);
        if (asked.length === 0) continue;
        this.commands.push({ asked, state: reader.state });
        this.bell.ring();
      }
    };
    await follow(() => reader.caughtUp);
    follow(() => once).catch((error: unknown) => {
      this.failure = { error };
      this.bell.ring();
    });
  }

  private async obeyCommands(): Promise<void> {
    const { selection, outbox } = this.context;
    for (const { asked, state } of this.commands.splice(0)) {
      const globs = asked.flatMap(({ tables }) => tables);
      for (const polled of this.topics.values()) {
        if (selection.namesTopic(globs, polled.topic.name, polled.members)) await polled.resnapshot();
      }
      outbox.move(COMMANDS_LANE, state);
    }
  }
}
