import type { MysqlSourceConfig } from '@millrace/config';
import { tableTopic } from '@millrace/contracts';
import { eachAtOnce, type Positions } from '@millrace/core';
import type { SourceName } from '../ddl/cursor.js';
import { ColumnRules } from '../publish/column-rules.js';
import type { TableSelection } from '../publish/selection.js';
import { type Publishing, TableTopic, topicLane } from '../publish/table-topic.js';
import type { Backlog } from './backlog.js';
import { CapturedTable } from './captured-table.js';
import { type CapturePosition, tableLane, type TableState } from './checkpoint.js';
import { Target } from './target.js';

export const PUBLISHING_AT_ONCE = 8;

/** Every table that the source captures, or did until it was dropped. */
export class Tables {
  private readonly tables = new Map<string, CapturedTable>();
  private readonly byTopic = new Map<string, Target>();

  constructor(
    private readonly config: MysqlSourceConfig,
    readonly selection: TableSelection,
    private readonly publishing: Publishing,
    private readonly backlog: Backlog,
    private readonly stored: Positions<CapturePosition>,
  ) {}

  get all(): CapturedTable[] {
    return [...this.tables.values()];
  }

  get targets(): Target[] {
    return [...this.byTopic.values()];
  }

  /** Takes up the stored tables and those that the server lists. A table met for the first time gets `due`. */
  async open(listed: readonly SourceName[], due: 'copy' | 'empty', historyLost: boolean): Promise<void> {
    for (const state of this.stored.values()) {
      if (state.kind === 'topic') this.publishing.aliases.note(state, state.published?.alias);
      if (state.kind === 'table') this.restore(state);
    }
    for (const table of historyLost ? this.all : []) if (!table.state.dropped) table.forget('copy');
    for (const { topic } of historyLost ? this.targets : [])
      if (topic.state.firstCopy !== 'due') topic.update({ gap: true });
    for (const name of listed) if (!this.find(name)) this.get(name)?.forget(due);
    for (const target of this.targets) target.unpark();
    // A table that is listed but dropped is created later in the binlog, or was created with no binlog.
    const present = new Set(listed.map((name) => this.find(name)));
    for (const table of this.all) if (!table.state.dropped || present.has(table)) this.backlog.stale.add(table);
    const publish = (target: Target): Promise<void> => target.publish().then(() => target.finishIfRead());
    await eachAtOnce(this.targets, publish, PUBLISHING_AT_ONCE);
  }

  find(name: SourceName): CapturedTable | undefined {
    return this.tables.get(tableLane(this.selection.normal(name)));
  }

  inLane(lane: string): CapturedTable | undefined {
    return this.tables.get(lane);
  }

  inDatabase(spelled: string): CapturedTable[] {
    const { database } = this.selection.normal({ database: spelled, table: '' });
    return this.all.filter(({ name }) => name.database === database);
  }

  resnapshot(globs: readonly string[]): void {
    for (const target of this.targets) {
      if (!this.selection.namesTopic(globs, target.topic.name, target.members)) continue;
      if (target.parked) target.unpark();
      else target.copyAgain('A resnapshot was asked for.');
    }
  }

  /** The table, if it is to be captured. One that is not known yet starts out as dropped. */
  get(spelled: SourceName): CapturedTable | undefined {
    const name = this.selection.normal(spelled);
    return this.find(name) ?? (this.selection.captures(name) ? this.add(name, undefined) : undefined);
  }

  private restore(state: TableState): void {
    const name = { database: state.database, table: state.table };
    if (this.selection.captures(name)) return void this.add(name, state);
    // Its changes go unseen from now on, so it needs a copy if it is ever captured again.
    if (!state.dropped) this.backlog.outbox.move(tableLane(name), forgotten(state, true));
  }

  private add(name: SourceName, stored: TableState | undefined): CapturedTable {
    const target = this.targetFor(name);
    const rules = new ColumnRules(this.config.columns, this.selection, name);
    const settings = { topic: target.topic.topic, rules: rules.fingerprint };
    const blank = { kind: 'table', ...name, ...settings, usedNames: [], altered: [], dropped: true } as const;
    const same = stored?.topic === settings.topic && stored.rules === settings.rules;
    const state = same ? stored : forgotten({ ...(stored ?? blank), ...settings }, stored?.dropped ?? true);
    const table = new CapturedTable(name, rules, target, state, this.backlog);
    if (stored && !same) table.save();
    this.tables.set(table.lane, table);
    return table;
  }

  targetFor(table: SourceName): Target {
    const name = this.selection.targetOf(table);
    const topic = tableTopic(this.publishing.source, name.database, name.table);
    const state = this.stored.get(topicLane(topic));
    const target =
      this.byTopic.get(topic) ??
      new Target(new TableTopic(this.publishing, name, state?.kind === 'topic' ? state : undefined), this.backlog);
    this.byTopic.set(topic, target);
    return target;
  }
}

function forgotten(state: TableState, dropped: boolean): TableState {
  return { ...state, definition: undefined, scan: undefined, altered: [], due: 'copy', dropped };
}
