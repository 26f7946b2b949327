import type { SinkConfig } from '@millrace/config';
import type { TableStatus } from '@millrace/contracts';
import type { PipelineReport } from '@millrace/tables';
import type { Plots } from './browser/api.js';

const STEP_MS = 5000;
const STEPS = 180;
/** A status may follow its commit by this long. */
const STATUS_DELAY_MS = 1000;
const LEAST_RATE_MS = 15_000;

const stepOf = (time: number): number => Math.floor(time / STEP_MS);

/** One number for each of the latest steps. */
class Ring {
  private readonly values: Float32Array;
  private last = 0;

  constructor(private readonly empty: number) {
    this.values = new Float32Array(STEPS).fill(empty);
  }

  at(step: number): number {
    return step > this.last || step <= this.last - STEPS ? this.empty : this.values[step % STEPS];
  }

  set(step: number, value: number): void {
    for (let skipped = Math.max(this.last + 1, step - STEPS); skipped < step; skipped++)
      this.values[skipped % STEPS] = this.empty;
    this.last = Math.max(this.last, step);
    if (step > this.last - STEPS) this.values[step % STEPS] = value;
  }
}

class Track {
  readonly records = new Ring(0);
  readonly lag = new Ring(NaN);
  readonly freshness = new Ring(NaN);
  /** A sink's count as of its latest commit. */
  counted: { readonly time: number; readonly revision: number; readonly records: number } | undefined;
  /** By an instance's first partition: the revision that it last reported. */
  readonly revisions = new Map<number, number>();
}

export interface TableKey {
  readonly sink: string | null;
  readonly topic: string;
}

/** The last quarter of an hour. Rates come from the sinks' statuses, so they reach back before the first look. */
export class History {
  private readonly total = new Track();
  private readonly tracks = new Map<string, Track>();

  constructor(private readonly sinks: Readonly<Record<string, SinkConfig>>) {}

  hear({ role, name: sink, topic, time, revision, records, partitions }: TableStatus): void {
    if (role !== 'sink' || revision === undefined || records === undefined) return;
    const track = this.trackOf({ sink, topic });
    const instance = partitions?.[0] ?? 0;
    // Instances lag each other, but one that goes back on its own word has a table that was made again.
    if (revision < (track.revisions.get(instance) ?? 0)) {
      track.counted = undefined;
      track.revisions.clear();
    }
    track.revisions.set(instance, revision);
    const before = track.counted ?? (revision <= 1 ? { time: 0, revision: -1, records: 0 } : undefined);
    if (before && revision <= before.revision) return;
    track.counted = { time, revision, records };
    if (!before || records <= before.records) return;
    const from = Math.min(Math.max(before.time, time - this.gatherMs(sink)), time - 1);
    for (let step = Math.max(stepOf(from), stepOf(time) - STEPS); step <= stepOf(time); step++) {
      const share = (Math.min(time, (step + 1) * STEP_MS) - Math.max(from, step * STEP_MS)) / (time - from);
      for (const ring of [track.records, this.total.records])
        ring.set(step, ring.at(step) + share * (records - before.records));
    }
  }

  note({ time, tables }: PipelineReport): void {
    const step = stepOf(time);
    let [lag, freshness] = [0, -Infinity];
    for (const table of tables) {
      const track = this.trackOf(table);
      track.lag.set(step, table.lag ?? NaN);
      track.freshness.set(step, table.freshnessSeconds ?? NaN);
      lag += table.lag ?? 0;
      freshness = Math.max(freshness, table.freshnessSeconds ?? -Infinity);
    }
    this.total.lag.set(step, lag);
    this.total.freshness.set(step, freshness);
  }

  /** Records a second, over long enough to hold two commits. */
  rateOf(table: TableKey, now: number): number {
    if (table.sink === null) return 0;
    const { records } = this.trackOf(table);
    const steps = Math.min(Math.ceil(Math.max(LEAST_RATE_MS, 2 * this.gatherMs(table.sink)) / STEP_MS), STEPS);
    let sum = 0;
    for (let back = 0; back < steps; back++) sum += records.at(settledStep(now) - back);
    return (sum * 1000) / (steps * STEP_MS);
  }

  /** Of one table, or of all. */
  plots(now: number, table?: TableKey): Plots {
    const { records, lag, freshness } = table ? (this.tracks.get(keyOf(table)) ?? new Track()) : this.total;
    const first = stepOf(now) - STEPS + 1;
    const points = (valueAt: (step: number) => number): (number | null)[] =>
      Array.from({ length: STEPS }, (_, index) => valueAt(first + index)).map((value) =>
        Number.isFinite(value) ? Math.round(value * 10) / 10 : null,
      );
    return {
      start: first * STEP_MS,
      stepMs: STEP_MS,
      rate: points((step) => (step > settledStep(now) ? NaN : (records.at(step) * 1000) / STEP_MS)),
      lag: points((step) => lag.at(step)),
      freshness: points((step) => freshness.at(step)),
    };
  }

  /** The longest stretch whose records one status can stand for. */
  private gatherMs(name: string): number {
    const sink = this.sinks[name];
    return (sink.type === 'acid' ? sink.commitInterval : sink.close.age) + STATUS_DELAY_MS;
  }

  private trackOf(table: TableKey): Track {
    const track = this.tracks.get(keyOf(table)) ?? new Track();
    this.tracks.set(keyOf(table), track);
    return track;
  }
}

const keyOf = ({ sink, topic }: TableKey): string => `${sink ?? ''}/${topic}`;

/** The latest step whose commits have been reported; later ones would show a dip that is not there. */
const settledStep = (now: number): number => stepOf(now - 4000) - 1;
