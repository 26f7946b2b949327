import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { connectionOf, HadoopSite, parseConfig, storageSettings } from '../src/index.js';

const env = { HADOOP_CONF_DIR: mkdtempSync(join(tmpdir(), 'millrace-')) };
afterAll(() => rmSync(env.HADOOP_CONF_DIR, { recursive: true }));
const files = {
  'core-site.xml': { 'hadoop.security.authentication': 'kerberos', 'fs.defaultFS': 'hdfs://n:8020' },
  'hdfs-site.xml': { 'dfs.http.policy': 'HTTPS_ONLY', 'dfs.web.authentication.kerberos.principal': 'WEB/_HOST@A' },
  'ssl-client.xml': { 'ssl.client.truststore.location': '/t.jks', 'ssl.client.keystore.location': '/k.jks' },
  'hive-site.xml': {
    'hive.metastore.uris': 'thrift://M1:9083, thrift://m2:9083',
    'hive.metastore.sasl.enabled': 'TRUE',
    'hive.metastore.kerberos.principal': 'hive/_HOST@A',
    'hive.metastore.use.SSL': 'true',
    'hive.server2.authentication': 'LDAP,KERBEROS',
    'hive.server2.authentication.kerberos.principal': 'hs/_HOST@A',
    'hive.server2.thrift.bind.host': '0.0.0.0',
  },
};
for (const [file, site] of Object.entries(files)) {
  const properties = Object.entries(site).map(
    ([key, value]) => `<property><name>${key}</name><value>${value}</value></property>`,
  );
  writeFileSync(join(env.HADOOP_CONF_DIR, file), `<configuration>${properties.join('')}</configuration>`);
}
const parse = (sections) => parseConfig(JSON.stringify(sections), 'test', { env, directory: '/etc/m' });
const trustStore = { path: '/t.jks' };

test("Hadoop's files and the kerberos section reach the sections", () => {
  const { hive, hdfs, impala } = parse({
    kerberos: { principal: 'etl@A', keytab: 'etl.keytab' },
    hive: { metastore: 'thrift://m1' },
    hdfs: { urls: 'https://n' },
    impala: { server: 'jdbc:impala://i' },
  });
  const kerberos = { principal: 'etl@A', keytab: '/etc/m/etl.keytab' };
  expect(hive).toMatchObject({ metastorePrincipal: 'hive/_HOST@A', metastoreTls: true, tls: { trustStore }, kerberos });
  expect(hdfs).toEqual({ urls: ['https://n'], user: 'hive', principal: 'WEB/_HOST@A', tls: { trustStore }, kerberos });
  expect(impala.kerberos).toEqual(kerberos);
});

test("the config wins, and another cluster's hive-site.xml does not count", () => {
  const own = { metastorePrincipal: 'own/_HOST', metastoreTls: false };
  expect(parse({ hive: { metastore: 'thrift://m2', ...own } }).hive).toMatchObject(own);
  const other = parse({ hive: { metastore: 'thrift://other' } }).hive;
  expect(Object.keys(other)).toEqual(['metastore', 'user', 'stateDatabase']);
});

test('with no config, they name the servers too, and -D options win', () => {
  const options = new Map([['hadoop.ssl.require.client.cert', 'true']]);
  expect(storageSettings(undefined, options, env).hdfs('hdfs://n')).toMatchObject({
    urls: ['https://n:9871'],
    tls: { trustStore, keyStore: { path: '/k.jks' } },
  });
  const site = new HadoopSite(env, undefined);
  const { hive } = parse({ hive: { metastore: 'thrift://m2' } });
  expect(site.usesKerberos).toBe(true);
  expect(site.serverOf(hive)).toMatchObject({ host: 'm2', port: 10_000, principal: 'hs/_HOST@A' });
  expect(site.serverOf({ ...hive, password: 'p' })).not.toHaveProperty('principal');
});

test('they stand in for the sections of a service', () => {
  vi.stubEnv('HADOOP_CONF_DIR', env.HADOOP_CONF_DIR);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(connectionOf(parse({}), 'hdfs')).toMatchObject({ urls: ['https://n:9871'], tls: { trustStore } });
  expect(connectionOf(parse({}), 'hive')).toMatchObject({
    metastore: [{ host: 'M1' }, { host: 'm2' }],
    metastoreTls: true,
  });
});
