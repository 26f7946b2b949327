import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { promisify } from 'node:util';
import { RecordList, StoredFormat } from '@millrace/contracts';
import { KafkaCluster, KafkaSink } from '@millrace/kafka';
import { javaPath, kafkaClasspath, STACK_CONFIG } from '@millrace/stack';
import { Kafka, logLevel } from 'kafkajs';
import { afterAll, expect } from 'vitest';
import { z } from 'zod';
import { TcpProxy } from '../support/proxy.js';

const { brokers } = STACK_CONFIG.kafka;
const prefix = `k${randomUUID().slice(0, 8)}`;
const closers = [];
let names = 0;

export const KAFKA_PORT = Number(brokers[0].split(':')[1]);
export const logger = { debug() {}, info() {}, warn() {}, error() {}, child: () => logger };
export const stock = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { initialRetryTime: 20, retries: 10 } });
export const admin = stock.admin();
export const { signal: never } = new AbortController();
export const format = new StoredFormat('A test position', 1, z.object({ n: z.int() }));

/** Topics that hold such a name are deleted at the end. */
export const uniqueName = () => `${prefix}n${names++}`;

export function closedAtEnd(thing, close = () => thing.close()) {
  closers.push(close);
  return thing;
}

afterAll(async () => {
  for (const close of closers.reverse()) await close();
  const topics = (await admin.listTopics()).filter((topic) => topic.includes(prefix));
  await admin.deleteTopics({ topics, timeout: 60_000 });
  await admin.disconnect();
});

export function newCluster(topics = {}, { dial, addresses = brokers } = {}) {
  const settings = {
    partitions: 1,
    retention: 3_600_000,
    deadLetterRetention: 3_600_000,
    maxRecordBytes: 2 ** 24,
    ...topics,
  };
  return closedAtEnd(new KafkaCluster({ brokers: addresses, topics: settings }, logger, dial));
}

/** The broker advertises its own port, so the proxy is put in where sockets are opened. */
export async function proxiedCluster(topics = {}) {
  const proxy = closedAtEnd(await TcpProxy.start(KAFKA_PORT));
  const sockets = [];
  const dial = () => sockets[sockets.push(connect(proxy.port, proxy.host)) - 1];
  return { proxy, sockets, cluster: newCluster(topics, { dial }) };
}

export function newSink(cluster, name = uniqueName(), options = {}) {
  return closedAtEnd(new KafkaSink(cluster, { role: 'source', name, format, ...options }));
}

export const plain = (value, partition = 0) => ({ key: null, value: Buffer.from(value), partition });
export const rows = (topic, ...values) => [{ topic: topic.name, records: RecordList.of(values.map((v) => plain(v))) }];
export const advance = (n, lane = 'lane') => new Map([[lane, { from: undefined, to: { n } }]]);
export const failure = (code, message = /./) => ({ code, message: expect.stringMatching(message) });

/** Every committed record, through our own fetcher. It waits for open transactions. */
export async function readAll(cluster, topic) {
  const bounds = await cluster.bounds(topic);
  const offsets = new Map(bounds.map(({ start }, partition) => [partition, start]));
  const records = [];
  while (bounds.some(({ end }, partition) => offsets.get(partition) < end)) {
    for (const { partition, lists, nextOffset } of await cluster.fetch(topic, offsets, never)) {
      for (const list of lists) for (let i = 0; i < list.length; i++) records.push(list.at(i));
      offsets.set(partition, nextOffset);
    }
  }
  return records;
}

export const valuesIn = async (cluster, topic) => (await readAll(cluster, topic)).map(({ value }) => String(value));

/** Runs one of Kafka's own tools, and returns the lines that it prints. */
export async function kafkaTool(tool, args, input = '') {
  const java = ['-XX:TieredStopAtLevel=1', '-cp', await kafkaClasspath(), `org.apache.kafka.tools.${tool}`];
  const command = [...java, '--bootstrap-server', brokers[0], ...args];
  const running = promisify(execFile)(await javaPath(), command, { maxBuffer: 2 ** 26 });
  running.child.stdin.end(input);
  return (await running).stdout.split('\n').slice(0, -1);
}

export async function recreate(cluster, topic) {
  await admin.deleteTopics({ topics: [topic.name] });
  while (await cluster.describe(topic.name));
  return cluster.ensure(topic.name, 'data');
}
