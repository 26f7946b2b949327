import { Inject, Injectable } from '@nestjs/common';
import { type Config, type MysqlSourceConfig, sourcesOf } from '@millrace/config';
import type { StatusBoard } from '@millrace/contracts';
import type { Logger, Meter, Problem } from '@millrace/core';
import { KafkaCluster, KafkaGroups, KafkaSink, KafkaStatusBoard, KafkaTableCatalog, Registry } from '@millrace/kafka';
import {
  BinlogSource,
  captureFormat,
  pollFormat,
  PollSource,
  requireMysqlSource,
  WholeTransactions,
} from '@millrace/mysql';
import { runSources, SourceMonitor } from '@millrace/pipeline';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';

/** For a steady flow. A source that has caught up commits at once. */
const COMMIT = { maxAgeMs: 250, maxBytes: 64 << 20 };
/** The most that a broker allows by default. */
const WHOLE_TRANSACTION_MS = 900_000;

@Injectable()
export class MysqlSourceService implements Service {
  constructor(
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(METER) private readonly meter: Meter,
    private readonly cluster: KafkaCluster,
    private readonly registry: Registry,
  ) {}

  async start(): Promise<void> {
    await Promise.all([this.cluster.ping(), this.registry.ping()]);
    for (const [name, source] of sourcesOf(this.config, 'mysql')) {
      await requireMysqlSource(name, source, this.logger.child({ source: name }));
    }
  }

  run({ stop, once }: RunControl): Promise<readonly Problem[]> {
    const { cluster, logger } = this;
    const board = new KafkaStatusBoard(cluster, logger);
    const options = { groups: new KafkaGroups(cluster), logger, stop, once };
    return runSources(sourcesOf(this.config, 'mysql'), options, (name, config, stop) =>
      this.capture(name, config, board, { stop, once }),
    ).finally(() => board.flush());
  }

  close(): Promise<void> {
    return this.cluster.close();
  }

  private async capture(
    name: string,
    config: MysqlSourceConfig,
    board: StatusBoard,
    { stop, once }: RunControl,
  ): Promise<Problem[]> {
    const { cluster } = this;
    const logger = this.logger.child({ source: name });
    const catalog = new KafkaTableCatalog(cluster, this.registry);
    const maxRecordBytes = (topic: string): Promise<number> => cluster.maxRecordBytes(topic);
    const settings = { name, config, topics: cluster, catalog, board, maxRecordBytes, logger, once };
    const monitor = new SourceMonitor({ source: name }, this.meter, board);
    if (config.mode === 'poll') {
      const source = new PollSource(settings);
      const sink = new KafkaSink(cluster, {
        role: 'source',
        name,
        format: pollFormat,
        beforeFence: source.beforeFence,
      });
      await monitor
        .runLoop({ source, sink: monitor.metered(sink), stop, logger, ...COMMIT })
        .finally(() => sink.close());
      return source.parked;
    }
    const source = new BinlogSource(settings);
    const kafka = new KafkaSink(cluster, {
      role: 'source',
      name,
      format: captureFormat,
      beforeFence: source.beforeFence,
      transactionTimeoutMs: config.wholeTransactions ? WHOLE_TRANSACTION_MS : undefined,
    });
    const metered = monitor.metered(kafka);
    const sink = config.wholeTransactions ? new WholeTransactions(metered) : metered;
    await monitor.runLoop({ source, sink, stop, logger, ...COMMIT }).finally(() => kafka.close());
    return source.parked;
  }
}
