import { setMaxListeners } from 'node:events';
import type { SinkConfig } from '@millrace/config';
import {
  CHANGE_TOPIC,
  changeFormat,
  NOTICE_TOPIC,
  noticeFormat,
  STATUS_TOPIC,
  statusFormat,
  type TableStatus,
  type TopicInfo,
  type Topics,
} from '@millrace/contracts';
import { Bell, type Logger, type Meter, pause, type Problem } from '@millrace/core';
import { retrying } from '@millrace/pipeline';
import type { Route } from './context.js';
import { routeKey, routesOf } from './routes.js';
import { watchTopic } from './watch.js';

/** Other teams' new topics come with no notice. */
const DISCOVERY_INTERVAL_MS = 5000;
const DISCOVERY_GAP_MS = 250;

export interface RouteJob<Sink extends SinkConfig = SinkConfig> {
  readonly route: Route<Sink>;
  readonly topic: TopicInfo;
  /** Rings when there is news of this route. */
  readonly bell: Bell;
  /** Aborts when the service stops, and when the topic goes or changes. */
  readonly stop: AbortSignal;
  readonly once: boolean;
}

export interface WorkerOptions<Sink extends SinkConfig> {
  readonly sinks: Readonly<Record<string, Sink>>;
  readonly topics: Topics;
  readonly logger: Logger;
  readonly meter?: Meter;
  /** Whether another service's status is news for this one. */
  readonly wakesOn: (status: TableStatus) => boolean;
  /** Hears of all topics at each look, before their tasks start. */
  readonly onTopics?: (topics: readonly TopicInfo[]) => void;
  /** Returns the route's problem, if it leaves it parked. */
  readonly work: (job: RouteJob<Sink>) => Promise<Problem | undefined>;
}

interface Worker {
  readonly topic: TopicInfo;
  readonly bell: Bell;
  readonly stopping: AbortController;
  readonly done: Promise<unknown>;
}

/** Keeps one task going for each route, as topics come and go. A fault that a task throws ends them all. */
export class RouteWorkers<Sink extends SinkConfig = SinkConfig> {
  private readonly workers = new Map<string, Worker>();
  private readonly stopping = new AbortController();
  private readonly discovery = new Bell();
  private readonly parked: Problem[] = [];
  private readonly failures: unknown[] = [];

  constructor(private readonly options: WorkerOptions<Sink>) {
    setMaxListeners(0, this.stopping.signal);
  }

  async run(control: { readonly stop: AbortSignal; readonly once: boolean }): Promise<Problem[]> {
    const stop = this.stopping.signal;
    control.stop.addEventListener('abort', () => this.stopping.abort());
    if (control.stop.aborted) return [];
    const tasks = control.once ? [] : this.watch();
    await this.guard(this.discover(control.once));
    const workers = [...this.workers.values()];
    const stopAll = (): void => workers.forEach(({ stopping }) => stopping.abort());
    if (stop.aborted) stopAll();
    else stop.addEventListener('abort', stopAll);
    await Promise.all([...tasks, ...workers.map(({ done }) => done)]);
    if (this.failures.length > 0) throw this.failures[0];
    return this.parked;
  }

  /** A fault in `task` ends the run. */
  guard(task: Promise<unknown>): Promise<unknown> {
    return task.catch((error: unknown) => {
      this.failures.push(error);
      this.stopping.abort();
    });
  }

  private async discover(once: boolean): Promise<void> {
    const { topics, logger, meter } = this.options;
    const stop = this.stopping.signal;
    const watch = meter?.watchLoop();
    try {
      do {
        watch?.tick();
        const present = await retrying(() => topics.list(), { logger, stop, onTick: watch?.tick });
        if (present) await this.follow(present, once);
        if (once) return;
        await pause(DISCOVERY_GAP_MS, stop);
        await this.discovery.wait(DISCOVERY_INTERVAL_MS, stop);
      } while (!stop.aborted);
    } finally {
      watch?.end();
    }
  }

  private async follow(present: readonly TopicInfo[], once: boolean): Promise<void> {
    this.options.onTopics?.(present);
    const byName = new Map(present.map((topic) => [topic.name, topic]));
    const outdated = [...this.workers].filter(([, { topic }]) => {
      const now = byName.get(topic.name);
      return now?.id !== topic.id || now.partitions !== topic.partitions;
    });
    for (const [, { stopping }] of outdated) stopping.abort();
    for (const [key, { done }] of outdated) {
      await done;
      this.workers.delete(key);
    }
    for (const topic of present) {
      for (const route of routesOf(this.options.sinks, topic.name)) {
        if (this.workers.has(routeKey(route))) continue;
        const [bell, stopping] = [new Bell(), new AbortController()];
        const work = this.options.work({ route, topic, bell, stop: stopping.signal, once });
        const done = this.guard(work.then((problem) => problem && this.parked.push(problem)));
        this.workers.set(routeKey(route), { topic, bell, stopping, done });
      }
    }
  }

  private watch(): Promise<unknown>[] {
    const { topics, logger, wakesOn } = this.options;
    const options = { logger, stop: this.stopping.signal };
    return [
      watchTopic(topics, { name: NOTICE_TOPIC, kind: 'control' }, options, (value) =>
        this.wake(noticeFormat.decode(value).topic),
      ),
      watchTopic(topics, { name: CHANGE_TOPIC, kind: 'control' }, options, (value) =>
        this.wake(changeFormat.decode(value).topic),
      ),
      watchTopic(topics, { name: STATUS_TOPIC, kind: 'compacted' }, options, (value) => {
        const status = statusFormat.decode(value);
        if (wakesOn(status)) this.wake(status.topic);
      }),
    ].map((watching) => this.guard(watching));
  }

  private wake(topic: string): void {
    for (const route of routesOf(this.options.sinks, topic))
      (this.workers.get(routeKey(route))?.bell ?? this.discovery).ring();
  }
}
