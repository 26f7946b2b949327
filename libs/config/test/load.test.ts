import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectionOf, loadConfig, parseConfig } from '../src/index.js';

const parse = (text, env = {}) => parseConfig(text, 'millrace.yaml', { env, directory: '.' });

function messageFor(text, env) {
  try {
    parse(text, env);
    return '';
  } catch (error) {
    expect(error.code).toBe('bad-config');
    return error.message;
  }
}

const source = (url) => `sources: { erp: { type: mysql, url: "${url}", tables: shop.* } }`;
const hive = (line) => `hive:\n  metastore: thrift://meta\n  ${line}\n`;

const SAMPLE = `
kafka: { brokers: ["127.0.0.1:9092"] }
registry: { url: "http://127.0.0.1:8081/apis/" }
hive: { metastore: "thrift://meta", server: "jdbc:hive2://[::1]/sales" }
sources:
  erp:
    type: mysql
    url: jdbc:mysql://capture@db
    tables: ["shipping.*"]
sinks:
  warehouse: { type: acid, topics: "erp.*", database: Shipping }
`;

test('a short config gets every default', () => {
  expect(parse(SAMPLE)).toMatchObject({
    kafka: {
      brokers: ['127.0.0.1:9092'],
      topics: { partitions: 1, retention: 604_800_000, deadLetterRetention: 2_592_000_000, maxRecordBytes: 16_777_216 },
    },
    registry: { url: 'http://127.0.0.1:8081/apis' },
    hive: { metastore: [{ host: 'meta', port: 9083 }], server: { host: '::1', port: 10_000, database: 'sales' } },
    sources: { erp: { url: { host: 'db', port: 3306, user: 'capture' }, snapshot: { chunkRows: 50_000 } } },
    sinks: { warehouse: { topics: ['erp.*'], database: 'shipping', table: '%{table}', adopt: false } },
  });
});

test('a file saved on Windows is read alike', () => {
  expect(parse(`\ufeff${SAMPLE.trim().replaceAll('\n', '\r\n')}`)).toEqual(parse(SAMPLE));
});

test('a section is required only by what uses it', () => {
  expect(() => connectionOf(parse(''), 'hdfs')).toThrow('The config has no `hdfs`.');
});

describe('references', () => {
  test.each(['mysql://capture:${PASSWORD}@db:${PORT}', 'jdbc:mysql://db:${PORT}/?user=capture&password=${PASSWORD}'])(
    'any password survives in %s',
    (url) => {
      fc.assert(
        fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), (password) => {
          const config = parse(source(url), { PASSWORD: password, PORT: '3307' });
          expect(config.sources.erp.url).toMatchObject({ host: 'db', port: 3307, user: 'capture', password });
        }),
      );
    },
  );

  test('a value is neither read as YAML nor searched for references', () => {
    const { password } = parse(hive('password: ${A}$${B}'), { A: '[x]: ${C}' }).hive;
    expect(password).toBe('[x]: ${C}${B}');
  });

  test('numbers may come from the environment', () => {
    expect(parse('probes:\n  port: ${PORT}', { PORT: '8080' }).probes.port).toBe(8080);
  });

  test('a file is found beside the config, and loses its last newline', () => {
    const directory = mkdtempSync(join(tmpdir(), 'millrace-config-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    writeFileSync(join(directory, 'password'), ' pass \r\n');
    writeFileSync(join(directory, 'millrace.yaml'), hive('password: ${file:password}'));
    expect(loadConfig(join(directory, 'millrace.yaml')).hive.password).toBe(' pass ');
    expect(() => loadConfig(join(directory, 'absent.yaml'))).toThrow('absent.yaml cannot be read');
  });
});

describe('problems', () => {
  test('all are reported at once', () => {
    expect(messageFor('kafka: { broker: a }\nlogLevel: loud').split('\n  ').slice(1)).toEqual([
      'kafka.brokers: this key is required',
      'kafka.broker: unknown key',
      'logLevel: expected one of "debug"|"info"|"warn"|"error"',
    ]);
  });

  test.each([
    ['kafka: { brokers: "a:99999" }', 'kafka.brokers.0: expected host:port'],
    ['kafka: { brokers: "a,b:1" }', 'kafka.brokers.0: expected host:port'],
    ['kafka: { brokers: "a:1", topics: { retention: 7 } }', 'retention: expected a duration with a unit'],
    ['kafka: { brokers: "a:1", topics: { retention: 9999999999999d } }', 'retention: expected a duration'],
    ['sources: { a.b: {} }', 'sources.a.b: a name starts with a letter'],
    [hive('user:'), 'hive.user: this key has no value'],
    [hive('user:\u00a0hive'), 'line 3: it has a no-break space'],
    [hive('password: 1234'), 'hive.password: expected text; put it in quotes'],
    [hive('password: !abc'), 'line 3: this is not valid YAML; put a value in quotes'],
    [hive('password: ${ABSENT}'), 'hive.password: the environment variable ABSENT is not set'],
    [hive('password: ${A:-default}'), 'hive.password: expected ${NAME} or ${file:PATH}'],
    ['hive: { password: ${A} }', 'in quotes if it starts with a sign or holds ${NAME}'],
    ['hive:\n\tuser: a', 'line 2: tabs cannot indent'],
    ['logLevel: info\nlogLevel: warn', 'line 2: a key is there twice'],
    ['logLevel: info\n---\nlogLevel: warn', 'line 2: a second document'],
    ['sinks: { a: { topics: [*.orders] } }', 'quote text that starts with *'],
    ['kafka: &loop [*loop]', 'is inside it'],
    ['- a', 'the top level: expected object'],
    [source('mysql://user:12/ab@db'), 'percent-encoded'],
    [source('mysql://user:12?ab@db'), 'percent-encoded'],
  ])('%j is refused with "%s"', (text, message) => {
    expect(messageFor(text)).toContain(message);
  });

  test('no piece of a secret is shown, however it upsets YAML', () => {
    const warn = vi.spyOn(process, 'emitWarning');
    const signs = fc.constantFrom('', ...'! !! & * @ ` % | > [ ] { } , " \' \\ # ? - : / ${'.split(' '));
    const secrets = fc.array(signs, { minLength: 3, maxLength: 3 }).map((parts) => parts.join('ZQ'));
    const places = fc.constantFrom(
      (secret) => hive(`password: ${secret}`),
      (secret) => hive(`password: "${secret}"`),
      (secret) => hive(`password:${secret}`),
      (secret) => `hive: { metastore: "thrift://meta", password: ${secret} }`,
      (secret) => `hive: { metastore: "thrift://meta", password:${secret} }`,
      (secret) => `registry: { url: "http://user:${secret}@host" }`,
      (secret) => `sources: { erp: { type: mysql, url: mysql://user:${secret}@db } }`,
      (secret) => `sources: { "mysql://user:${secret}@db": {} }`,
    );
    fc.assert(
      fc.property(places, secrets, (place, secret) => {
        // This would name a variable, and a message must say which one is not set.
        fc.pre(!/\$\{\w+[}]/.test(secret));
        expect(messageFor(place(secret))).not.toMatch(/ZQ|\\Z/);
      }),
      { numRuns: 5000 },
    );
    expect(warn).not.toHaveBeenCalled();
  });
});
