import { Inject, Injectable } from '@nestjs/common';
import { type Config, connectionOf } from '@millrace/config';
import type { Logger, Meter, Problem } from '@millrace/core';
import { HiveServer, Metastore } from '@millrace/hive';
import { KafkaCluster, KafkaStatusBoard, Registry } from '@millrace/kafka';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';
import { ImpalaRefresher, runDriftDetector } from '@millrace/tables';

@Injectable()
export class DriftDetectorService implements Service {
  constructor(
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(METER) private readonly meter: Meter,
    private readonly topics: KafkaCluster,
    private readonly registry: Registry,
    private readonly metastore: Metastore,
  ) {}

  async start(): Promise<void> {
    await Promise.all([this.topics.ping(), this.registry.ping(), this.metastore.ping()]);
  }

  async run(control: RunControl): Promise<readonly Problem[]> {
    const { config, logger, meter, topics, registry, metastore } = this;
    const { stateDatabase } = connectionOf(config, 'hive');
    const board = new KafkaStatusBoard(topics, logger);
    const impala = ImpalaRefresher.of(config.impala, HiveServer, logger);
    const context = { sinks: config.sinks, stateDatabase, logger, meter, topics, registry, metastore, board, impala };
    return runDriftDetector(context, control).finally(() => Promise.all([board.flush(), impala?.close()]));
  }

  async close(): Promise<void> {
    await Promise.all([this.topics.close(), this.metastore.close()]);
  }
}
