import { Inject, Injectable } from '@nestjs/common';
import { type Config, sinksOfType } from '@millrace/config';
import type { Logger, Meter, Problem } from '@millrace/core';
import { HiveServer, Metastore } from '@millrace/hive';
import { KafkaCluster, kafkaPorts, Registry } from '@millrace/kafka';
import { CONFIG, LOGGER, METER, type RunControl, type Service } from '@millrace/service';
import { DiskCache, WebHdfs } from '@millrace/storage';
import { KeyIndexes, runAcidIngester, withWarehouse } from '@millrace/tables';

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
    const servers = { ...kafkaPorts(topics, logger), registry, metastore, files, logger, meter };
    const cache = new DiskCache(config.cacheDirectory);
    await cache.startSweeping(logger);
    const own = { sinks: sinksOfType(config.sinks, 'acid'), keyIndexes: new KeyIndexes(cache, logger) };
    return withWarehouse(config, servers, HiveServer, (warehouse) =>
      runAcidIngester({ ...warehouse, ...own }, control).finally(() => cache.close()),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.topics, this.metastore, this.files].map((server) => server.close()));
  }
}
