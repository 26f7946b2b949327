import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { javaPath, kafkaClasspath, mavenJars, STACK_CONFIG } from '@millrace/stack';
import { logger } from '../report.mjs';
import { DATABASE, TABLE } from './orders.mjs';
import { changeIn } from './replica.mjs';

const plugin = mavenJars(
  'debezium',
  ['io.debezium:debezium-connector-mysql:3.7.1.Final'],
  ['org.apache.kafka:*', 'org.slf4j:*'],
);

function workerSettings({ folder, live }) {
  return {
    'bootstrap.servers': STACK_CONFIG.kafka.brokers.join(),
    listeners: 'http://127.0.0.1:0',
    'plugin.path': folder,
    'plugin.discovery': 'service_load',
    'offset.storage.file.filename': join(folder, 'offsets'),
    'key.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'key.converter.schemas.enable': false,
    'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'value.converter.schemas.enable': false,
    'producer.batch.size': 512 << 10,
    'producer.buffer.memory': 64 << 20,
    'producer.linger.ms': live ? 0 : 50,
  };
}

function connectorSettings({ folder, source, mysql, live }) {
  return {
    name: source,
    'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
    'topic.prefix': source,
    'database.hostname': '127.0.0.1',
    'database.port': mysql.port,
    'database.user': 'root',
    'database.password': '',
    'database.ssl.mode': 'disabled',
    'database.server.id': 7,
    'table.include.list': `${DATABASE}.${TABLE}.*`,
    'include.schema.changes': false,
    'schema.history.internal': 'io.debezium.storage.file.history.FileSchemaHistory',
    'schema.history.internal.file.filename': join(folder, 'history'),
    'max.batch.size': 8192,
    'max.queue.size': 32768,
    'poll.interval.ms': live ? 5 : 20,
  };
}

async function writeProperties(path, settings) {
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
  await writeFile(path, lines.join(''));
  return path;
}

/** Kafka Connect in standalone mode, tuned for throughput or, if `live`, for delay, and writing JSON without schemas. */
async function setUp(context, settings) {
  const { folder, topics, topic } = context;
  await topics.create(topic);
  // Each folder on the plugin path is one plugin.
  await symlink(await plugin(logger), join(folder, 'debezium'));
  return [
    await javaPath(logger),
    '-XX:+UseParallelGC',
    '-Xms1g',
    '-Xmx2g',
    '-cp',
    await kafkaClasspath(logger),
    'org.apache.kafka.connect.cli.ConnectStandalone',
    await writeProperties(join(folder, 'worker.properties'), workerSettings(context)),
    await writeProperties(join(folder, 'connector.properties'), { ...connectorSettings(context), ...settings }),
  ];
}

/** With its usual envelope. A tombstone follows each delete. */
export const debezium = {
  name: 'debezium',
  setUp: (context) => setUp(context, {}),
  recordsFor: ({ changes, deletes }) => changes + deletes,
  decode: ({ value }) => (value ? changeIn(JSON.parse(value)) : undefined),
};

/** Its fastest set-up: the new row alone, or a tombstone. Tables with numbered names share one topic. */
export const debeziumLean = {
  name: 'debezium-lean',
  setUp: (context) =>
    setUp(context, {
      transforms: context.manyTables ? 'unwrap,join' : 'unwrap',
      'transforms.join.type': 'org.apache.kafka.connect.transforms.RegexRouter',
      'transforms.join.regex': '(.*)_[0-9]+',
      'transforms.join.replacement': '$1',
      'transforms.unwrap.type': 'io.debezium.transforms.ExtractNewRecordState',
      'extended.headers.enabled': false,
      'statistics.metrics.enabled': false,
    }),
  recordsFor: ({ changes }) => changes,
  decode({ key, value }) {
    const after = value && JSON.parse(value);
    return { id: (after ?? JSON.parse(key)).id, after };
  },
};
