import { Inject, Injectable } from '@nestjs/common';
import { type Config, type LogSourceConfig, sourcesOf } from '@millrace/config';
import type { StatusBoard } from '@millrace/contracts';
import { actionFor, type Logger, type Meter, pause, type Problem, problemOf } from '@millrace/core';
import { KafkaCluster, KafkaGroups, KafkaSink, KafkaStatusBoard, KafkaTableCatalog, Registry } from '@millrace/kafka';
import { isForgotten, logFormat, LogSource } from '@millrace/logfiles';
import { runSources, SourceMonitor } from '@millrace/pipeline';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';

/** For a steady flow. A source that has caught up commits at once. */
const COMMIT = { maxAgeMs: 500, maxBytes: 128 << 20 };
const PARKED_MS = 30_000;

@Injectable()
export class LogSourceService implements Service {
  constructor(
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(METER) private readonly meter: Meter,
    private readonly cluster: KafkaCluster,
    private readonly registry: Registry,
  ) {}

  async start(): Promise<void> {
    await Promise.all([this.cluster.ping(), this.registry.ping()]);
  }

  run({ stop, once }: RunControl): Promise<readonly Problem[]> {
    const { cluster, logger } = this;
    const board = new KafkaStatusBoard(cluster, logger);
    return runSources(
      sourcesOf(this.config, 'log'),
      { groups: new KafkaGroups(cluster), logger, stop, once },
      (name, config, stop) => this.follow(name, config, board, { stop, once }),
    ).finally(() => board.flush());
  }

  close(): Promise<void> {
    return this.cluster.close();
  }

  private async follow(
    name: string,
    config: LogSourceConfig,
    board: StatusBoard,
    { stop, once }: RunControl,
  ): Promise<readonly Problem[]> {
    const { cluster } = this;
    const { instance } = config;
    const logger = this.logger.child({ source: name });
    const catalog = new KafkaTableCatalog(cluster, this.registry);
    const source = new LogSource({ name, config, topics: cluster, catalog, board, logger, once });
    const sink = new KafkaSink(cluster, {
      role: 'source',
      // A source's name has no dot, so this is no other's.
      name: instance ? `${name}.${instance}` : name,
      format: logFormat,
      beforeFence: source.beforeFence,
      isFinal: isForgotten,
    });
    const monitor = new SourceMonitor({ source: name, instance }, this.meter, board);
    for (let told: string | undefined; ;) {
      try {
        await monitor
          .runLoop({ source, sink: monitor.metered(sink), stop, logger, ...COMMIT })
          .finally(() => sink.close());
        return source.problems;
      } catch (error) {
        if (actionFor(error) !== 'park') throw error;
        const problem = problemOf(error);
        if (told !== problem.message)
          logger.error({ code: problem.code, remedy: problem.remedy }, `Parked. ${problem.message}`);
        told = problem.message;
        const { deadLetters } = source;
        board.report({ role: 'source', name, instance, topic: name, state: 'parked', deadLetters, problem });
        if (!once) await pause(PARKED_MS, stop);
        if (once || stop.aborted) return [problem];
      }
    }
  }
}
