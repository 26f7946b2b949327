import { Inject, Injectable } from '@nestjs/common';
import type { Config } from '@millrace/config';
import type { Logger, Meter, Problem } from '@millrace/core';
import { HiveServer, Metastore } from '@millrace/hive';
import { KafkaCluster, kafkaPorts, Registry } from '@millrace/kafka';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';
import { runDriftDetector, withWarehouse } from '@millrace/tables';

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

  run(control: RunControl): Promise<readonly Problem[]> {
    const { config, logger, meter, topics, registry, metastore } = this;
    const servers = { ...kafkaPorts(topics, logger), registry, metastore, logger, meter };
    return withWarehouse(config, servers, HiveServer, (warehouse) =>
      runDriftDetector({ ...warehouse, sinks: config.sinks }, control),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.topics.close(), this.metastore.close()]);
  }
}
