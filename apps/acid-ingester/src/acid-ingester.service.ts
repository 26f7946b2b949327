import { Inject, Injectable } from '@nestjs/common';
import { type Config, connectionOf, sinksOfType } from '@millrace/config';
import type { Logger, Meter, Problem } from '@millrace/core';
import { HiveServer, Metastore } from '@millrace/hive';
import { KafkaCluster, KafkaGroups, KafkaSink, KafkaStatusBoard, Registry } from '@millrace/kafka';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';
import { DiskCache, WebHdfs } from '@millrace/storage';
import { ImpalaRefresher, KeyIndexes, relayedFormat, runAcidIngester } from '@millrace/tables';

@Injectable()
export class AcidIngesterService implements Service {
  constructor(
    private readonly topics: KafkaCluster,
    private readonly registry: Registry,
    private readonly metastore: Metastore,
    private readonly files: WebHdfs,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(METER) private readonly meter: Meter,
  ) {}

  async start(): Promise<void> {
    await Promise.all([this.topics, this.registry, this.metastore, this.files].map((server) => server.ping()));
  }

  async run(control: RunControl): Promise<readonly Problem[]> {
    const { config, logger, meter, topics, registry, metastore, files } = this;
    const board = new KafkaStatusBoard(topics, logger);
    const cache = new DiskCache(config.cacheDirectory);
    await cache.startSweeping(logger);
    const impala = ImpalaRefresher.of(config.impala, HiveServer, logger);
    const context = {
      logger,
      meter,
      topics,
      registry,
      metastore,
      files,
      board,
      impala,
      keyIndexes: new KeyIndexes(cache, logger),
      groups: new KafkaGroups(topics),
      sinks: sinksOfType(config.sinks, 'acid'),
      stateDatabase: connectionOf(config, 'hive').stateDatabase,
      openRelaySink: (name: string) => new KafkaSink(topics, { role: 'sink', name, format: relayedFormat }),
    };
    return runAcidIngester(context, control).finally(() => {
      cache.close();
      return Promise.all([board.flush(), impala?.close()]);
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.topics, this.metastore, this.files].map((server) => server.close()));
  }
}
