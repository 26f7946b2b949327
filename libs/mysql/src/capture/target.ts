import type { StatusBoard } from '@millrace/contracts';
import { actionFor, type ChangeBatch, problemOf } from '@millrace/core';
import type { Feed } from '../publish/layout.js';
import { dotted } from '../publish/selection.js';
import type { TableTopic } from '../publish/table-topic.js';
import type { Backlog } from './backlog.js';
import type { CapturedTable } from './captured-table.js';
import { placeText } from './progress.js';

/** A topic and the tables that feed it: one, or the shards of a route. Copies and parking apply to them all. */
export class Target {
  readonly members: CapturedTable[] = [];

  constructor(
    readonly topic: TableTopic,
    private readonly backlog: Backlog,
  ) {
    if (topic.state.again) backlog.again.add(this);
  }

  get parked(): boolean {
    return this.topic.state.parked !== undefined;
  }

  get dropped(): boolean {
    return this.live.length === 0;
  }

  /** Publishes the members' present definitions, then begins the copy that is `due` or that the topic needs. */
  async publish(due?: 'copy' | 'empty'): Promise<void> {
    const feeds = this.members.flatMap(({ feed }) => feed ?? []);
    if (feeds.length === 0 || this.parked) return;
    try {
      const renewed = await this.topic.publish(feeds);
      if (due === 'empty') this.empty();
      else if (due === 'copy' || renewed) this.begin();
    } catch (error) {
      this.parkOrThrow(error);
    }
  }

  /** `changes` in the topic's layout; nothing if that parked the target. */
  async shape(feed: Feed, changes: ChangeBatch): Promise<ChangeBatch | undefined> {
    try {
      const shaped = this.topic.shape(feed, changes);
      if (shaped) return shaped;
      if (await this.topic.addIdentity()) this.begin();
      return this.topic.shape(feed, changes);
    } catch (error) {
      this.parkOrThrow(error);
      return undefined;
    }
  }

  begin(): void {
    this.topic.begin();
    this.topic.update({ again: false });
    this.backlog.again.delete(this);
    const window = this.backlog.stream.window();
    for (const table of this.live) table.startScan(window);
    this.backlog.logger.info({ table: dotted(this.topic.name), reason: this.topic.state.copy?.reason }, 'Copying.');
  }

  empty(): void {
    this.topic.empty();
    for (const table of this.live) table.stopScan();
  }

  /** Ends the copy if every member has been read. With no member left it is abandoned, so a mirror keeps its rows. */
  finishIfRead(): void {
    const { copy } = this.topic.state;
    if (!copy || this.live.some(({ scan, state }) => scan !== undefined || state.due !== undefined)) return;
    if (this.dropped) return this.topic.update({ copy: undefined });
    this.topic.end();
    this.backlog.logger.info({ table: dotted(this.topic.name), rows: copy.rows }, 'Copied.');
  }

  /** Asks for a copy after the one under way, which goes on: a steady cause must not keep every copy from ending. */
  copyAgain(cause: string): void {
    if (this.topic.state.again || this.parked || this.dropped) return;
    this.topic.update({ again: true });
    if (!this.backlog.closed) this.backlog.again.add(this);
    const fields = { table: dotted(this.topic.name), position: placeText(this.backlog.stream.place) };
    this.backlog.logger.warn(fields, `${cause} The table will be copied again.`);
  }

  beginAgainIfFree(): void {
    if (this.parked || this.dropped) this.backlog.again.delete(this);
    else if (!this.topic.state.copy && this.live.every(({ feed }) => feed !== undefined)) this.begin();
  }

  parkOrThrow(error: unknown): void {
    if (actionFor(error) !== 'park') throw error;
    this.park(error);
  }

  park(error: unknown): void {
    const { code, message, remedy } = problemOf(error);
    const { place } = this.backlog.stream;
    const stopped = `${dotted(this.topic.name)} is parked${place.file ? ` at ${placeText(place)}` : ''}.`;
    const retry = 'It is copied again at the next start, DDL or `millrace resnapshot`.';
    this.topic.park({ code, message: `${message} ${stopped}`, remedy: `${remedy} ${retry}` });
    for (const table of this.live) table.forget('copy');
    this.backlog.logger.error({ code, remedy }, `${message} ${stopped}`);
  }

  unpark(): void {
    if (!this.parked) return;
    this.topic.update({ parked: undefined });
    for (const table of this.live) table.forget('copy');
  }

  report(board: StatusBoard): void {
    if (!this.topic.state.published && this.dropped) return;
    // Shards would need the rows of those that are done, too.
    const expectedRows = this.members.length === 1 ? this.members[0].scan?.expectedRows : undefined;
    board.report({ ...this.topic.status(this.dropped), expectedRows: expectedRows || undefined });
  }

  private get live(): CapturedTable[] {
    return this.members.filter(({ state }) => !state.dropped);
  }
}
