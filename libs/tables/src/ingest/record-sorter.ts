import {
  ABSENT,
  type Barrier,
  barrierIn,
  deadLetter,
  type PlainRecord,
  type RecordList,
  schemaIdAt,
  unheldValueNotice,
} from '@millrace/contracts';
import { hasCode, MillraceError, problemOf } from '@millrace/core';
import { requireApproval } from '../drift/approval.js';
import { type Fit, fitOf } from '../owner.js';
import type { LanePosition, SinkState } from '../state.js';
import { requestCopy } from './copy-request.js';
import { cannotRebuild, changesLost, unknownSchema, unorderedTruncate } from './record-refusals.js';
import { type SchemaRows, SchemaRun } from './schema-run.js';
import { type TopicContext, latestSchema, placesIn, reread, type TableTarget } from './target.js';

/** What a stretch of one partition comes to. */
export class Sorted {
  /** In the partition's order. */
  readonly rows: SchemaRows[] = [];
  /** Dead letters and notices. */
  readonly rejects: PlainRecord[] = [];
  readonly counts = { records: 0, deadLetters: 0, unheldValues: 0 };
  /** Records that give no row: of an earlier generation, or of one that the table cannot take. */
  readonly skipped = { superseded: 0, missed: 0 };
  stale: SinkState['stale'];
}

/** At a barrier to wait at, or before a record whose schema cannot come in. */
export interface Stop {
  readonly to: LanePosition;
  readonly refusal?: MillraceError;
}

/** A record that takes more than decoding. */
type Halt = { readonly index: number } & (
  | { readonly at: 'key' | 'value' | 'truncate'; readonly id: number }
  | { readonly at: 'delete' }
  | { readonly at: 'barrier'; readonly barrier: Barrier }
);

interface Admitted {
  readonly id: number;
  readonly fit: Fit;
  /** If the table takes the schema. */
  readonly run: SchemaRun | undefined;
}

/** Sorts a topic's records into rows, rejects and barriers, and lets a schema in only once the table covers it. */
export class RecordSorter {
  /** Null for an id that the registry does not have. */
  private readonly admitted = new Map<number, Admitted | null>();
  private current: Admitted | undefined;
  private sorted = new Sorted();
  /** Whether the table is a mirror of someone else's topic, in which a null value is a delete. */
  private readonly byKey: boolean;
  /** The schema ids that its keys have named; absent if they are not read as Avro. */
  private readonly keyIds: Set<number> | undefined;

  constructor(
    private readonly context: TopicContext,
    private target: TableTarget,
  ) {
    this.byKey = target.owner.mode === 'mirror' && target.owner.origin === undefined;
    this.keyIds = this.byKey && !context.route.sink.key ? new Set([-1]) : undefined;
  }

  /** Takes a list's records, or only those up to the stop that it returns. */
  async sort(list: RecordList, partition: number): Promise<Stop | undefined> {
    for (let start = 0, halt; (halt = this.sortKnown(list, start, partition));) {
      const { index } = halt;
      const offset = list.offsets[index];
      let waiting: Barrier | undefined;
      try {
        if (halt.at !== 'delete') await this.context.schemas.awaitId(idOf(halt), list.timestamps[index]);
        waiting = await this.attendTo(halt, offset, partition);
      } catch (refusal) {
        if (!(refusal instanceof MillraceError)) throw refusal;
        return { to: { offset }, refusal };
      }
      if (waiting) return { to: { offset: offset + 1, waiting: { ...waiting, time: list.timestamps[index] } } };
      start = halt.at === 'barrier' ? index + 1 : index;
    }
    return undefined;
  }

  take(partition: number): Sorted {
    this.endRuns(partition);
    const { sorted } = this;
    this.sorted = new Sorted();
    return sorted;
  }

  private sortKnown(list: RecordList, start: number, partition: number): Halt | undefined {
    const { counts } = this.sorted;
    for (let index = start; index < list.length; index++) {
      const isNull = list.ranges[index * 4 + 2] === ABSENT;
      if (isNull) {
        const barrier = barrierIn(list.headersAt(index));
        if (barrier) return { index, at: 'barrier', barrier };
        if (!this.byKey || list.ranges[index * 4] === ABSENT) continue;
      }
      if (this.keyIds && !this.keyIds.has(keyIdOf(list, index))) return { index, at: 'key', id: keyIdOf(list, index) };
      const id = isNull ? this.current?.id : schemaIdOf(list, index);
      if (id === undefined) return { index, at: 'delete' };
      const admitted = id === this.current?.id ? this.current : id < 0 ? null : this.admitted.get(id);
      if (admitted === undefined) return { index, at: 'value', id };
      counts.records++;
      try {
        if (!admitted) throw unknownSchema(id);
        if (admitted !== this.current) this.turnTo(admitted, partition);
        if (admitted.fit !== 'takes') {
          this.skip(admitted.fit);
          this.sorted.skipped[admitted.fit === 'older' ? 'superseded' : 'missed']++;
        } else if (admitted.run?.read(list, index)) return { index, at: 'truncate', id };
      } catch (error) {
        if (!hasCode(error, 'bad-record')) throw error;
        const origin = { ...this.origin(partition), offset: list.offsets[index], time: list.timestamps[index] };
        this.sorted.rejects.push(deadLetter(list.at(index), origin, problemOf(error)));
        counts.deadLetters++;
      }
    }
    return undefined;
  }

  /** Returns the barrier to wait at, if there is one. */
  private async attendTo(halt: Halt, offset: number, partition: number): Promise<Barrier | undefined> {
    const { schemas } = this.context;
    switch (halt.at) {
      case 'barrier':
        await this.admit(halt.barrier.schemaId);
        if (halt.barrier.gap && partition === 0 && this.target.owner.mode === 'append')
          throw changesLost(this.target, offset);
        return this.waitFor(halt.barrier, partition);
      case 'truncate':
        return this.truncation(offset, halt.id);
      case 'value':
        await this.admit(halt.id);
        return undefined;
      case 'key':
        await schemas.meetKey(halt.id);
        this.endRuns(partition);
        this.admitted.clear();
        this.current = undefined;
        this.keyIds?.add(halt.id);
        return undefined;
      case 'delete': {
        // A delete has only key columns, so it can go with the rows of any schema.
        const { id } = await latestSchema(this.context);
        await this.admit(id);
        this.current = this.admitted.get(id) ?? undefined;
        return undefined;
      }
    }
  }

  /** Only one partition gets the event, so only in a topic of one partition is it clear which rows came before it. */
  private truncation(offset: number, schemaId: number): Barrier & { alone: true } {
    const { topic } = this.context;
    if (topic.partitions > 1) throw unorderedTruncate(this.target, topic.name);
    const { generation } = this.target.owner;
    return {
      copy: `truncate-${offset}`,
      phase: 'begin',
      reason: 'truncate',
      generation,
      partitions: 1,
      schemaId,
      alone: true,
    };
  }

  private async admit(id: number): Promise<void> {
    if (this.admitted.has(id)) return;
    const schema = await this.context.schemas.byId(id);
    if (!schema) return void this.admitted.set(id, null);
    const fit = fitOf(this.target, schema);
    if (fit === 'newer' && this.target.owner.adopted) throw cannotRebuild(this.target);
    if (fit === 'takes') this.target = { ...this.target, table: await reread(this.context, this.target.table) };
    await requireApproval(this.context, this.target, schema, fit);
    if (fit === 'takes') placesIn(this.target, schema);
    // A wider partition or bucket column is no new generation, so the source sends no copy by itself.
    if (fit === 'newer' && schema.stamp?.generation === this.target.owner.generation && !this.target.state.stale)
      await requestCopy(this.context.topics, schema.stamp);
    this.admitted.set(id, { id, fit, run: fit === 'takes' ? new SchemaRun(this.target, schema) : undefined });
  }

  /** The barrier as this table sees it, if it matters here. */
  private waitFor(barrier: Barrier, partition: number): Barrier | undefined {
    const admitted = this.admitted.get(barrier.schemaId);
    if (!admitted) throw unknownSchema(barrier.schemaId, 'corrupt-data');
    const begins = barrier.phase === 'begin';
    if (admitted.fit === 'newer' && begins) return barrier;
    if (admitted.fit !== 'takes') {
      this.skip(admitted.fit);
      return undefined;
    }
    if (this.target.owner.mode === 'mirror') return barrier;
    // Only keyless tables start a copy over, and all their rows are in the first partition.
    return begins && barrier.reason === 'restart' && partition === 0 ? { ...barrier, partitions: 1 } : undefined;
  }

  private skip(fit: Exclude<Fit, 'takes'>): void {
    if (fit !== 'older') this.sorted.stale = fit === 'keyless' ? fit : 'records-missing';
  }

  /** Only a mirror needs its rows in order. Elsewhere, producers on two versions would make a batch of each record. */
  private turnTo(admitted: Admitted, partition: number): void {
    if (this.target.owner.mode === 'mirror') this.endRun(this.current, partition);
    this.current = admitted;
  }

  private endRuns(partition: number): void {
    for (const admitted of this.admitted.values()) this.endRun(admitted, partition);
  }

  private endRun(admitted: Admitted | null | undefined, partition: number): void {
    const taken = admitted?.run?.take();
    if (!taken) return;
    this.sorted.rows.push(taken.rows);
    for (const unheld of taken.unheld) {
      this.sorted.rejects.push(unheldValueNotice(unheld, this.origin(partition)));
      this.sorted.counts.unheldValues += unheld.count ?? 1;
    }
  }

  private origin(partition: number): { owner: string; topic: string; partition: number } {
    return { owner: this.context.route.sinkName, topic: this.context.topic.name, partition };
  }
}

const idOf = (halt: Exclude<Halt, { at: 'delete' }>): number =>
  halt.at === 'barrier' ? halt.barrier.schemaId : halt.id;

function schemaIdOf({ heap, ranges }: RecordList, index: number): number {
  return schemaIdAt(heap.bytes, ranges[index * 4 + 2], ranges[index * 4 + 3]);
}

function keyIdOf({ heap, ranges }: RecordList, index: number): number {
  return schemaIdAt(heap.bytes, ranges[index * 4], ranges[index * 4 + 1]);
}
