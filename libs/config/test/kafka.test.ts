import { expect, test } from 'vitest';
import { parseConfig } from '../src/index.js';

const SECRET = 'planted-secret';
const parse = (config) => parseConfig(JSON.stringify(config), 'test.yaml', { env: {}, directory: '.' });
const registry = (url, rest) => ({ registry: { url, ...rest } });
const sasl = (login) => ({ kafka: { brokers: 'a:1', sasl: login } });
const oauth = (rest) => sasl({ mechanism: 'oauthbearer', ...rest });
const client = { clientId: 'etl', clientSecret: SECRET };

test.each([
  registry('http://registry.test'),
  registry('https://registry.test', { user: 'etl', password: SECRET }),
  registry('http://[::1]:8081', { token: SECRET }),
  registry('http://registry.test', { token: SECRET, tls: 'off' }),
  oauth({ tokenFile: '/token', extensions: { logicalCluster: 'lkc-1' } }),
  oauth({ tokenUrl: 'https://login.test/token', ...client, scope: 'a b' }),
])('takes %j', (config) => {
  expect(parse(config)).toMatchObject(config.registry ? config : { kafka: { sasl: config.kafka.sasl } });
});

test.each([
  [registry('http://registry.test', { user: 'etl', password: SECRET }), 'registry.url: .*plain text'],
  [registry('http://registry.test', { token: SECRET }), 'registry.url: .*plain text'],
  [registry('http://localhost', { tls: {} }), 'registry.url: expected https'],
  [registry(`https://etl:${SECRET}@registry.test`), 'registry.url: .*no login in it'],
  [registry('https://registry.test', { password: SECRET }), 'registry: expected user and password'],
  [registry('https://registry.test', { user: 'etl', password: SECRET, token: SECRET }), 'registry: expected user'],
  [registry('https://registry.test', { token: `${SECRET}\r\nx: y` }), 'registry.token: '],
  [{ kafka: { brokers: `etl:${SECRET}@a:1` } }, 'kafka.brokers.0: expected host:port'],
  [sasl({ mechanism: SECRET }), 'kafka.sasl.mechanism: .*scram-sha-512'],
  [sasl({ mechanism: 'plain', user: 'etl' }), 'kafka.sasl.password: this key is required'],
  [sasl({ mechanism: 'plain', user: 'a\0b', password: SECRET }), 'kafka.sasl.user: .*NUL'],
  [oauth({}), 'kafka.sasl: expected either'],
  [oauth({ tokenFile: '/token', tokenUrl: 'https://login.test', ...client }), 'kafka.sasl: expected either'],
  [oauth({ tokenUrl: 'http://login.test', ...client }), 'kafka.sasl.tokenUrl: .*plain text'],
  [oauth({ tokenUrl: SECRET, ...client }), 'kafka.sasl.tokenUrl: expected an http'],
  [oauth({ tokenFile: '/token', extensions: { auth: SECRET } }), 'kafka.sasl.extensions.auth: '],
])('refuses %j, and repeats no secret', (config, problem) => {
  expect(() => parse(config)).toThrow(new RegExp(problem));
  expect(() => parse(config)).not.toThrow(SECRET);
});
