import type { Origin } from '@millrace/contracts';
import type { ChangeBatch } from '@millrace/core';
import type { TableMap } from '../binlog/index.js';
import type { SourceName } from '../ddl/cursor.js';
import type { TableEffect } from '../ddl/effect.js';
import type { ColumnRules } from '../publish/column-rules.js';
import type { Feed } from '../publish/layout.js';
import { keepsValues, keyColumnsOf, sameDefinition, type TableDefinition } from '../values/index.js';
import type { Backlog } from './backlog.js';
import { tableLane, type TableState } from './checkpoint.js';
import type { WantedKeys } from './wanted-keys.js';
import { Scan, type Window } from './scan.js';
import type { Target } from './target.js';

const folded = (name: string): string => name.toLowerCase();

/**
 * One MySQL table, as it is at the stream's position. DDL only says what is due; the next definition to arrive, from a
 * table map or from the catalog, is published and sets that off.
 */
export class CapturedTable {
  readonly lane: string;
  /** Absent while the definition is not known. */
  feed: Feed | undefined;
  scan: Scan | undefined;
  /** The keys of a repair that is being read. */
  repairing: WantedKeys | undefined;
  /** The table map that is known to have the feed's definition. */
  map: TableMap | undefined;
  /** Counts the statements that named this table, so that a look at the catalog can tell if it is out of date. */
  statements = 0;

  constructor(
    readonly name: SourceName,
    readonly rules: ColumnRules,
    readonly target: Target,
    public state: TableState,
    private readonly backlog: Backlog,
  ) {
    this.lane = tableLane(name);
    this.feed = state.definition && { name, rules, definition: state.definition };
    if (state.scan) this.setScan(new Scan(state.scan, backlog.stream.byGtid, state.scan.ranges));
    target.members.push(this);
  }

  get keyless(): boolean {
    return this.feed?.definition.primaryKey.length === 0;
  }

  holds(definition: TableDefinition): boolean {
    return this.feed !== undefined && sameDefinition(this.feed.definition, definition);
  }

  async adopt(definition: TableDefinition): Promise<void> {
    this.backlog.stale.delete(this);
    if (this.holds(definition)) return this.state.altered.length > 0 ? this.save({ altered: [] }) : undefined;
    const { state, name, rules, target } = this;
    let due = state.due ?? (state.definition && !this.keepsRows(state.definition, definition) ? 'copy' : undefined);
    if (due === 'empty' && target.topic.name.routed) {
      // Only a copy of all the shards can take one shard's old rows away.
      if (state.usedNames.length > 0) due = 'copy';
      else if (target.topic.state.firstCopy !== 'due') due = undefined;
    }
    const usedNames = [...new Set([...state.usedNames, ...definition.columns.map((column) => folded(column.name))])];
    this.feed = { name, rules, definition };
    this.scan?.interrupt();
    this.save({ definition, usedNames, altered: [], due: undefined, dropped: false });
    await target.publish(due);
    target.finishIfRead();
  }

  apply(effect: Exclude<TableEffect, { kind: 'written' }>): void {
    if (effect.kind === 'ensured' && !this.state.dropped) return;
    this.statements++;
    if (effect.kind === 'dropped') return this.drop();
    this.target.unpark();
    if (effect.kind === 'altered') this.alter(effect.added.map(folded), effect.modified.map(folded));
    else if (effect.kind === 'emptied' && this.feed && !this.target.topic.name.routed) this.target.empty();
    else this.forget(effect.kind === 'replaced' ? 'copy' : 'empty');
  }

  /** Nothing is known of the table's rows or definition any more. */
  forget(due: 'copy' | 'empty'): void {
    this.clear({ due, dropped: false });
    if (!this.target.parked) this.backlog.stale.add(this);
  }

  drop(): void {
    if (this.state.dropped) return;
    this.clear({ due: 'copy', dropped: true });
    this.target.finishIfRead();
    this.target.topic.update({});
  }

  startScan(window: Window): void {
    this.setScan(new Scan(window, this.backlog.stream.byGtid));
    this.save({ due: undefined });
  }

  stopScan(): void {
    if (!this.scan) return;
    this.setScan(undefined);
    this.save();
  }

  /** Sends changes from the binlog. Those that a replay meets again are only remembered. */
  async send(feed: Feed, changes: ChangeBatch, origins: readonly Origin[] | 'replayed'): Promise<void> {
    const { target } = this;
    if (this.scan && this.keyless) {
      this.scan.disturbed = true;
      // The first copy's snapshot is still to come, and will hold their outcome.
      if (!this.scan.ranges && target.topic.snapshot === 'true') return;
    }
    const shaped = target.parked ? undefined : await target.shape(feed, changes);
    if (!shaped) return;
    if (this.scan && !this.keyless) this.backlog.touchedBytes += this.scan.touch(target.topic.table, shaped);
    this.repairing?.strike(target.topic.table, shaped);
    if (origins !== 'replayed') this.sendShaped(shaped, origins);
  }

  sendShaped(shaped: ChangeBatch, origins: readonly Origin[]): void {
    try {
      this.target.topic.send(shaped, origins);
    } catch (error) {
      this.target.parkOrThrow(error);
    }
  }

  save(change: Partial<TableState> = {}): void {
    this.state = { ...this.state, ...change, scan: this.scan?.state };
    this.backlog.outbox.move(this.lane, this.state);
  }

  private alter(added: readonly string[], modified: readonly string[]): void {
    const { usedNames, altered, due, dropped } = this.state;
    const key = this.feed && keyColumnsOf(this.feed.definition).map(({ name }) => folded(name));
    const needsCopy =
      // Hive still has the old values under a name that was used before.
      added.some((name) => usedNames.includes(name)) ||
      // Only the first and the last definition can be compared, and one in between may have cut values short.
      modified.some((name) => altered.includes(name)) ||
      // A key's order may change with its collation.
      (this.scan !== undefined && modified.some((name) => key?.includes(name)));
    if (!this.feed) return this.forget(due === 'empty' && !dropped ? 'empty' : 'copy');
    if (needsCopy) return this.forget('copy');
    this.map = undefined;
    this.scan?.interrupt();
    this.backlog.stale.add(this);
    this.save({ altered: [...altered, ...added, ...modified] });
  }

  /** Whether the rows that were sent under `before` are still right under `after`. */
  private keepsRows(before: TableDefinition, after: TableDefinition): boolean {
    const earlier = new Map(before.columns.map((column) => [folded(column.name), column]));
    return after.columns.every((column) => {
      const old = earlier.get(folded(column.name));
      if (this.rules.treatmentOf(column.name) === 'exclude') return true;
      return old ? keepsValues(old, column) : column.nullable && this.state.altered.includes(folded(column.name));
    });
  }

  private clear(change: Partial<TableState>): void {
    this.feed = this.map = undefined;
    this.backlog.stale.delete(this);
    this.setScan(undefined);
    this.save({ ...change, definition: undefined, altered: [] });
  }

  private setScan(scan: Scan | undefined): void {
    this.scan?.interrupt();
    this.scan = scan;
    if (scan) this.backlog.scanning.add(this);
    else this.backlog.scanning.delete(this);
  }
}
