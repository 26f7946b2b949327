import { setMaxListeners } from 'node:events';
import type { Config } from '@millrace/config';
import type { Logger, Problem } from '@millrace/core';
import type { Metrics } from './metrics.js';
import { serveProbes } from './probes.js';
import { CONFIG, LOGGER, METER, type RunControl, type Service, type ServiceApp, type ServiceMeter } from './service.js';

/** Inside the 60 s that Kubernetes is told to allow. An exit at any moment is safe. */
const DRAIN_LIMIT_MS = 45_000;

const ignore = (): void => {};
/** With no `probes.port` nobody could ask, so the metrics library is not even loaded. */
const UNMETERED: ServiceMeter = {
  received: ignore,
  committed: ignore,
  buffered: ignore,
  currentAt: ignore,
  schemaChanged: ignore,
  expose: ignore,
  watchLoop: () => ({ tick: ignore, end: ignore }),
};

export interface HostOptions {
  readonly config: Config;
  readonly logger: Logger;
  readonly once: boolean;
}

export interface HostOutcome {
  readonly interrupted: boolean;
  readonly parked: readonly Problem[];
}

/**
 * Runs services in this process, each in a Nest context of its own, until a signal or the first fatal error.
 * With `once` they run one after the other, in the order given, so that each finds all that the one before it made.
 */
export async function hostServices(apps: readonly ServiceApp[], options: HostOptions): Promise<HostOutcome> {
  const { config, logger, once } = options;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const services: Service[] = [];
  let started = false;
  const metrics = config.probes && new (await import('./metrics.js')).Metrics();
  const isReady = (): boolean => started && !stopping.signal.aborted;
  const probes = config.probes && metrics && (await serveProbes(config.probes, metrics, isReady));
  try {
    for (const app of apps) services.push(await createService(app, options, metrics));
    for (const service of services) await service.start();
    started = true;
    stopOnSignals(stopping, logger);
    logger.info({ services: apps.map(({ name }) => name) }, 'Started.');
    const control = { stop: stopping.signal, once };
    const parked = await (once ? runInTurn(services, control) : runTogether(apps, services, control, stopping));
    return { interrupted: stopping.signal.aborted, parked };
  } finally {
    probes?.close();
    await Promise.allSettled(services.map((service) => service.close()));
  }
}

async function createService(app: ServiceApp, { config, logger }: HostOptions, metrics?: Metrics): Promise<Service> {
  // Loaded here, so that commands which need only the logger start quickly.
  const { NestFactory } = await import('@nestjs/core');
  const named = logger.child({ service: app.name });
  const providers = [
    { provide: CONFIG, useValue: config },
    { provide: LOGGER, useValue: metrics?.countingErrors(named, app.name) ?? named },
    { provide: METER, useValue: metrics?.meterFor(app.name) ?? UNMETERED },
  ];
  const exports = [CONFIG, LOGGER, METER];
  const shell = { module: class Shell {}, global: true, imports: [app.module], providers, exports };
  const context = await NestFactory.createApplicationContext(shell, { logger: false, abortOnError: false });
  return context.get(app.service);
}

function stopOnSignals(stopping: AbortController, logger: Logger): void {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
  stopping.signal.addEventListener('abort', () => {
    logger.info({}, 'Stopping.');
    setTimeout(() => {
      logger.error({}, 'Work in progress did not end in time; the next start takes it up.');
      process.exit(1);
    }, DRAIN_LIMIT_MS).unref();
  });
}

async function runInTurn(services: readonly Service[], control: RunControl): Promise<Problem[]> {
  const parked: Problem[] = [];
  for (const service of services) if (!control.stop.aborted) parked.push(...(await service.run(control)));
  return parked;
}

async function runTogether(
  apps: readonly ServiceApp[],
  services: readonly Service[],
  control: RunControl,
  stopping: AbortController,
): Promise<Problem[]> {
  const runs = services.map((service) => service.run(control));
  const leading = runs.filter((_, index) => !apps[index].isCompanion);
  if (leading.length > 0 && leading.length < runs.length) void Promise.allSettled(leading).then(() => stopping.abort());
  try {
    return (await Promise.all(runs)).flat();
  } catch (error) {
    stopping.abort();
    await Promise.allSettled(runs);
    throw error;
  }
}
