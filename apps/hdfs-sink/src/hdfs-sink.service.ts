import { Inject, Injectable } from '@nestjs/common';
import { type Config, sinksOfType } from '@millrace/config';
import type { Logger, Meter, Problem } from '@millrace/core';
import { HiveServer, Metastore } from '@millrace/hive';
import { KafkaCluster, kafkaPorts, Registry } from '@millrace/kafka';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';
import { Storage } from '@millrace/storage';
import { checkFileSink, runHdfsSink, withWarehouse } from '@millrace/tables';

@Injectable()
export class HdfsSinkService implements Service {
  constructor(
    private readonly topics: KafkaCluster,
    private readonly registry: Registry,
    private readonly metastore: Metastore,
    private readonly files: Storage,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(METER) private readonly meter: Meter,
  ) {}

  async start(): Promise<void> {
    const sinks = Object.values(sinksOfType(this.config.sinks, 'hdfs'));
    await Promise.all([
      this.topics.ping(),
      this.registry.ping(),
      this.metastore.ping(),
      ...sinks.map((sink) => checkFileSink(this.files, sink)),
    ]);
  }

  run(control: RunControl): Promise<readonly Problem[]> {
    const { config, logger, meter, topics, registry, metastore, files } = this;
    const servers = { ...kafkaPorts(topics, logger), registry, metastore, files, logger, meter };
    const sinks = sinksOfType(config.sinks, 'hdfs');
    return withWarehouse(config, servers, HiveServer, (warehouse) => runHdfsSink({ ...warehouse, sinks }, control));
  }

  async close(): Promise<void> {
    await Promise.all([this.topics.close(), this.metastore.close(), this.files.close()]);
  }
}
