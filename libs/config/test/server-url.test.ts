import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describedServer, parseConfig } from '../src/index.js';

const parse = (sections, env = {}) => parseConfig(JSON.stringify(sections), 'test', { env, directory: '/etc/m' });
const hive = (server, env?) => parse({ hive: { metastore: 'thrift://m', server } }, env).hive.server;
const impala = (server) => parse({ impala: { server } }).impala.server;

test.each([
  ['h', {}],
  ['h:10000/;', {}],
  ['h/sales;auth=noSasl', { database: 'sales', sasl: false }],
  ['h;user=etl;password=a%3Bb=c;ssl=false', { user: 'etl', password: 'a;b=c', ssl: false }],
  ['h/;principal=hive/_HOST@A.B;saslQop=auth-conf', { principal: 'hive/_HOST@A.B', protection: 'auth-conf' }],
  ['h/;AuthMech=1;KrbRealm=A.B;KrbHostFQDN=h.a.b;KrbAuthType=2', { principal: 'hive/h.a.b@A.B' }],
  [
    'h/;ssl=true;sslTrustStore=/t.jks;trustStorePassword=t;twoWay=true;sslKeyStore=/k.jks;keyStorePassword=k',
    { ssl: true, tls: { trustStore: { path: '/t.jks', password: 't' }, keyStore: { path: '/k.jks', password: 'k' } } },
  ],
  [
    'h/;transportMode=HTTP;httpPath=gateway/default/hive;http.header.X-Team=a b;http.cookie.a=1;retries=3',
    { http: true, httpPath: 'gateway/default/hive', headers: { 'x-team': 'a b', cookie: 'a=1' } },
  ],
  ['h/?hive.server2.transport.mode=http;hive.server2.thrift.http.path=p', { http: true, httpPath: 'p' }],
  [
    'h/;hive.server2.proxy.user=ann?tez.queue.name=etl#Day=1',
    { session: { 'hive.server2.proxy.user': 'ann', 'set:hiveconf:tez.queue.name': 'etl', 'set:hivevar:Day': '1' } },
  ],
])('jdbc:hive2://%s', (url, expected) => {
  expect(hive(`jdbc:hive2://${url}`)).toEqual({ host: 'h', port: 10_000, ...expected });
});

test.each([
  ['impala://h', { sasl: false }],
  ['hive2://h', {}],
  ['impala://h;AuthMech=3;UID=etl;PWD=p;SSL=0;UseNativeQuery=1', { user: 'etl', password: 'p', ssl: false }],
  ['impala://h;AuthMech=1;KrbRealm=A.B', { principal: 'impala/_HOST@A.B' }],
  ['impala://h;AuthMech=2;SSL=1;CAIssuedCertsMismatch=1', { ssl: true, tls: { verify: 'ca' } }],
  ['impala://h;AuthMech=2;SSL=1;AllowSelfSignedCerts=0', { ssl: true }],
])("Impala's jdbc:%s", (url, expected) => {
  expect(impala(`jdbc:${url}`)).toEqual({ host: 'h', port: 21_050, ...expected });
});

test("with discovery the hosts are ZooKeeper's, and the URL wins over what a server publishes", () => {
  const url = hive('jdbc:hive2://a,${B}/d;serviceDiscoveryMode=zooKeeper;ssl=true;principal=x/y@Z', { B: 'b:1' });
  const ensemble = [
    { host: 'a', port: 2181 },
    { host: 'b', port: 1 },
  ];
  expect(url.zooKeeper).toEqual({ ensemble, namespace: 'hiveserver2' });
  const published = {
    'thrift.bind.host': 'hs',
    'transport.mode': 'http',
    'thrift.http.port': '7',
    'use.SSL': 'false',
    authentication: 'KERBEROS',
    'authentication.kerberos.principal': 'hive/_HOST@A',
  };
  const settings = new Map(Object.entries(published).map(([key, value]) => [`hive.server2.${key}`, value]));
  const server = { host: 'hs', port: 7, http: true, sasl: true };
  expect(describedServer(settings, 'other', url)).toEqual({ ...server, database: 'd', ssl: true, principal: 'x/y@Z' });
  expect(describedServer(settings, 'other', {})).toEqual({ ...server, ssl: false, principal: 'hive/_HOST@A' });
});

test.each([
  ['h/;sslTrustStor=/t;initFile=/i', 'not supported: sslTrustStor, initFile'],
  ['h/;auth=delegationToken', 'auth must be one of'],
  ['h/;serviceDiscoveryMode=zooKeeperHA', 'serviceDiscoveryMode must be one of none, zooKeeper'],
  ['h/;ssl=yes', 'ssl must be one of'],
  ['h/;ssl=true;SSL=0', 'SSL is given twice'],
  ['h/;principal=hive', 'principal must be'],
  ['a,b/', 'several hosts need'],
  ['h:port', 'expected host:port'],
  ['h/;http.header.A=secret%0D%0AB: c', 'printable ASCII'],
  ['h/;password=a;secret=b', 'the one after the password'],
  ['h/;password=a;secret', 'not name=value'],
  ['h/;password=a#secret=b', 'write ? and # in a password'],
  ['h/;password=secret%', 'write % in a value'],
  ['etl:secret@h', 'expected jdbc:hive2://'],
])('jdbc:hive2://%s is refused', (url, problem) => {
  expect(() => hive(`jdbc:hive2://${url}`)).toThrow(problem);
  expect(() => hive(`jdbc:hive2://${url}`)).not.toThrow('secret');
});

test('any password from the environment survives in a URL', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), (P) => {
      for (const path of ['', '/d']) {
        const url = hive(`jdbc:hive2://h:1${path};ssl=true;password=\${P};sslTrustStore=/t;trustStorePassword=\${P}`, {
          P,
        });
        expect([url.password, url.tls.trustStore.password]).toEqual([P, P]);
      }
    }),
  );
});

test('any text is taken or refused as a bad config', () => {
  const piece = fc.constantFrom(...'h : 1 / ; ? # = % , [ ] @ ssl principal http.header. password é'.split(' '));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const outcome = (): string => {
        try {
          return typeof hive(`jdbc:hive2://${pieces.join('')}`).port;
        } catch (error) {
          return error.code;
        }
      };
      expect(['number', 'bad-config']).toContain(outcome());
    }),
  );
});

test.each([
  [{ hive: { metastore: 'thrift://m', server: 'jdbc:hive2://h', tls: {} } }, 'hive.tls: nothing uses it'],
  [{ impala: { server: 'jdbc:impala://h', tls: {} } }, 'impala.tls: nothing uses it'],
  [{ hdfs: { urls: 'http://h', tls: {} } }, 'hdfs.tls: it needs https://'],
])('certificates for a connection with no TLS are refused', (sections, problem) => {
  expect(() => parse(sections)).toThrow(problem);
});

test.each([
  ['h', ['impala']],
  ['h;SSL=1', []],
  ['h;SSL=0', []],
  ['localhost', []],
])('a password for jdbc:impala://%s is refused in %j', (url, sections) => {
  const parsing = expect(() => parse({ impala: { server: `jdbc:impala://${url}`, password: 'p' } }));
  if (sections.length > 0) parsing.toThrow(/impala.server: the password would cross the network/);
  else parsing.not.toThrow();
});
