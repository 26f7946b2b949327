import type { SourceTable } from '@millrace/contracts';
import { CanonicalKey, type ChangeBatch, type Column, KeyTable, toBigInt, toNumber } from '@millrace/core';
import type { Key } from '../client/index.js';
import type { ScanState } from './checkpoint.js';
import { Progress, type TransactionId } from './progress.js';

export interface Range {
  after?: Key;
  upTo?: Key;
}

export type Window = Pick<ScanState, 'since' | 'except'>;

const key = new CanonicalKey();

/**
 * One table's part in a copy. The stream has sent the latest image of each key that was touched since the window
 * opened, so chunks leave those keys out: no row is sent twice, and no stale one after a newer one.
 */
export class Scan {
  /** What is left to read. Nothing until the table's largest key is known, or a keyless table's snapshot is placed. */
  ranges: Range[] | undefined;
  /** The ranges being read, and the scan itself while it prepares. */
  readonly busy = new Set<Range | Scan>();
  /** When reads in flight last became void. Reads wait for the server to commit what it had logged by then. */
  interruptedAt = performance.now();
  /** Counts interruptions. */
  epoch = 0;
  settled = false;
  /** For a keyless table: whether the stream has met a change since the snapshot was prepared. */
  disturbed = false;
  /** Reads in a row that found the table to differ from its definition. */
  conflicts = 0;
  /** For a keyless table: the attempts that were disturbed, and when the next may start. */
  failures = 0;
  notBefore = 0;
  /** The mean size of a row in the latest chunk. */
  rowBytes: number | undefined;
  /** The server's guess at the table's size, once the copy has taken more than one chunk. */
  expectedRows: number | undefined;
  private touched = new KeyTable();
  private opened: Progress;

  constructor(
    private window: Window,
    private readonly byGtid: boolean,
    ranges?: readonly Range[],
  ) {
    this.opened = new Progress(window.since, byGtid);
    this.ranges = ranges?.map((range) => ({ ...range }));
  }

  get state(): ScanState {
    return { ...this.window, ranges: this.ranges?.map((range) => ({ ...range })) };
  }

  /** Where a replay must start to find the touched keys again. */
  get since(): Progress {
    return this.opened;
  }

  get byteLength(): number {
    return this.touched.byteLength;
  }

  windowHolds(transaction: TransactionId): boolean {
    return !this.opened.includes(transaction) && !this.window.except.includes(this.opened.nameOf(transaction));
  }

  interrupt(): void {
    this.epoch++;
    this.settled = false;
    this.interruptedAt = performance.now();
  }

  /** Forgets the touched keys. Mirrors stay right, but a row that the stream has sent may be read again. */
  reopen(window: Window): void {
    this.window = window;
    this.opened = new Progress(window.since, this.byGtid);
    this.touched = new KeyTable();
    this.interrupt();
  }

  /** Returns how many bytes that took. */
  touch(table: SourceTable, changes: ChangeBatch): number {
    const before = this.byteLength;
    const keyOf = keysOf(table, changes);
    const needless = this.outsideRanges(changes.rows.columns[table.key[0]]);
    for (let row = 0; row < changes.rows.length; row++) if (!needless(row)) this.touched.add(keyOf(row));
    return this.byteLength - before;
  }

  untouched(table: SourceTable, chunk: ChangeBatch): ChangeBatch {
    if (this.touched.size === 0) return chunk;
    const keyOf = keysOf(table, chunk);
    const kept: number[] = [];
    for (let row = 0; row < chunk.rows.length; row++) if (this.touched.find(keyOf(row)) < 0) kept.push(row);
    return kept.length === chunk.rows.length ? chunk : chunk.select(kept);
  }

  /**
   * Integers sort here as they do in MySQL, so a key that starts with one need not be kept if no chunk will meet it.
   * Rounding keeps their order, and a literal that is no number compares as false.
   */
  private outsideRanges({ type, words, width }: Column): (row: number) => boolean {
    if (!type.kind.startsWith('int') && !(type.kind === 'decimal' && type.scale === 0)) return () => false;
    const least = Number(this.ranges?.at(0)?.after?.[0]);
    const most = Number(this.ranges?.at(-1)?.upTo?.[0]);
    return (row) => {
      const value =
        width === 1 ? words[row] : width === 2 ? toNumber(words, row * 2) : Number(toBigInt(words, row * 4, 4));
      return value < least || value > most;
    };
  }
}

export function keysOf(table: SourceTable, { rows: { columns } }: ChangeBatch): (row: number) => CanonicalKey {
  const keyColumns = table.key.map((index) => columns[index]);
  const identity = table.identity === undefined ? undefined : columns[table.identity];
  return (row) => key.read(keyColumns, identity, row);
}
