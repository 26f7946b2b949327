import { isDeepStrictEqual } from 'node:util';
import { type Advance, type Batch, Bell, type Positions, type ReadEnd, type Sink, type Source } from '@millrace/core';
import type { MemoryBudget } from './memory-budget.js';
import { retrying, type RetryOptions } from './retry.js';

/** A loop that has `onTick` calls it at least this often while it waits for its source. */
const TICK_MS = 10_000;

export interface LoopOptions<Position, Content> extends RetryOptions {
  readonly source: Source<Position, Content>;
  readonly sink: Sink<Position, Content>;
  /** A commit is to end by the time its first batch is this old. It starts sooner once it holds `maxBytes`. */
  readonly maxAgeMs: number;
  readonly maxBytes: number;
  /** It also starts once no batch has come for this long, but no sooner than `spacingMs` after the last began. */
  readonly quietMs?: number;
  readonly spacingMs?: number;
  readonly budget?: MemoryBudget;
  /** Called with the durable positions after each recovery and each commit. The map is the loop's own. */
  readonly onDurable?: (positions: Positions<Position>) => void;
  /** Called with each time that the source has reached, once all that it gave before is durable. */
  readonly onCurrent?: (time: number) => void;
}

/**
 * The one commit loop. It moves batches from a source to a sink until the source is done or `stop` aborts, and commits
 * what it holds before it returns. A passing fault, and with it any commit whose outcome is unknown, leads to
 * `recover` and a new read from the durable positions. Every other error is thrown.
 */
export async function runLoop<Position, Content>(options: LoopOptions<Position, Content>): Promise<'done' | 'stopped'> {
  const end = await retrying(async (progressed) => {
    let end: ReadEnd | 'stopped' = 'again';
    while (end === 'again' && !options.stop.aborted) end = await new Pass(options, progressed).run();
    return end;
  }, options);
  return end === 'done' ? end : 'stopped';
}

type Step<Group> = IteratorResult<Group, ReadEnd> | { readonly error: unknown };

/** From one `recover` to the end of one read. */
class Pass<Position, Content> {
  private positions = new Map<string, Position>();
  private advances = new Map<string, Advance<Position>>();
  private heldBytes = 0;
  private agedAt = Infinity;
  private commitBy = Infinity;
  private lastCommitAt = performance.now();
  private lastCommitMs = 0;
  private reachedAt: number | undefined;
  private readonly bell = new Bell();

  constructor(
    private readonly options: LoopOptions<Position, Content>,
    private readonly progressed: () => void,
  ) {}

  async run(): Promise<ReadEnd | 'stopped'> {
    const { sink, budget } = this.options;
    const unsubscribe = budget?.onPressure(() => this.heldBytes > 0 && this.bell.ring());
    try {
      this.positions = new Map(await sink.recover());
      this.options.onDurable?.(this.positions);
      return await this.read();
    } catch (error) {
      await sink.abort();
      throw error;
    } finally {
      unsubscribe?.();
      this.release();
    }
  }

  private async read(): Promise<ReadEnd | 'stopped'> {
    const reading = new AbortController();
    const groups = this.options.source.read(new Map(this.positions), reading.signal, (time) => {
      if (reading.signal.aborted) return;
      this.reachedAt = time;
      if (this.advances.size === 0) this.options.onCurrent?.(time);
    });
    try {
      for (;;) {
        const step = await this.whileCommitting(groups.next());
        if (!step || 'error' in step || step.done) {
          // A source fails between groups, so what it gave before is whole.
          await this.commit();
          if (step && 'error' in step) throw step.error;
          return step?.done ? step.value : 'stopped';
        }
        for (const batch of step.value) await this.write(batch);
        if (step.value.length === 0 || this.due()) await this.commit();
      }
    } finally {
      reading.abort();
      await groups.return('done').catch(() => undefined);
    }
  }

  /** Waits for the source, and commits meanwhile when that is due. Gives nothing once the loop is to stop. */
  private async whileCommitting<Group>(
    next: Promise<IteratorResult<Group, ReadEnd>>,
  ): Promise<Step<Group> | undefined> {
    const { stop, onTick } = this.options;
    let step: Step<Group> | undefined;
    void next
      .then(
        (result) => (step = result),
        (error: unknown) => (step = { error }),
      )
      .then(this.bell.ring);
    while (!stop.aborted) {
      await this.bell.wait(Math.min(this.commitBy - performance.now(), onTick ? TICK_MS : Infinity), stop);
      onTick?.();
      if (step) return step;
      if (this.due()) await this.commit();
    }
    return undefined;
  }

  private async write({ lane, from, to, content }: Batch<Position, Content>): Promise<void> {
    const current = this.positions.get(lane);
    if (from !== current && !isDeepStrictEqual(from, current)) {
      throw new Error(`Lane ${lane} is at ${JSON.stringify(current)}, but a batch starts at ${JSON.stringify(from)}.`);
    }
    if (this.advances.size === 0) this.agedAt = performance.now() + this.gatherMs;
    this.advances.set(lane, { from: (this.advances.get(lane) ?? { from }).from, to });
    this.positions.set(lane, to);
    const { sink, budget, quietMs = Infinity, spacingMs = 0 } = this.options;
    const bytes = content === undefined ? 0 : await sink.write(content, lane);
    this.commitBy = Math.min(this.agedAt, Math.max(performance.now() + quietMs, this.lastCommitAt + spacingMs));
    this.heldBytes += bytes;
    if (bytes > 0) budget?.take(bytes);
    else if (bytes < 0) budget?.release(-bytes);
  }

  /** Half the time at least, or a slow sink would get ever smaller commits. */
  private get gatherMs(): number {
    const { maxAgeMs } = this.options;
    return Math.max(maxAgeMs - this.lastCommitMs, maxAgeMs / 2);
  }

  private due(): boolean {
    const { maxBytes, budget } = this.options;
    const full = this.heldBytes >= maxBytes || (this.heldBytes > 0 && budget?.exceeded === true);
    return full || performance.now() >= this.commitBy;
  }

  private async commit(): Promise<void> {
    if (this.advances.size === 0) return;
    this.lastCommitAt = performance.now();
    await this.options.sink.commit(this.advances);
    this.lastCommitMs = performance.now() - this.lastCommitAt;
    this.release();
    this.progressed();
    this.options.onDurable?.(this.positions);
    if (this.reachedAt !== undefined) this.options.onCurrent?.(this.reachedAt);
  }

  private release(): void {
    this.options.budget?.release(this.heldBytes);
    this.heldBytes = 0;
    this.advances = new Map();
    this.commitBy = Infinity;
  }
}
