import type { MysqlSourceConfig } from '@millrace/config';
import { MillraceError } from '@millrace/core';
import { shortHash } from '@millrace/schema';
import { type Key, keyAfter, keyUpTo, quoteName } from '../client/index.js';
import type { Feed } from '../publish/layout.js';
import { dotted, type TableSelection } from '../publish/selection.js';
import { type ColumnDefinition, type DataType, keyColumnsOf, type TableDefinition } from '../values/index.js';

const TIMES: readonly DataType[] = ['datetime', 'timestamp'];
const NUMBERS: readonly DataType[] = ['tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal'];

/** A statement takes its time when it starts, and may then wait 50 s for a lock. A key is drawn as its row is written. */
const LOOKBACK_MS = { time: 60_000, other: 2000 };

/** The order in which one table is polled: by its cursor column, and then by its primary key. */
export class Cursor {
  /** The visible columns, and the cursor's even if that is excluded. */
  readonly feed: Feed;
  /** Indexes into the feed's columns. */
  readonly order: readonly number[];
  /** The user's condition, if any. */
  readonly where: readonly string[];
  readonly lookbackMs: number;

  constructor({ poll }: MysqlSourceConfig, selection: TableSelection, { name, rules, definition }: Feed) {
    const override = poll.overrides.find(({ tables }) => selection.matches(tables, name));
    const { column: wanted, where, lookback } = { ...poll, ...override };
    const key = keyColumnsOf(definition);
    const named = definition.columns.find((column) => column.name.toLowerCase() === wanted?.toLowerCase());
    const refuse = (why: string, remedy: string): MillraceError =>
      new MillraceError('unsupported', `${dotted(name)} cannot be polled: ${why}.`, remedy);
    if (key.length === 0) throw refuse('it has no primary key', 'Give it one, or use `mode: binlog`.');
    if (!named && override?.column) throw refuse(`it has no column ${wanted}`, 'Correct `poll.overrides`.');
    const column = named ?? key[0];
    if (column !== key[0] && ![...TIMES, ...NUMBERS].includes(column.dataType)) {
      throw refuse(`${column.name} is of type ${column.dataType}`, 'Poll a DATETIME, a TIMESTAMP or a number.');
    }
    const visible = rules.visible(definition);
    const columns = visible.columns.includes(column) ? visible.columns : [...visible.columns, column];
    this.feed = { name, rules, definition: { ...visible, columns } };
    this.order = [...new Set([column, ...key])].map((part) => columns.indexOf(part));
    this.where = where === undefined ? [] : [where];
    // A time without a fraction is rounded, so two seconds' rows can share a value.
    const rounding = this.isTime && column.scale === 0 ? 1000 : 0;
    this.lookbackMs = (lookback ?? LOOKBACK_MS[this.isTime ? 'time' : 'other']) + rounding;
  }

  get definition(): TableDefinition {
    return this.feed.definition;
  }

  get column(): ColumnDefinition {
    return this.definition.columns[this.order[0]];
  }

  get orderNames(): string[] {
    return this.order.map((index) => this.definition.columns[index].name.toLowerCase());
  }

  /** Differs whenever the rows that were sent to `topic` would. */
  settingsFor(topic: string): string {
    return shortHash(JSON.stringify([topic, this.feed.rules.fingerprint, this.where]));
  }

  /** The cursor column alone, as a key. A "value" is one of these. */
  get valueKey(): readonly number[] {
    return [this.order[0]];
  }

  get isTime(): boolean {
    return TIMES.includes(this.column.dataType);
  }

  get isNumber(): boolean {
    return NUMBERS.includes(this.column.dataType);
  }

  /** Whether an update can move a row, so that updates are seen. */
  get seesUpdates(): boolean {
    return !this.definition.primaryKey.includes(this.order[0]);
  }

  get hasValue(): string {
    return `${quoteName(this.column.name)} IS NOT NULL`;
  }

  above(value: Key): string {
    return keyAfter(this.definition, this.valueKey, value);
  }

  upTo(value: Key): string {
    return keyUpTo(this.definition, this.valueKey, value);
  }

  below([value]: Key): string {
    return `${this.upTo([value])} AND ${quoteName(this.column.name)} <> ${value}`;
  }

  after(position: Key): string {
    return keyAfter(this.definition, this.order, position);
  }

  through(position: Key): string {
    return keyUpTo(this.definition, this.order, position);
  }

  /** The value that lies a lookback before a time. */
  earlier([time]: Key): Key {
    return [`(${time} - INTERVAL ${this.lookbackMs * 1000} MICROSECOND)`];
  }

  /** For a time: the latest value that is not in the future. A DATETIME may be in UTC or in the server's zone. */
  get now(): Key | undefined {
    if (!this.isTime) return undefined;
    const local = "GREATEST(NOW(6), CONVERT_TZ(NOW(6), '+00:00', @@GLOBAL.time_zone))";
    return [this.column.dataType === 'timestamp' ? 'NOW(6)' : local];
  }
}
