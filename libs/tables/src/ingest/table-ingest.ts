import { isDeepStrictEqual } from 'node:util';
import type { StatusBoard } from '@millrace/contracts';
import {
  Bell,
  hasCode,
  messageOf,
  MillraceError,
  type Problem,
  problemOf,
  type Tally,
  type Turns,
} from '@millrace/core';
import { type MemoryBudget, MeteredSink, retrying, runLoop } from '@millrace/pipeline';
import type { RouteJob } from '../route-workers.js';
import type { Sorted } from './record-sorter.js';
import type { SinkCompany, TableSink } from './table-sink.js';
import { holdUp, offsetsIn, sinkStatus } from './table-status.js';
import type { TopicContext } from './target.js';
import { TopicSource } from './topic-source.js';

/** A parked table is tried again at growing intervals, since its cause may have been mended. */
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15_000;
/** How long `--once` waits for a detector that runs elsewhere. */
const ONCE_PATIENCE_MS = 15_000;
/** An idle table looks at its state about this often, in case the news of a command was lost. */
const LOOK_MS = 300_000;

export interface Company extends SinkCompany {
  readonly budget: MemoryBudget;
  readonly backlogTurns: Turns;
}

/** Keeps one table's commit loop going over the partitions that this instance has, and reports how it fares. */
export class TableIngest {
  private readonly awake = new Bell();
  private partitions: readonly number[];
  /** Aborts when `partitions` change, and at the stop. */
  private term = new AbortController();
  private news = false;
  private logged: string | undefined;
  private retryMs = FIRST_RETRY_MS;
  /** This instance's lanes, as they were last found or committed. */
  private reached: unknown;
  private recovered = false;
  /** The last attempt failed after its recovery, so only a move shows that the trouble is over. */
  private stuckAtRecord = false;
  private doubting = false;

  constructor(
    private readonly context: TopicContext & { readonly board: StatusBoard },
    private readonly sink: TableSink,
    private readonly company: Company,
    private readonly job: RouteJob,
  ) {
    this.partitions = company.group.shareOf(job.topic);
  }

  async run(): Promise<Problem | undefined> {
    const { stop, once, topic } = this.job;
    const { logger, topics } = this.context;
    const unsubscribe = this.company.group.onReview(() => this.review());
    stop.addEventListener('abort', () => this.term.abort());
    if (!once) void this.listen();
    try {
      const bounds = once ? await retrying(() => topics.bounds(topic), { logger, stop }) : undefined;
      if (bounds?.every(({ end }) => end === 0)) return undefined;
      return await this.ingest(bounds?.map(({ end }) => end));
    } finally {
      unsubscribe();
    }
  }

  private async ingest(until: readonly number[] | undefined): Promise<Problem | undefined> {
    const { stop, once } = this.job;
    let waitedMs = 0;
    while (!stop.aborted) {
      const { signal } = (this.term = new AbortController());
      try {
        if (this.partitions.length === 0) await this.awake.wait(Infinity, signal);
        else if ((await this.loop(until, signal)) === 'done') return holdUp(this.sink.target);
      } catch (error) {
        if (!(error instanceof MillraceError)) throw error;
        // The metastore can show half of an ALTER that is under way, so a table that does not fit is looked at twice.
        this.doubting = !this.doubting && error.code === 'schema-not-followed';
        if (this.doubting) continue;
        [this.stuckAtRecord, this.recovered] = [this.recovered, false];
        this.report(problemOf(error));
        if (once && (!hasCode(error, 'awaiting-detector') || waitedMs > ONCE_PATIENCE_MS)) return problemOf(error);
        const delay = this.retryMs;
        this.retryMs = Math.min(delay * 2, LONGEST_RETRY_MS);
        waitedMs += delay;
        await this.awake.wait(delay, signal);
      }
    }
    return undefined;
  }

  private loop(until: readonly number[] | undefined, stop: AbortSignal): Promise<'done' | 'stopped'> {
    const { context, sink, partitions, company } = this;
    const takeNews = (): boolean => {
      const { news } = this;
      this.news = false;
      return news;
    };
    const { meter, route } = context;
    const talliesOf = ({ counts, skipped }: Sorted): Tally[] => [{ topic: route.topic, ...counts, ...skipped }];
    return runLoop({
      source: new TopicSource(context, { ...company, sink, partitions, until, takeNews }),
      sink: meter ? new MeteredSink(sink, meter, route.sinkName, talliesOf) : sink,
      stop,
      logger: context.logger,
      budget: company.budget,
      ...sink.limits,
      onDurable: () => this.progress(),
      onRetry: (problem) => problem.code !== 'conflict' && this.report(problem, true),
    });
  }

  private async listen(): Promise<void> {
    const { stop, bell } = this.job;
    while (!stop.aborted) {
      await bell.wait(LOOK_MS * (0.5 + Math.random()), stop);
      this.news = true;
      this.awake.ring();
    }
  }

  /** The sweep is outside the loop, which may be waiting for the very lock that an abandoned transaction holds. */
  private review(): void {
    const share = this.company.group.shareOf(this.job.topic);
    if (!isDeepStrictEqual(share, this.partitions)) {
      this.partitions = share;
      this.sink.sweepAtRecovery();
      this.term.abort();
    }
    if (share.length === 0) return;
    this.sink.sweep().catch((error: unknown) => this.context.logger.debug({}, `A sweep failed: ${messageOf(error)}`));
  }

  private progress(): void {
    const { target } = this.sink;
    const reached = this.partitions.map((partition) => target.state.lanes[partition]);
    const moved = !isDeepStrictEqual(reached, this.reached);
    [this.reached, this.recovered] = [reached, true];
    if (moved) [this.retryMs, this.stuckAtRecord, this.doubting] = [FIRST_RETRY_MS, false, false];
    if (!this.stuckAtRecord) this.report(holdUp(target));
    const own = [...offsetsIn(target.state)].filter(([partition]) => this.partitions.includes(partition));
    if (moved && own.length > 0) this.company.group.storeOffsets(this.job.topic.name, new Map(own));
  }

  private report(problem: Problem | undefined, passing?: boolean): void {
    const { logger, board, route } = this.context;
    if (this.partitions.length === 0) return;
    const status = sinkStatus(route, this.sink.lastFound, this.partitions, problem, passing);
    if (problem && problem.message !== this.logged && !passing) {
      if (status.state === 'parked')
        logger.warn({ code: problem.code, remedy: problem.remedy }, `Parked. ${problem.message}`);
      else logger.info({}, problem.message);
    }
    this.logged = problem?.message;
    board.report({ ...status, warning: this.sink.warning });
  }
}
