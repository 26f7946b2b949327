import { writeFileSync } from 'node:fs';
import { STACK_CONFIG } from '@millrace/stack';
import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import { lakeOf } from '../../support/file-sinks.js';
import { without } from '../../support/patched-build.js';
import { TABLES } from '../../support/random-ddl.js';
import { eventually, Scenario } from '../../support/scenario.js';
import { History } from './history.js';
import { Instance } from './instance.js';
import { JunkWorkload } from './junk-workload.js';
import { LogWorkload } from './log-workload.js';
import { MysqlWorkload } from './mysql-workload.js';

export const INSTANCES = {
  'mysql-source': ['mysql-source'],
  'log-source': ['log-source'],
  'drift-detector': ['drift-detector'],
  'acid-ingester': ['acid-ingester-1', 'acid-ingester-2'],
  'hdfs-sink': ['hdfs-sink-1', 'hdfs-sink-2'],
};

const SINKS = ['mirrors', 'events', 'filemirrors', 'fileevents'];

/** The exits that the docs promise: a server that is away at the start, and a source that another copy replaced. */
function isPromised({ status, hadStarted, hasRival, message }) {
  if (status !== 1) return false;
  if (hadStarted) return hasRival && message.includes('Another process took over');
  return /[Cc]annot (be )?reach|Kafka refused|shutdown|RetriableException|starting/.test(message);
}

/**
 * The whole pipeline under a workload. A MySQL source and a log source feed four sinks: for each kind of sink, one of
 * mirrors and one of append tables. Each service is a process of its own, and each sink has two.
 */
export class Rig {
  history = new History();
  /** By name. */
  instances = {};
  working = undefined;

  /** By default the first copy is slow enough for faults to strike it. `lacking` names a safeguard to take out, and
   * `sinks` those to run. */
  static async start(servers, { drift = true, copyRate = 80, compactAfter, lacking, sinks = SINKS } = {}) {
    const rig = Object.assign(new Rig(), { servers, sinks });
    const s = (rig.s = await Scenario.open({ mysqlUrl: servers.mysqlUrl }));
    if (lacking) s.cli = without(lacking, s.directory);
    rig.kafka = new Kafka({ brokers: servers.brokers, logLevel: logLevel.NOTHING, requestTimeout: 10_000 });
    rig.lake = lakeOf(s);
    rig.logTopic = `${s.name}_log`;
    rig.mirrored = ['t', ...(drift ? TABLES : [])];
    rig.mysql = new MysqlWorkload(s, rig.history, rig.mirrored.slice(1));
    rig.log = new LogWorkload(s);
    rig.junk = new JunkWorkload(rig.kafka, rig.logTopic);
    onTestFinished(({ task }) => rig.close(task.result?.state === 'fail'));
    rig.configure(copyRate, compactAfter);
    await rig.mysql.create();
    const types = sinks.map((sink) => (sink.startsWith('file') ? 'hdfs-sink' : 'acid-ingester'));
    for (const [service, names] of Object.entries(INSTANCES)) {
      if (names.length > 1 && !types.includes(service)) continue;
      for (const name of names) rig.instances[name] = await Instance.start(rig, service, name);
    }
    // The ledger's changes are those after the source's first checkpoint.
    await eventually(async () => expect(await rig.hasBegun()).toBe(true), 240_000);
    return rig;
  }

  configure(copyRate, compactAfter) {
    const { s, logTopic } = this;
    const events = { topics: [s.topicOf('t'), logTopic], mode: 'append' };
    const acid = { type: 'acid', commitInterval: '1s', compactAfter };
    const files = {
      type: 'hdfs',
      close: { age: '1500ms', quiet: '500ms' },
      compaction: { files: 6, every: '10s', grace: '20s' },
    };
    const config = {
      ...STACK_CONFIG,
      cacheDirectory: s.cacheDirectory,
      kafka: { brokers: this.servers.brokers, topics: { partitions: 3 } },
      sources: {
        [s.name]: {
          type: 'mysql',
          url: s.mysqlUrl,
          tables: this.mirrored.map((table) => `${s.name}.${table}`),
          snapshot: { chunkRows: copyRate / 2, maxRowsPerSecond: copyRate },
        },
        [logTopic]: { type: 'log', paths: [`${this.log.path}*`], format: 'json' },
      },
    };
    const mirrors = { topics: [`${s.name}.*`] };
    const sinks = {
      mirrors: { ...acid, ...mirrors },
      events: { ...acid, ...events, table: '%{table}_events' },
      filemirrors: { ...files, ...mirrors, table: '%{table}_file' },
      fileevents: { ...files, ...events, table: '%{table}_file_events', path: `${this.lake.root}/%{table}/%{site}` },
    };
    config.sinks = Object.fromEntries(
      this.sinks.map((sink) => [`${s.name}_${sink}`, { database: s.name, ...sinks[sink] }]),
    );
    writeFileSync(s.configFile, JSON.stringify(config));
  }

  startWork() {
    const stopping = new AbortController();
    const { signal } = stopping;
    // Junk in a topic that has no schema yet would make it someone else's.
    const junk = async () => {
      await eventually(async () => signal.aborted || expect(await this.hasBegun(this.logTopic)).toBe(true), 600_000);
      await this.junk.run(signal);
    };
    this.working = { stopping, done: Promise.all([this.mysql.run(signal), this.log.run(signal), junk()]) };
  }

  async hasBegun(topic = this.s.topicOf('t')) {
    const offsets = await this.withAdmin(async (admin) =>
      (await admin.listTopics()).includes(topic) ? admin.fetchTopicOffsets(topic) : [],
    );
    return offsets.some(({ high }) => Number(high) > 1);
  }

  async stopWork() {
    const { working } = this;
    this.working = undefined;
    working?.stopping.abort();
    await working?.done;
  }

  async withAdmin(task) {
    const admin = this.kafka.admin({ retry: { retries: 3 } });
    try {
      await admin.connect();
      return await task(admin);
    } finally {
      await admin.disconnect();
    }
  }

  get exits() {
    return Object.values(this.instances).flatMap(({ exits }) => exits);
  }

  get unpromisedExits() {
    return this.exits.filter((exit) => !isPromised(exit));
  }

  async close(failed) {
    const { history } = this;
    await Promise.all(Object.values(this.instances).map((instance) => instance.close()));
    await this.stopWork().catch(() => {});
    if (!failed) return history.discard();
    history.keep('ledger.json', JSON.stringify(this.mysql.ledger.operations));
    const end = history.lines.slice(-30).join('\n');
    console.error(`${end}\nThe whole history, the ledger and the services' logs are in ${history.directory}.`);
  }
}
