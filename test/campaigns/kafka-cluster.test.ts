/** What takes a cluster of its own: three brokers, and each service under its least rights. */
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema } from '@millrace/config';
import { KafkaCluster, kafkaNeeds } from '@millrace/kafka';
import { startKafka } from '@millrace/stack';
import { ConfigResourceTypes, Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { Authority } from '../support/certificate.js';
import { fileSink } from '../support/file-sinks.js';
import { MillraceProcess } from '../support/millrace-process.js';
import { closedPort } from '../support/proxy.js';
import { eventually, quiet, Scenario } from '../support/scenario.js';
import { allow, constantOf, TokenSigner } from '../support/secured-kafka.js';

const CONSOLE_PAGES = ['api/overview', 'api/changes', 'api/letters'];
const TOKEN_SECONDS = 30;
const ALLOWED = /Principal = User:(\S+) is Allowed operation = (\w+) .* on resource = (\w+):LITERAL:(\S+)/g;

/** The data topics count as one. */
const useOf = (user, operation, resource, name) =>
  `${user} ${operation} ${constantOf(resource)} ${/^(?!millrace).*(\.[tu]|_log)$/.test(name) ? 'data' : name}`;

async function privateKafka(options) {
  const kafka = await startKafka(options);
  const admin = new Kafka({ brokers: kafka.addresses(), logLevel: logLevel.NOTHING }).admin();
  onTestFinished(() => admin.disconnect().then(() => kafka.remove()));
  const connect = () => {
    const cluster = new KafkaCluster(configSchema.parse({ kafka: { brokers: kafka.addresses() } }).kafka, quiet);
    onTestFinished(() => cluster.close());
    return cluster;
  };
  return { kafka, admin, connect };
}

test('topics get three copies, even the first, and even while a broker is down', async () => {
  const { kafka, admin, connect } = await privateKafka({ brokers: 3 });
  await kafka.nodes[2].stop();
  const cluster = connect();
  await eventually(async () => expect((await cluster.brokers.metadata([])).brokers).toHaveLength(2));
  for (const kind of ['data', 'dead-letters', 'control', 'compacted']) {
    await eventually(() => cluster.ensure(kind, kind));
    await cluster.send(kind, [{ key: Buffer.from('k'), value: Buffer.from('v') }]);
    await eventually(async () => {
      const { topics } = await admin.fetchTopicMetadata({ topics: [kind] });
      expect(topics[0].partitions[0].replicas).toHaveLength(3);
    });
    const resources = [{ type: ConfigResourceTypes.TOPIC, name: kind, configNames: ['min.insync.replicas'] }];
    expect((await admin.describeConfigs({ resources })).resources[0].configEntries).toMatchObject([
      { configValue: '2' },
    ]);
  }

  const configEntries = [{ name: 'unclean.leader.election.enable', value: 'true' }];
  await admin.createTopics({
    topics: [{ topic: 'by-hand', replicationFactor: 3, configEntries }],
    waitForLeaders: false,
  });
  expect(await eventually(() => cluster.inspect('by-hand', 'data'))).toMatchObject({
    remedy: 'Give it min.insync.replicas=2, unclean.leader.election.enable=false.',
  });
});

test('each service works with its own ACLs and uses them all, while its tokens expire', async () => {
  const [ca, signer, s] = [new Authority(), new TokenSigner(), await Scenario.open()];
  const logging = join(s.directory, 'log4j2.properties');
  const usual = readFileSync(join(import.meta.dirname, '../../deploy/stack/log4j2.properties'), 'utf8');
  writeFileSync(logging, `${usual}\nlogger.acl.name = kafka.authorizer.logger\nlogger.acl.level = debug\n`);
  process.env.LOG4J_CONFIGURATION_FILE = logging;
  const { kafka, admin, connect } = await privateKafka({
    listeners: { secure: 'SASL_SSL' },
    tls: ca.server(),
    oauth: signer.oauth,
    authorizer: true,
    settings: { 'connections.max.reauth.ms': 3_600_000 },
  }).finally(() => delete process.env.LOG4J_CONFIGURATION_FILE);

  const [log, orders, port] = [`${s.name}_log`, s.topicOf('t'), await closedPort()];
  const sections = {
    kafka: {
      brokers: kafka.addresses('secure'),
      tls: { ca: ca.cert },
      sasl: { mechanism: 'oauthbearer', tokenFile: join(s.directory, '${SERVICE}') },
    },
    sources: {
      [s.name]: { type: 'mysql', url: s.mysqlUrl, tables: [`${s.name}.*`], verify: { every: '5s', tables: ['*.*'] } },
      [log]: { type: 'log', paths: join(s.directory, '*.log'), format: 'json', columns: { n: 'int' } },
    },
    sink: { drift: 'pause' },
    sinks: { lake: fileSink({ topics: [orders, log], table: 'lake_%{table}', drift: 'pause' }) },
    console: { port },
  };
  s.configure(sections);
  const needs = kafkaNeeds(configSchema.parse(JSON.parse(readFileSync(s.configFile, 'utf8'))), [
    orders,
    s.topicOf('u'),
    log,
  ]);
  const services = [...new Set(needs.map(({ service }) => service))];
  for (const service of services)
    await allow(
      admin,
      service,
      needs.filter((need) => need.service === service),
    );
  const everything = ['Read', 'Write', 'DescribeConfigs', 'Create'];
  await allow(admin, 'operator', [
    ...['millrace.*', `${s.name}*`].map((name) => ({ resource: 'topic', name, operations: everything })),
    { resource: 'group', name: 'millrace.*', operations: ['Read'] },
    { resource: 'transactional id', name: 'millrace.*', operations: ['Write'] },
  ]);
  const operate = (...args) => new MillraceProcess([...args, '-c', s.configFile], { SERVICE: 'operator' }).ended;
  const renew = () => {
    for (const service of [...services, 'operator']) {
      writeFileSync(join(s.directory, 'next'), signer.token(service, TOKEN_SECONDS));
      renameSync(join(s.directory, 'next'), join(s.directory, service));
    }
  };
  renew();
  const renewal = setInterval(renew, 1000);
  onTestFinished(() => clearInterval(renewal));

  // The zero date and the last line are for the sources' dead letters.
  await s.sql(`SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, at DATETIME(1)); INSERT INTO t VALUES (1, 0)`);
  await s.sql('CREATE TABLE u LIKE t; INSERT INTO u VALUES (1, NULL)');
  writeFileSync(join(s.directory, 'a.log'), '{"n":1}\n{"n":2}\nnot JSON\n');
  const running = new Map();
  const start = (pattern) => {
    for (const SERVICE of services.filter((service) => pattern.test(service))) {
      running.set(SERVICE, new MillraceProcess(['run', SERVICE, '-c', s.configFile], { SERVICE }));
      s.processes.push(running.get(SERVICE));
    }
  };
  const stop = (pattern) =>
    Promise.all(
      [...running]
        .filter(([service]) => pattern.test(service))
        .map(([service, each]) => running.delete(service) && each.stop()),
    );
  const open = connect();
  // The sinks start without the first records, so that they ask for a copy.
  start(/source/);
  const stable = async (topic) => (await open.bounds(await open.describe(topic)))[0].stable;
  await eventually(async () => expect(await stable(orders)).toBeGreaterThan(2));
  await admin.fetchTopicOffsets(orders);
  await admin.deleteTopicRecords({ topic: orders, partitions: [{ partition: 0, offset: '1' }] });
  start(/^(?!.*source)/);
  const settled = (check) =>
    eventually(async () => {
      for (const each of running.values()) expect(each.running, each.stderr).toBe(true);
      for (const page of CONSOLE_PAGES) await (await fetch(`http://127.0.0.1:${port}/${page}`)).text();
      return check();
    }, 120_000);
  await settled(async () => expect(await s.tables()).toEqual(expect.arrayContaining(['t', 'u', 'lake_t'])));
  await s.sql('ALTER TABLE t MODIFY id VARCHAR(9); ALTER TABLE u ADD n INT; UPDATE u SET n = 1');
  // Only a repair brings this row.
  await s.sql(`SET sql_log_bin = 0; INSERT INTO u VALUES (2, NULL, 2); SET sql_log_bin = 1`);
  await open.send(orders, [{ key: null, value: Buffer.from('not Avro') }]);

  const unused = () => {
    const decisions = readFileSync(kafka.nodes[0].log, 'utf8').matchAll(ALLOWED);
    const used = new Set([...decisions].map((parts) => useOf(...parts.slice(1))));
    // Only the service that comes first creates, and a source reads its data only after a kill before its first commit.
    const rights = needs.flatMap(({ service, resource, name, operations, kind }) =>
      operations
        .filter((each) => each !== 'Create' && !(each === 'Read' && kind === 'data'))
        .map((each) => useOf(service, constantOf(each), resource, name)),
    );
    return [...new Set(rights)].filter((right) => !used.has(right));
  };
  const unusedBut = (pattern) => unused().filter((right) => !pattern.test(right));
  await settled(async () => {
    await operate('approve');
    expect(unusedBut(/READ TOPIC millrace.checkpoints|^(verifier|console) .* data/)).toEqual([]);
  });
  // The verifier and the console read only what a sink has not.
  await stop(/ingester|sink/);
  await s.sql('UPDATE u SET n = 3 WHERE id = 1');
  await open.send(orders, [{ key: null, value: Buffer.from('not Avro') }]);
  await settled(() => expect(unusedBut(/READ TOPIC millrace.checkpoints/)).toEqual([]));
  // A checkpoint is read at the next start.
  await stop(/source|verifier/);
  start(/source|ingester|sink/);
  await settled(() => expect(unused()).toEqual([]));
  await settled(async () => expect([await s.count('u'), await s.count(`lake_${log}`)]).toEqual([2, 2]));
  for (const command of ['check', 'status']) expect(await operate(command)).toMatchObject({ code: 0 });
  await stop(/./);
  expect(s.processes.map(({ stderr }) => stderr).join('')).not.toMatch(/AUTHORIZATION|ACLs|eyJ/);
});
