import { isDeepStrictEqual } from 'node:util';
import { type ChangeBatch, RowKind } from '@millrace/core';
import { tableLane } from '../capture/checkpoint.js';
import { allOf, findKey, quoteName } from '../client/index.js';
import type { SourceName } from '../ddl/cursor.js';
import { ColumnRules } from '../publish/column-rules.js';
import type { Feed } from '../publish/layout.js';
import { dotted } from '../publish/selection.js';
import { type ColumnDefinition, describeTable, keepsValues, type TableDefinition } from '../values/index.js';
import type { FollowState, PolledState } from './checkpoint.js';
import type { PollContext } from './context.js';
import { copyChunk } from './copy.js';
import { Cursor } from './cursor.js';
import { Follower, FROM_THE_START, type Outcome } from './follower.js';
import type { PolledTopic } from './polled-topic.js';
import { type Reading, type Sending, type Steps, Superseded } from './reading.js';

const folded = ({ name }: ColumnDefinition): string => name.toLowerCase();
const changesValues = (before: ColumnDefinition | undefined, after: ColumnDefinition): boolean =>
  before !== undefined && !isDeepStrictEqual(before, after) && !keepsValues(before, after);

const HELD_WARNING_MS = 30_000;

/** One MySQL table: its definition, its follower and its part of a copy. */
export class PolledTable {
  /** As the catalog last gave it, whether or not it could be adopted. */
  described: TableDefinition | undefined;
  /** Whether every row that was visible when this object was made has been sent. */
  caughtUp = false;
  /** Every change that was visible at this time has been sent. */
  currentAt = 0;
  private readonly madeAt = Date.now();
  private state: PolledState;
  private reading: Reading | undefined;
  private follower: Follower | undefined;
  private pollAt = 0;
  private heldSince: number | undefined;

  constructor(
    readonly name: SourceName,
    private readonly owner: PolledTopic,
    private readonly context: PollContext,
    stored: PolledState | undefined,
  ) {
    this.state = stored ?? { kind: 'polled', ...name, settings: '', order: [], usedNames: [] };
  }

  get feed(): Feed | undefined {
    return this.reading?.cursor.feed;
  }

  get copying(): boolean {
    return this.state.copy !== undefined;
  }

  /** When it next has work to do. */
  get dueAt(): number {
    return !this.reading ? Infinity : this.copying && this.heldSince === undefined ? 0 : this.pollAt;
  }

  async describe(): Promise<TableDefinition | undefined> {
    return describeTable(await this.context.catalog.get(), this.name.database, this.name.table);
  }

  /** Goes on under `definition`. True if the rows that were sent so far are no longer right. */
  async adopt(definition: TableDefinition | undefined): Promise<boolean> {
    const { name, state, context } = this;
    const { config, selection } = context;
    this.reading = this.follower = undefined;
    if (!definition) {
      this.save({ definition, follow: undefined, copy: undefined });
      return false;
    }
    const rules = new ColumnRules(config.columns, selection, name);
    const cursor = new Cursor(config, selection, { name, rules, definition });
    const { rows: session, probe } = context;
    const send = (rows: ChangeBatch, sending: Sending): Promise<void> => this.send(cursor.feed, rows, sending);
    const reading = { cursor, session, probe, chunkRows: config.snapshot.chunkRows, send };
    const { columns } = cursor.definition;
    const order = cursor.orderNames;
    const settings = cursor.settingsFor(this.owner.topic.topic);
    const earlier = new Map(state.definition?.columns.map((column) => [folded(column), column]));
    const retyped = columns.filter((column) => changesValues(earlier.get(folded(column)), column)).map(folded);
    const sameOrder = order.join() === state.order.join() && !order.some((column) => retyped.includes(column));
    // All the rows of a table that joins a topic, or comes back to it, are new there.
    const isNew = !state.definition && this.owner.topic.state.firstCopy === 'done';
    const follow = isNew ? FROM_THE_START : sameOrder ? state.follow : undefined;
    const follower = follow && this.followerFrom(follow);
    const added = columns.filter((column) => !earlier.has(folded(column)));
    const outdated =
      !state.definition ||
      !sameOrder ||
      settings !== state.settings ||
      retyped.length > 0 ||
      // Hive still has the old values under a name that was used before.
      added.some((column) => state.usedNames.includes(folded(column))) ||
      (follower !== undefined && (await hasSentValues(reading, follower, added)));
    const usedNames = [...new Set([...state.usedNames, ...columns.map(folded)])];
    this.save({ definition: cursor.definition, order, settings, usedNames, follow });
    if (outdated || columns.length - added.length < earlier.size) follower?.forgetContents();
    [this.reading, this.follower] = [reading, follower];
    return outdated;
  }

  /** A first copy and the follower divide the rows between them, so they start together. */
  beginCopy(isFirst: boolean): void {
    if (isFirst) this.restartFollower();
    this.save({ copy: this.reading ? {} : undefined });
  }

  stopCopy(): void {
    this.save({ copy: undefined });
  }

  /** New rows may lie behind a cursor that is past the end, so a new copy also finds its place anew. */
  async rewindIfPastTheEnd(): Promise<void> {
    if (this.reading && (await this.follower?.isPastTheEnd(this.reading))) this.restartFollower();
  }

  /** Does what is due: a poll, and one chunk of the copy. */
  async *work(): Steps {
    const { reading } = this;
    if (!reading) return;
    const isFirst = this.owner.topic.snapshot === 'true';
    const outcomes: (Outcome | 'done')[] = [];
    let { follower } = this;
    if (!follower) {
      const follow = await Follower.startOf(reading);
      this.save({ follow });
      follower = this.follower = this.followerFrom(follow);
      yield* follower.readWindow(reading, isFirst ? 'copied' : undefined);
    }
    if (performance.now() >= this.pollAt) {
      const polledAt = Date.now();
      const outcome = yield* follower.poll(reading);
      this.currentAt = Math.max(this.currentAt, outcome === 'current' ? polledAt : follower.settledTime);
      outcomes.push(outcome);
      this.caughtUp ||= outcome === 'current' || follower.settledTime >= this.madeAt;
      this.pollAt = outcome === 'more' ? 0 : performance.now() + this.context.config.poll.interval;
    }
    if (this.state.copy) {
      const first = isFirst ? { upTo: follower.above } : undefined;
      const { after } = this.state.copy;
      outcomes.push(yield* copyChunk(reading, { after, first, save: (key) => this.save({ copy: { after: key } }) }));
      if (outcomes.includes('done')) this.stopCopy();
    }
    this.noteHeld(outcomes.includes('held'));
  }

  /** After an error the follower may remember rows that were not sent; the saved state never does. */
  revert(): void {
    this.follower = this.state.follow && this.followerFrom(this.state.follow);
  }

  private async send(feed: Feed, rows: ChangeBatch, sending: Sending): Promise<void> {
    if (rows.rows.length === 0) return;
    // Asked after the rows were read, so a column that any of them could have is noticed.
    if (await this.owner.isStale(this)) throw new Superseded();
    if (sending === 'changed') rows.kinds.fill(RowKind.Insert);
    await this.context.throttle.after(sending === 'copied' ? rows.rows.length : 0, this.context.signal);
    await this.owner.send(feed, rows, sending);
  }

  private noteHeld(held: boolean): void {
    const now = performance.now();
    this.heldSince = held ? (this.heldSince ?? now) : undefined;
    if (now - (this.heldSince ?? now) < HELD_WARNING_MS) return;
    this.context.logger.warn(
      { table: dotted(this.name) },
      'Rows wait for an open transaction that has changed earlier ones.',
    );
    this.heldSince = now;
  }

  private restartFollower(): void {
    this.follower = undefined;
    this.save({ follow: undefined });
  }

  private followerFrom(state: FollowState): Follower {
    return new Follower(state, (follow) => this.save({ follow }));
  }

  private save(change: Partial<PolledState>): void {
    this.state = { ...this.state, ...change };
    this.context.outbox.move(tableLane(this.name), this.state);
  }
}

/** Whether a row that was sent has a value in a new column: a default, or those of a column that was renamed. */
async function hasSentValues(
  reading: Reading,
  follower: Follower,
  added: readonly ColumnDefinition[],
): Promise<boolean> {
  if (added.length === 0) return false;
  const { definition, valueKey } = reading.cursor;
  const filled = added.map(({ name }) => `${quoteName(name)} IS NOT NULL`).join(' OR ');
  const where = [filled, `NOT (${allOf(follower.unsent(reading))})`];
  return (await findKey(await reading.session.get(), definition, valueKey, { where })) !== undefined;
}
