/** The main job with a login and TLS on every connection, by an account with the rights of docs/privileges.md. */
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { HiveServer, Metastore } from '@millrace/hive';
import { REALM, STACK_CONFIG, startKafka } from '@millrace/stack';
import { WebHdfs } from '@millrace/storage';
import { Kafka, logLevel } from 'kafkajs';
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { Authority } from '../support/certificate.js';
import { fileSink } from '../support/file-sinks.js';
import { closedPort } from '../support/proxy.js';
import { eventually, quiet, Scenario } from '../support/scenario.js';
import { HIVE_PRINCIPAL, SecuredCluster } from '../support/secured-cluster.js';

const SECRET = 'pl4nted-s3cret';
const TICKET_SECONDS = 6;
const basic = (password) => btoa(`etl:${password}`);

const cluster = new SecuredCluster();
const strangers = new Authority();
const s = new Scenario();
let kafka, pipeline;

/** The registry behind TLS and a password, as a gateway puts it. */
const registry = createServer(cluster.identity, (incoming, response) => {
  if (incoming.headers.authorization !== `Basic ${basic(SECRET)}`) return void response.writeHead(401).end();
  const options = { method: incoming.method, headers: { ...incoming.headers, authorization: '' } };
  const relayed = request(new URL(incoming.url, STACK_CONFIG.registry.url), options, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
  );
  incoming.pipe(relayed.on('error', () => response.destroy()));
});

async function startHadoop() {
  await cluster.start({
    'core-site.xml': { 'hadoop.http.authentication.token.validity': 2 },
    'hdfs-site.xml': { 'dfs.client.https.need-auth': true },
  });
  await Promise.all([
    cluster.hadoop.startHiveServer({ 'hive.server2.transport.mode': 'all' }, [
      cluster.ports.hiveServer,
      cluster.ports.hiveHttp,
    ]),
    ...[s.name, 'millrace_state'].map((name) => cluster.grantDatabase(name)),
  ]);
}

beforeAll(async () => {
  const secured = { listeners: { secure: 'SASL_SSL' }, tls: cluster.identity, users: { etl: SECRET } };
  [kafka] = await Promise.all([startKafka(secured), startHadoop(), once(registry.listen(0, '127.0.0.1'), 'listening')]);
  pipeline = await cluster.briefLogin('pipeline', TICKET_SECONDS);
  s.mysqlUrl = cluster.mysql.url;
  await s.connectMysql();
  await s.sql(`CREATE USER capture IDENTIFIED BY '${SECRET}' REQUIRE X509;
    GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO capture; GRANT SELECT ON ${s.name}.* TO capture;
    CREATE TABLE orders (id INT PRIMARY KEY AUTO_INCREMENT, total DECIMAL(20,4), note TEXT);
    INSERT INTO orders VALUES (1, 1234567890123456.0001, 'é🙂'), (2, NULL, ''), (3, -1, 'gone')`);
  s.hive = await HiveServer.connect(cluster.config().hive);
}, 600_000);

afterAll(async () => {
  await Promise.all([s.hive?.close(), ...s.processes.map((started) => started.stop('SIGKILL'))]);
  s.mysql?.destroy();
  registry.close().closeAllConnections();
  await Promise.all([kafka?.remove(), cluster.remove()]);
  rmSync(s.directory, { recursive: true });
});

function configure({ password = SECRET, tls = cluster.tls, kerberos = pipeline.kerberos, ...more } = {}) {
  const { hive, hdfs } = cluster.sections;
  const { pathname } = new URL(STACK_CONFIG.registry.url);
  s.configure({
    logLevel: 'debug',
    kerberos,
    hdfs: { ...hdfs, tls },
    hive: { ...hive, tls, server: `${hive.server};password=${password}` },
    kafka: { brokers: kafka.addresses('secure'), tls, sasl: { mechanism: 'scram-sha-512', user: 'etl', password } },
    registry: { url: `https://localhost:${registry.address().port}${pathname}`, tls, user: 'etl', password },
    source: { url: `mysql://capture:${password}@127.0.0.1:${cluster.mysql.port}`, tls },
    sinks: { lake: fileSink({ mode: 'append', table: '%{table}_lake' }) },
    ...more,
  });
}

/** The secrets of the config, as they are and as they travel, and HDFS's tokens. */
function expectNoSecret(text) {
  const key = cluster.tls.key.split('\n')[3];
  const forms = [SECRET, basic(SECRET), basic(`${SECRET}-not`), key, 'delegation=', 'hadoop.auth', 'Negotiate Y'];
  expect(forms.filter((form) => text.includes(form))).toEqual([]);
}

/** Every key, value and header in the cluster, by another client. */
async function everyRecord() {
  const client = new Kafka({ brokers: kafka.addresses(), logLevel: logLevel.NOTHING });
  const [admin, consumer] = [client.admin(), client.consumer({ groupId: 'scan', readUncommitted: true })];
  onTestFinished(() => Promise.all([admin.disconnect(), consumer.disconnect()]));
  const topics = (await admin.listTopics()).filter((topic) => !topic.startsWith('__'));
  const unread = new Map();
  for (const topic of topics) {
    for (const { partition, high, low } of await admin.fetchTopicOffsets(topic)) {
      if (high !== low) unread.set(`${topic} ${partition}`, Number(high) - 1);
    }
  }
  const texts = [];
  consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload: { topic, partition, lastOffset } }) => {
    if (Number(lastOffset) >= unread.get(`${topic} ${partition}`)) unread.delete(`${topic} ${partition}`);
  });
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ message }) => void texts.push(message.key, message.value, Object.values(message.headers)),
  });
  await eventually(() => expect([...unread.keys()]).toEqual([]));
  return texts.join();
}

test('MySQL reaches Hive, for longer than a ticket lasts, and no secret gets out', async () => {
  const ports = { probes: await closedPort(), console: await closedPort() };
  configure({ probes: { port: ports.probes }, console: { port: ports.console, contents: true } });
  const run = s.start('run');
  onTestFailed(() => console.error(run.stderr.slice(-6000)));
  const operations = async () => (await s.query('SELECT `_op` FROM $.orders_lake')).flat();
  await eventually(async () => expect(await operations()).toHaveLength(3));
  // Each renewal comes at half a ticket's life, so the present ticket has ended by the third.
  const renewed = pipeline.tickets() + 3;
  await eventually(async () => {
    await s.sql(`INSERT INTO orders (note) VALUES ('more')`);
    expect(run.running && pipeline.tickets()).toBeGreaterThanOrEqual(renewed);
  }, 200_000);
  await s.sql(`ALTER TABLE orders ADD paid DATE; UPDATE orders SET paid = '2024-02-29' WHERE id = 1;
    DELETE FROM orders WHERE id = 3`);
  await eventually(() => s.expectMirror('orders'));
  await eventually(async () => expect(await operations()).toContain('d'));

  const page = async (port, path) => {
    const response = await fetch(`http://127.0.0.1:${port}/${path}`);
    expect(response.status, path).toBe(200);
    return response.text();
  };
  const table = `api/table?sink=${s.name}&topic=${s.topicOf('orders')}`;
  const paths = ['', 'api/overview', 'api/changes', 'api/letters', table];
  const pages = await Promise.all(paths.map((path) => page(ports.console, path)));
  const metrics = await page(ports.probes, 'metrics');
  const commands = await Promise.all([s.millrace('verify'), s.millrace('check'), s.millrace('status', '--json')]);
  commands.push(await run.stop());
  for (const { code, stdout, stderr } of commands) expect(code, stdout + stderr).toBe(0);
  for (const text of [pages.join(), metrics, JSON.stringify(commands), await everyRecord()]) {
    expect(text).toContain(s.topicOf('orders'));
    expectNoSecret(text);
  }
  const described = (await s.query('DESCRIBE FORMATTED $.orders')).join();
  expect(described).toMatch(/Owner: *,etl\b/);
  expectNoSecret(described);
}, 400_000);

/** `check` goes to every server, and each must be refused in these words. */
async function expectRefused(problems) {
  const { code, stdout, stderr } = await s.millrace('check');
  expect(code).toBe(1);
  const subjects = ['kafka', 'registry', `source ${s.name}`, 'hdfs', 'metastore', 'hiveserver2'];
  subjects.forEach((subject, i) => expect(stdout).toMatch(new RegExp(`^problem +${subject}: .*${problems[i]}`, 'm')));
  expectNoSecret(stdout + stderr);
}

test('wrong passwords and an old keytab are refused', async () => {
  const principal = `etl/old@${REALM}`;
  const keytab = await cluster.kdc.addPrincipals(principal);
  await cluster.kdc.admin('cpw', '-randkey', principal);
  configure({ password: `${SECRET}-not`, kerberos: { principal, keytab } });
  const noTicket = `Kerberos gave ${principal} no ticket .*Preauthentication failed.\\n.*holds its current keys`;
  await expectRefused(['refused', '(refused|401)', 'denied', noTicket, noTicket, noTicket]);
});

test("another authority's certificates are refused", async () => {
  configure({ tls: { ...cluster.tls, ca: strangers.cert } });
  await expectRefused(Array.from({ length: 6 }, () => 'certificate'));
});

const hdfs = (changes) => {
  const files = new WebHdfs(cluster.config(changes).hdfs);
  return files.write('/warehouse/managed/a', []).finally(() => files.close());
};
const metastore = (changes) => {
  const client = new Metastore(cluster.config({ hive: changes }).hive, quiet);
  return client.ensureDatabase('not_granted').finally(() => client.close());
};
async function whoAmI(port, options) {
  const server = `jdbc:hive2://localhost:${cluster.ports[port]}/;${options}`;
  const session = await HiveServer.connect(cluster.config({ hive: { server } }).hive);
  return (await session.rows('SELECT logged_in_user()').finally(() => session.close()))[0][0];
}
const KERBEROS = `principal=${HIVE_PRINCIPAL}`;
const HTTP = 'ssl=true;transportMode=http';

test('HiveServer2 takes Kerberos over HTTP', async () => {
  expect(await whoAmI('hiveHttp', `${HTTP};httpPath=cliservice;${KERBEROS}`)).toBe('etl');
});

test.each([
  ['HDFS, with no tickets', () => hdfs({ kerberos: undefined }), /cache is empty.*Run kinit/],
  ['HDFS, with no keytab', () => hdfs({ kerberos: { keytab: 'absent' } }), /ENOENT.*kerberos\.keytab/],
  ["HDFS, with another's keytab", () => hdfs({ kerberos: { keytab: cluster.hadoop.keytab } }), /holds no key/],
  ['HDFS, as an unknown server', () => hdfs({ hdfs: { principal: `no/_HOST@${REALM}` } }), /no\/localhost.*not found/],
  ['HDFS, with no client certificate', () => hdfs({ hdfs: { tls: { ca: cluster.ca.cert } } }), /hdfs\.tls\.cert/],
  ['HDFS, outside our folders', () => hdfs(), /Permission denied: user=etl.*privileges\.md/],
  ['the metastore, for a new database', () => metastore({}), /Permission denied: user=etl.*privileges\.md/],
  ['the metastore, with no TLS', () => metastore({ metastoreTls: false }), /speaks TLS.*hive\.metastoreTls/],
  ['the metastore, with no Kerberos', () => metastore({ metastorePrincipal: undefined }), /hive\.metastorePrincipal/],
  ['the metastore, as another server', () => metastore({ metastorePrincipal: 'hdfs/_HOST' }), /refused the Kerberos/],
  ['HiveServer2, with no TLS', () => whoAmI('hiveServer', KERBEROS), /speaks TLS.*ssl=true/],
  ['HiveServer2, with no Kerberos', () => whoAmI('hiveServer', 'ssl=true'), /refused the login.*;principal=/],
  ['HiveServer2, for encryption', () => whoAmI('hiveServer', `ssl=true;saslQop=auth-conf;${KERBEROS}`), /offers auth,/],
  ['the HTTP port, as binary', () => whoAmI('hiveHttp', `ssl=true;${KERBEROS}`), /transportMode=http/],
  ['the HTTP port, with no Kerberos', () => whoAmI('hiveHttp', HTTP), /HTTP 401.*;principal=/],
  ['the HTTP port, at another path', () => whoAmI('hiveHttp', `${HTTP};httpPath=a;${KERBEROS}`), /httpPath/],
])('%s: the error gives the cause and the remedy', async (_, call, text) => {
  const error = await call().catch((thrown) => thrown);
  expect(`${error?.message} ${error?.remedy}`).toMatch(text);
});

test("Sqoop's import and extract-ddl need only kinit and Hadoop's files", async () => {
  const login = `--connect jdbc:mysql://127.0.0.1:${cluster.mysql.port}/${s.name} --username root`;
  const extract = `extract-ddl --hive.ddl.extractor.input.database=${s.name} --hive.ddl.extractor.output.path=ddl`;
  const [{ stdout }] = await Promise.all([
    cluster.tool(extract),
    cluster.tool(`import ${login} --table orders --columns id,total --where id=1 -m 1`),
  ]);
  const files = new WebHdfs(cluster.config().hdfs);
  onTestFinished(() => files.close());
  expect(String(await files.read('/user/etl/orders/part-m-00000'))).toBe('1,1234567890123456.0001\n');
  expect(String(await files.read(stdout.trim()))).toContain('`orders`');
});
