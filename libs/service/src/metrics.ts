import { ERROR_ACTIONS, type Logger, type Tally } from '@millrace/core';
import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from 'prom-client';
import { Liveness } from './liveness.js';
import type { GaugeFamily, ServiceMeter } from './service.js';

const OWNER = ['stage', 'name'];
const FLOW = [...OWNER, 'topic'];

/** The metrics of one process. docs/monitoring.md lists them. */
export class Metrics {
  readonly liveness = new Liveness();
  private readonly registry = new Registry();
  private readonly beforeScrape: (() => Promise<void>)[] = [];
  private readonly currentAt = new Map<string, number>();

  private readonly services = this.gauge('service_running', 'One for each service in this process.', ['stage']);
  private readonly received = this.counter('records_received', 'Records read; one that is read again counts again.');
  private readonly committed = this.counter('records_committed', 'Records committed to Kafka or to a table.');
  private readonly deadLettered = this.counter('records_dead_lettered', 'Records that became dead letters.');
  private readonly discarded = this.counter('records_discarded', 'Records left out.', [...FLOW, 'intentional']);
  private readonly nulled = this.counter('values_nulled', 'Values that their column cannot hold.');
  private readonly errors = this.counter('errors', 'Faults met, each failed retry among them.', ['stage', 'code']);
  private readonly changes = this.counter('schema_changes', 'Changes to Hive tables.', ['kind', 'outcome']);
  private readonly buffered = this.gauge('buffered_bytes', 'Bytes held in open commits.', OWNER);
  private readonly lastCommit = this.gauge('last_commit_timestamp_seconds', 'When the latest commit ended.', OWNER);
  private readonly sourceLag = this.gauge('source_lag_seconds', 'How far Kafka is behind the source.', ['source']);
  private readonly commitDuration = new Histogram({
    name: 'millrace_commit_duration_seconds',
    help: 'How long commits took.',
    labelNames: OWNER,
    buckets: exponentialBuckets(1 / 128, 2, 14),
    registers: [this.registry],
  });

  /** prom-client's own set would keep a timer going at 100 Hz, and has names that promtool refuses. */
  constructor() {
    const registers = [this.registry];
    const cpu = new Counter({ name: 'process_cpu_seconds_total', help: 'User and system time.', registers });
    const memory = new Gauge({ name: 'process_resident_memory_bytes', help: 'Resident memory.', registers });
    this.beforeScrape.push(async () => {
      const { user, system } = process.cpuUsage();
      cpu.reset();
      cpu.inc((user + system) / 1e6);
      memory.set(process.memoryUsage.rss());
      for (const [source, time] of this.currentAt) this.sourceLag.set({ source }, (Date.now() - time) / 1000);
    });
  }

  get contentType(): string {
    return this.registry.contentType;
  }

  async scrape(): Promise<string> {
    await Promise.all(this.beforeScrape.map((refresh) => refresh()));
    return this.registry.metrics();
  }

  meterFor(stage: string): ServiceMeter {
    this.services.set({ stage }, 1);
    return {
      received: (name, { topic, records }) => this.received.inc({ stage, name, topic }, records),
      committed: (name, tallies, seconds) => {
        for (const tally of tallies) this.count({ stage, name, topic: tally.topic }, tally);
        this.commitDuration.observe({ stage, name }, seconds);
        this.lastCommit.setToCurrentTime({ stage, name });
      },
      buffered: (name, change) => this.buffered.inc({ stage, name }, change),
      currentAt: (source, time) => void this.currentAt.set(source, time),
      schemaChanged: (kind, outcome) => this.changes.inc({ kind, outcome }),
      watchLoop: () => this.liveness.watchLoop(),
      expose: (families, look) => this.expose(families, look),
    };
  }

  /** Every fault is logged with its code, so this is the one place that sees them all, whatever the log level. */
  countingErrors(logger: Logger, stage: string): Logger {
    const counting =
      (level: 'debug' | 'info' | 'warn' | 'error'): Logger[typeof level] =>
      (fields, message) => {
        const { code } = fields;
        if (typeof code === 'string' && Object.hasOwn(ERROR_ACTIONS, code)) this.errors.inc({ stage, code });
        logger[level](fields, message);
      };
    return {
      debug: counting('debug'),
      info: counting('info'),
      warn: counting('warn'),
      error: counting('error'),
      child: (fields) => this.countingErrors(logger.child(fields), stage),
    };
  }

  private count(labels: Record<string, string>, tally: Tally): void {
    const { records, deadLetters = 0, superseded = 0, missed = 0, unheldValues = 0 } = tally;
    this.committed.inc(labels, records - deadLetters - superseded - missed);
    if (deadLetters > 0) this.deadLettered.inc(labels, deadLetters);
    if (superseded > 0) this.discarded.inc({ ...labels, intentional: 'true' }, superseded);
    if (missed > 0) this.discarded.inc({ ...labels, intentional: 'false' }, missed);
    if (unheldValues > 0) this.nulled.inc(labels, unheldValues);
  }

  private expose<Seen>(families: readonly GaugeFamily<Seen>[], look: () => Promise<Seen>): void {
    const gauges = families.map(({ name, help, labels }) => this.gauge(name, help, labels));
    this.beforeScrape.push(async () => {
      const seen = await look();
      gauges.forEach((gauge, index) => {
        gauge.reset();
        for (const [labels, value] of families[index].samples(seen)) gauge.set(labels, value);
      });
    });
  }

  private counter(name: string, help: string, labelNames = FLOW): Counter {
    return new Counter({ name: `millrace_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, labelNames: readonly string[]): Gauge {
    return new Gauge({ name: `millrace_${name}`, help, labelNames, registers: [this.registry] });
  }
}
