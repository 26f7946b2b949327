/** The ways into HiveServer2 besides those of the secured main job, and Sqoop's tools behind Kerberos. */
import { join } from 'node:path';
import { HiveServer } from '@millrace/hive';
import { REALM, startLdap, startZooKeeper } from '@millrace/stack';
import { createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { STORE_PASSWORD } from '../support/certificate.js';
import { closedPort, TcpProxy } from '../support/proxy.js';
import { eventually } from '../support/scenario.js';
import { HIVE_PRINCIPAL, SecuredCluster } from '../support/secured-cluster.js';

const PASSWORD = 'pl4nted;päss:word';
const cluster = new SecuredCluster();
const ports = {};
let ldap, zooKeeper, encrypting;

/** It registers in ZooKeeper under `namespace`. */
function startServer(namespace, settings, opened?) {
  const own = { 'support.dynamic.service.discovery': true, 'zookeeper.namespace': namespace, ...settings };
  const prefixed = Object.fromEntries(Object.entries(own).map(([name, value]) => [`hive.server2.${name}`, value]));
  const quorum = { 'hive.zookeeper.quorum': `127.0.0.1:${zooKeeper.port}`, 'hive.zookeeper.kerberos.enabled': false };
  return cluster.hadoop.startHiveServer({ ...prefixed, ...quorum }, opened);
}

beforeAll(async () => {
  for (const name of ['ldap', 'ldapHttp', 'secureZooKeeper']) ports[name] = await closedPort();
  [ldap] = await Promise.all([
    startLdap({ etl: PASSWORD }),
    cluster.start({ 'hive-site.xml': { 'hive.server2.use.SSL': false } }),
  ]);
  const stores = ['keyStore', 'trustStore'].flatMap((store) => [
    [`ssl.${store}.location`, join(cluster.conf, `${store.toLowerCase()}.p12`)],
    [`ssl.${store}.password`, STORE_PASSWORD],
  ]);
  zooKeeper = await startZooKeeper({
    serverCnxnFactory: 'org.apache.zookeeper.server.NettyServerCnxnFactory',
    secureClientPortAddress: '127.0.0.1',
    secureClientPort: ports.secureZooKeeper,
    ...Object.fromEntries(stores),
  });
  const withLdap = {
    authentication: 'LDAP',
    'authentication.ldap.url': ldap.url,
    'authentication.ldap.baseDN': ldap.base,
    'transport.mode': 'all',
    'thrift.port': ports.ldap,
    'thrift.http.port': ports.ldapHttp,
    'thrift.sasl.qop': 'auth-int',
    'use.SSL': true,
  };
  [encrypting] = await Promise.all([
    startServer('hiveserver2', { 'thrift.sasl.qop': 'auth-conf' }),
    startServer('ldap', withLdap, [ports.ldap, ports.ldapHttp]),
    cluster.grantDatabase('shop'),
  ]);
});

afterAll(() => Promise.all([ldap?.remove(), zooKeeper?.remove(), cluster.remove()]));

async function ask(connecting, sql = 'SELECT logged_in_user()') {
  const session = await connecting;
  return (await session.rows(sql).finally(() => session.close()))[0]?.[0];
}
const hive = (url, keys = {}) =>
  HiveServer.connect(cluster.config({ hive: { server: `jdbc:hive2://${url}`, ...keys } }).hive);
const impala = (url, keys = {}) =>
  HiveServer.connectImpala(cluster.config({ impala: { server: `jdbc:impala://${url}`, ...keys } }).impala);
const LOGIN = { user: 'etl', password: PASSWORD };

describe.each([
  ['binary', () => `localhost:${ports.ldap}/;ssl=true`],
  ['HTTP', () => `localhost:${ports.ldapHttp}/;ssl=true;transportMode=http;httpPath=cliservice`],
])('LDAP on the %s port', (_, url) => {
  test("takes the password from the config or the URL, and the URL's trust store", async () => {
    expect(await ask(hive(url(), LOGIN))).toBe('etl');
    const trust = `sslTrustStore=${cluster.conf}/truststore.p12;trustStorePassword=${STORE_PASSWORD}`;
    const login = `user=etl;password=${encodeURIComponent(PASSWORD)}`;
    expect(await ask(hive(`${url()};${trust};${login}`, { tls: undefined }))).toBe('etl');
  });

  test("takes it in the words of Impala's driver", async () => {
    expect(await ask(impala(`${url()};AuthMech=3`, { ...LOGIN, tls: cluster.tls }))).toBe('etl');
  });

  test.each([`${PASSWORD}!`, undefined])('refuses a wrong password, or none', async (password) => {
    const error = await hive(url(), { user: 'etl', password }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'access-denied', message: expect.stringContaining('the login of etl') });
    expect(error.message + error.remedy).not.toContain('pl4nted');
  });
});

describe("Kerberos's protection", () => {
  const long = `SELECT concat('${'x'.repeat(100_000)}', repeat('visible', 100000))`;

  test('auth-int carries long messages', async () => {
    const url = `localhost:${ports.ldap}/;ssl=true;saslQop=auth-int;principal=${HIVE_PRINCIPAL}`;
    expect(await ask(hive(url), long)).toHaveLength(800_000);
  });

  test('auth-conf hides them, and a changed byte breaks the connection', async () => {
    const proxy = await TcpProxy.start(cluster.ports.hiveServer);
    onTestFinished(() => proxy.close());
    const seen = [];
    proxy.rewriteReply = (bytes) => seen[seen.push(bytes) - 1];
    const url = `localhost:${proxy.port};AuthMech=1;KrbServiceName=hive;KrbRealm=${REALM}`;
    expect(await ask(impala(url), long)).toHaveLength(800_000);
    expect(Buffer.concat(seen).length).toBeGreaterThan(800_000);
    expect(Buffer.concat(seen).includes('visible')).toBe(false);

    const session = await impala(url);
    proxy.rewriteReply = (bytes) => bytes.map((byte, at) => (at === bytes.length - 1 ? ~byte : byte));
    await expect(ask(session)).rejects.toThrow('its reply cannot be read');
  });
});

describe("Sqoop's tools, with kinit and Hadoop's files", () => {
  const kerberos = () => hive(`localhost:${cluster.ports.hiveServer}/;principal=${HIVE_PRINCIPAL}`);

  test('import in threads, load into Hive, and export', async () => {
    const mysql = await createConnection({ uri: cluster.mysql.url, multipleStatements: true });
    onTestFinished(() => mysql.destroy());
    await mysql.query(`CREATE DATABASE shop; USE shop; SET cte_max_recursion_depth = 600000;
      CREATE TABLE big (id INT PRIMARY KEY) WITH RECURSIVE n AS (SELECT 1 AS id UNION ALL SELECT id + 1 FROM n WHERE id < 600000) TABLE n;
      ANALYZE TABLE big; CREATE TABLE back LIKE big`);
    const login = `--connect jdbc:mysql://127.0.0.1:${cluster.mysql.port}/shop --username root`;
    await cluster.tool(`import ${login} --table big -m 2`);
    await cluster.tool(`export ${login} --table back --export-dir big`);
    expect((await mysql.query('SELECT count(*) AS n FROM back'))[0]).toEqual([{ n: 600_000 }]);
    await cluster.tool(
      `import ${login} --table big --where id=7 -m 1 --hive-import --hive-database shop --target-dir one`,
    );
    expect(await ask(kerberos(), 'SELECT id FROM shop.big')).toBe('7');
  });

  test('culvert writes a table, which Hive counts, and compacts as its owner', async () => {
    const culvert = 'culvert -db shop -table load --create-table -e 10 -n 5 -t 3000';
    // Hive does not compact a single delta.
    await cluster.tool(culvert);
    expect((await cluster.tool(`${culvert} --verify`)).stderr).toContain('Verified');
    const session = await kerberos();
    onTestFinished(() => session.close());
    const rows = async () => (await session.rows('SELECT user_id FROM shop.`load`')).map(String).sort();
    const before = await rows();
    const [[partition]] = await session.rows('SHOW PARTITIONS shop.`load`');
    await session.rows(`ALTER TABLE shop.\`load\` PARTITION (${partition.replace('/', ',')}) COMPACT 'major'`);
    const compactions = async () => (await session.rows('SHOW COMPACTIONS')).join();
    await eventually(
      async () => expect(await compactions()).toMatch(/ready for cleaning|succeeded|failed|refused/),
      200_000,
    );
    expect(await compactions()).not.toMatch(/failed|refused/);
    expect(await rows()).toEqual(before);
  });
});

describe('ZooKeeper', () => {
  const discovery = (options = '') => `127.0.0.1:${zooKeeper.port}/default;serviceDiscoveryMode=zooKeeper;${options}`;

  test('gives the address and the principal, with one member down', async () => {
    const url = `127.0.0.1:${await closedPort()},${discovery()}`;
    await eventually(async () => expect(await ask(hive(url))).toBe('etl'));
    for (let draw = 0; draw < 5; draw++) expect(await ask(hive(url))).toBe('etl');
  });

  test.each(['binary', 'http'])('gives the %s port, and asks for TLS', async (mode) => {
    expect(await ask(hive(discovery(`zooKeeperNamespace=ldap;transportMode=${mode}`), LOGIN))).toBe('etl');
  });

  test('speaks mutual TLS', async () => {
    const url = `localhost:${ports.secureZooKeeper}/;serviceDiscoveryMode=zooKeeper;zooKeeperSSLEnable=true`;
    expect(await ask(hive(url))).toBe('etl');
    await expect(hive(url, { tls: { ...cluster.tls, ca: undefined } })).rejects.toThrow(/ZooKeeper at .* not trusted/);
    await expect(hive(url, { tls: { ca: cluster.ca.cert } })).rejects.toThrow('refused the TLS handshake');
  });

  test('an empty namespace is named', async () => {
    await expect(hive(discovery('zooKeeperNamespace=none'))).rejects.toThrow('lists no HiveServer2 under /none');
  });

  test('a server that died is passed over for one on HTTP', async () => {
    const http = { 'transport.mode': 'http', 'thrift.http.path': 'other' };
    await startServer('hiveserver2', http, [cluster.ports.hiveHttp]);
    await encrypting.kill();
    await eventually(() => ask(hive(discovery())));
    for (let draw = 0; draw < 5; draw++) expect(await ask(hive(discovery()))).toBe('etl');
  });
});
