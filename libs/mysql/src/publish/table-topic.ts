import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  type Barrier,
  barrierRecords,
  deadLetterTopic,
  type Origin,
  type PublishedTable,
  publishedTableSchema,
  RecordList,
  type SourceTable,
  type TableCatalog,
  type TableStatus,
  tableTopic,
  unheldValueNotice,
} from '@millrace/contracts';
import { type ChangeBatch, MillraceError, type Problem, RowKind } from '@millrace/core';
import { ChangeEncoder } from '@millrace/formats';
import { z } from 'zod';
import type { TableDefinition } from '../values/index.js';
import type { Aliases } from './aliases.js';
import { type Feed, layoutOf } from './layout.js';
import { dotted, type TargetName } from './selection.js';
import { originals, Shape, unheldKeyRows } from './shape.js';

export const topicStateSchema = z.object({
  kind: z.literal('topic'),
  database: z.string(),
  table: z.string(),
  published: publishedTableSchema.optional(),
  identity: z.boolean(),
  /** How far the first copy has got. */
  firstCopy: z.enum(['due', 'begun', 'done']),
  /** The copy that has begun and not ended. */
  copy: z
    .object({ id: z.string(), reason: z.enum(['first', 'restart', 'backfill', 'truncate']), rows: z.int() })
    .optional(),
  /** Another copy is due once none is under way. */
  again: z.boolean(),
  /** Changes were lost with the binlog, which the next barrier is to say. */
  gap: z.literal(true).optional(),
  parked: z.object({ code: z.string(), message: z.string(), remedy: z.string() }).optional(),
  unheldValues: z.int(),
});
export type TopicState = z.output<typeof topicStateSchema>;

/** What the topics of one source share. */
export interface Publishing {
  readonly source: string;
  readonly origin: string;
  readonly catalog: TableCatalog;
  readonly aliases: Aliases;
  readonly outbox: { send(topic: string, records: RecordList): void; move(lane: string, to: TopicState): void };
  maxRecordBytes(topic: string): Promise<number>;
}

export const topicLane = (topic: string): string => `topic/${topic}`;

interface Current {
  readonly feeds: readonly Feed[];
  readonly table: SourceTable;
  readonly published: PublishedTable;
  readonly encoder: ChangeEncoder;
  readonly maxRecordBytes: number;
  readonly shapes: WeakMap<TableDefinition, Shape>;
}

/** One data topic: its schemas, its barriers and its records. Every change of its state goes to the outbox. */
export class TableTopic {
  readonly topic: string;
  state: TopicState;
  private current: Current | undefined;

  constructor(
    private readonly publishing: Publishing,
    readonly name: TargetName,
    state: TopicState | undefined,
  ) {
    const { database, table } = name;
    this.topic = tableTopic(publishing.source, database, table);
    const fresh = { database, table, identity: false, firstCopy: 'due', again: false, unheldValues: 0 } as const;
    this.state = state ?? { kind: 'topic', ...fresh };
    publishing.aliases.note(name, state?.published?.alias);
  }

  /** The table as it was last published. */
  get table(): SourceTable {
    return this.ready.table;
  }

  /** Publishes the schema that holds all of `feeds`. True if a copy must begin before any further row. */
  async publish(feeds: readonly Feed[]): Promise<boolean> {
    const { source, origin, catalog, aliases } = this.publishing;
    const { database, table: name } = this.name;
    const layout = layoutOf(this.name, feeds, this.state.identity);
    const table = { source, origin, database, table: name, alias: aliases.of(this.name), ...layout };
    if (this.current && isDeepStrictEqual(table, this.current.table)) {
      this.current = { ...this.current, feeds };
      return false;
    }
    const previous = this.state.published;
    const published = await catalog.publish(table, previous);
    const maxRecordBytes = await this.publishing.maxRecordBytes(published.topic);
    const encoder = new ChangeEncoder(table, published);
    this.current = { feeds, table, published, encoder, maxRecordBytes, shapes: new WeakMap() };
    if (!isDeepStrictEqual(published, previous)) this.update({ published });
    return published.topicId !== previous?.topicId || published.generation !== previous.generation;
  }

  /** `changes` in the topic's layout. Nothing if a key needs the identity column: then call `addIdentity` first. */
  shape(feed: Feed, changes: ChangeBatch): ChangeBatch | undefined {
    const { shapes, table } = this.ready;
    const shape = shapes.get(feed.definition) ?? new Shape(feed, table);
    shapes.set(feed.definition, shape);
    const shaped = shape.apply(changes);
    return table.identity === undefined && unheldKeyRows(shaped, table.key).size > 0 ? undefined : shaped;
  }

  /** Answers as `publish` does. */
  addIdentity(): Promise<boolean> {
    this.update({ identity: true });
    return this.publish(this.ready.feeds);
  }

  /** Sends shaped rows. At one that is too large for Kafka it stops, and throws. */
  send(shaped: ChangeBatch, origins: readonly Origin[]): void {
    const { encoder, maxRecordBytes } = this.ready;
    const records = encoder.encode(shaped, origins, Date.now());
    const tooLarge = cutAtOversize(records, maxRecordBytes);
    this.publishing.outbox.send(this.topic, records);
    if (tooLarge > 0) {
      throw new MillraceError(
        'limit-exceeded',
        `A row of ${dotted(this.name)} takes ${tooLarge} bytes, and topic ${this.topic} holds up to ${maxRecordBytes}.`,
        `Raise the topic's max.message.bytes, or name the large column in \`columns.exclude\` and restart.`,
      );
    }
    if (shaped.lost.length > 0) this.sendNotices(shaped);
    const { copy } = this.state;
    if (copy && shaped.kinds[0] === RowKind.Read) this.update({ copy: { ...copy, rows: copy.rows + records.length } });
  }

  /** How the rows of the copy under way are marked. */
  get snapshot(): 'true' | 'incremental' {
    return this.state.firstCopy === 'done' ? 'incremental' : 'true';
  }

  /** Abandons any copy under way. */
  begin(): void {
    this.open(({ due: 'first', begun: 'restart', done: 'backfill' } as const)[this.state.firstCopy]);
  }

  end(): void {
    this.sendBarrier('end');
    this.update({ copy: undefined, firstCopy: 'done' });
  }

  /** A whole copy of no rows. */
  empty(): void {
    this.open(this.state.firstCopy === 'due' ? 'first' : 'truncate');
    this.end();
  }

  /** Abandons any copy under way, and forgets the limits, which may be what someone changes. */
  park(problem: Problem): void {
    this.current = undefined;
    this.update({ copy: undefined, parked: problem });
  }

  update(change: Partial<TopicState>): void {
    this.state = { ...this.state, ...change };
    this.publishing.outbox.move(topicLane(this.topic), this.state);
  }

  status(dropped: boolean): Omit<TableStatus, 'time'> {
    const { copy, parked, firstCopy, again, unheldValues } = this.state;
    const copying = copy !== undefined || again || firstCopy !== 'done';
    const state = dropped ? 'dropped' : parked ? 'parked' : copying ? 'copying' : 'streaming';
    const names = { name: this.publishing.source, topic: this.topic, table: dotted(this.name) };
    return { role: 'source', ...names, state, rows: copy?.rows, unheldValues, problem: parked };
  }

  private get ready(): Current {
    if (!this.current) throw new Error(`Topic ${this.topic} is used before it is published.`);
    return this.current;
  }

  private open(reason: Barrier['reason']): void {
    const firstCopy = this.state.firstCopy === 'due' ? 'begun' : this.state.firstCopy;
    this.update({ copy: { id: randomUUID(), reason, rows: 0 }, firstCopy });
    this.sendBarrier('begin');
    if (this.state.gap) this.update({ gap: undefined });
  }

  private sendBarrier(phase: Barrier['phase']): void {
    const { generation, partitions, valueSchemaId: schemaId } = this.ready.published;
    if (!this.state.copy) throw new Error(`Topic ${this.topic} has no copy under way.`);
    const { id: copy, reason } = this.state.copy;
    const records = barrierRecords({ copy, phase, reason, generation, partitions, schemaId, gap: this.state.gap });
    this.publishing.outbox.send(this.topic, RecordList.of(records));
  }

  /** The images of what a row held before are not rows that arrive. */
  private sendNotices(shaped: ChangeBatch): void {
    const { source, outbox } = this.publishing;
    const { columns, key } = this.table;
    const original = originals(shaped);
    const notices = shaped.lost
      .filter(({ row }) => shaped.kinds[row] !== RowKind.UpdateBefore && shaped.kinds[row] !== RowKind.Delete)
      .map(({ row, column, text }) => {
        const keyTexts = Object.fromEntries(key.map((index) => [columns[index].name, original(index, row)]));
        const unheld = { column: columns[column].name, value: text, key: keyTexts };
        return unheldValueNotice(unheld, { owner: source, topic: this.topic });
      });
    outbox.send(deadLetterTopic(source), RecordList.of(notices));
    this.update({ unheldValues: this.state.unheldValues + notices.length });
  }
}

/** Keeps the records before the first that passes `limit`, and returns that one's size, or 0. */
function cutAtOversize(records: RecordList, limit: number): number {
  if (records.heap.length <= limit) return 0;
  const { ranges } = records;
  for (let index = 0, at = 0; index < records.length; index++, at += 4) {
    const size = ranges[at + 1] - ranges[at] + ranges[at + 3] - ranges[at + 2];
    if (size > limit) {
      records.length = index;
      return size;
    }
  }
  return 0;
}
