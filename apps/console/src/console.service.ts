import type { Server } from 'node:http';
import { Inject, Injectable } from '@nestjs/common';
import { type Config, connectionOf } from '@millrace/config';
import { Bell, type Logger, messageOf, pause, type Problem } from '@millrace/core';
import { CONFIG, LOGGER, METER, type RunControl, type Service, type ServiceMeter } from '@millrace/service';
import type { PipelineReport } from '@millrace/tables';
import { GAUGES } from './gauges.js';
import type { Lookout } from './lookout.js';
import { serveConsole } from './server.js';

/** Once nobody has looked for this long, the connections and all that was read are let go. */
const IDLE_MS = 600_000;
/** Within Prometheus's 10 s, so that a slow Kafka does not cost the process its other metrics. */
const SCRAPE_PATIENCE_MS = 5000;
/** A scrape that runs out of patience takes the last report, if that is no older than this. */
const STALE_MS = 120_000;

/** Serves the web console and the metrics of the whole pipeline. It does nothing until somebody asks. */
@Injectable()
export class ConsoleService implements Service {
  private server: Server | undefined;
  private lookout: Promise<Lookout> | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(METER) private readonly meter: ServiceMeter,
  ) {}

  /** It does not try Kafka: showing an outage is part of its job. */
  async start(): Promise<void> {
    const { config, logger } = this;
    connectionOf(config, 'kafka');
    this.meter.expose(GAUGES, () => this.reportForScrape());
    if (config.console.enabled) this.server = await serveConsole(config.console, () => this.wake(), logger);
  }

  async run({ stop }: RunControl): Promise<readonly Problem[]> {
    while (!stop.aborted) await pause(Infinity, stop);
    return [];
  }

  async close(): Promise<void> {
    this.server?.close().closeAllConnections();
    await this.rest();
  }

  private wake(): Promise<Lookout> {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => void this.rest(), IDLE_MS).unref();
    return (this.lookout ??= import('./lookout.js').then(({ Lookout }) => new Lookout(this.config, this.logger)));
  }

  private async rest(): Promise<void> {
    const { lookout } = this;
    this.lookout = undefined;
    await lookout?.then((awake) => awake.close()).catch(() => undefined);
  }

  private async reportForScrape(): Promise<PipelineReport | undefined> {
    const lookout = await this.wake();
    const answered = new Bell();
    let failed = false;
    void lookout
      .report()
      .catch((error: unknown) => {
        failed = true;
        this.logger.debug({}, `The pipeline's metrics are left out: ${messageOf(error)}`);
      })
      .then(answered.ring);
    await answered.wait(SCRAPE_PATIENCE_MS);
    const { latest } = lookout;
    return !failed && latest && Date.now() - latest.time < STALE_MS ? latest : undefined;
  }
}
