import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { configSchema } from '@millrace/config';
import { pause } from '@millrace/core';
import { checkKafka, KafkaCluster, KafkaGroups, Registry } from '@millrace/kafka';
import { STACK_CONFIG, startKafka } from '@millrace/stack';
import { ConfigResourceTypes, Kafka, logLevel } from 'kafkajs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Authority } from '../support/certificate.js';
import { closedPort } from '../support/proxy.js';
import { eventually, Scenario } from '../support/scenario.js';
import { allow, TokenSigner } from '../support/secured-kafka.js';
import { advance, closedAtEnd, logger, newSink, rows, uniqueName, valuesIn } from './kafka-rig.js';

const PLANTED = 'planted';
const password = `${PLANTED} pässword=,`;
const SESSION_MS = 2000;
const [ca, strangers, signer] = [new Authority(), new Authority(), new TokenSigner()];
const [identity, certified] = [ca.server(), ca.client('etl')];
const trusting = { ca: ca.cert };
const folder = closedAtEnd(mkdtempSync(join(tmpdir(), 'millrace-tokens-')), () => rmSync(folder, { recursive: true }));

const kafka = await startKafka({
  listeners: { mutual: 'SSL', secure: 'SASL_SSL', brief: 'SASL_SSL', bare: 'SASL_PLAINTEXT' },
  tls: identity,
  users: { etl: password, newcomer: password },
  oauth: signer.oauth,
  authorizer: true,
  settings: {
    'super.users': 'User:ANONYMOUS;User:etl;User:CN=etl',
    'listener.name.bare.sasl.enabled.mechanisms': 'PLAIN',
    'listener.name.brief.scram-sha-256.connections.max.reauth.ms': SESSION_MS,
    'listener.name.brief.oauthbearer.connections.max.reauth.ms': SESSION_MS,
    // Defaults that our topics must not take over.
    'log.retention.bytes': 1_000_000,
    'log.cleanup.policy': 'compact',
    'unclean.leader.election.enable': true,
  },
});
closedAtEnd(kafka, () => kafka.remove());
const admin = new Kafka({ brokers: kafka.addresses(), logLevel: logLevel.NOTHING }).admin();
closedAtEnd(admin, () => admin.disconnect());

const login = (mechanism, rest) => ({ mechanism, user: 'etl', password, ...rest });
const secure = (sasl) => ({ tls: trusting, sasl });

/** Whatever host it is told, it dials loopback. */
function clusterAt(listener, settings, log = logger) {
  const config = configSchema.parse({ kafka: { brokers: kafka.addresses(listener), ...settings } });
  const sockets = [];
  const dial = ({ port }) => sockets[sockets.push(connect(port, '127.0.0.1')) - 1];
  return closedAtEnd(Object.assign(new KafkaCluster(config.kafka, log, dial), { sockets }));
}
const farAway = (listener) => ({ brokers: kafka.addresses(listener)[0].replace('127.0.0.1', 'broker.test') });

function tokenFile(token, path = join(folder, uniqueName())) {
  writeFileSync(path, `${token}\n`);
  return { mechanism: 'oauthbearer', tokenFile: path };
}

/** `answer` gives a status and a JSON value. */
async function serve(answer, options = {}) {
  const respond = async (request, response) => {
    const [status, json] = await answer(request, await text(request));
    response.writeHead(status, { connection: 'close' }).end(JSON.stringify(json));
  };
  const server = createServer({ ...identity, ...options }, (request, response) => void respond(request, response));
  await once(closedAtEnd(server).listen(0, '127.0.0.1'), 'listening');
  return `https://127.0.0.1:${server.address().port}`;
}

async function tokenEndpoint(seconds) {
  const state = { issued: 0, down: false };
  const tokenUrl = await serve(({ headers: { authorization } }, body) => {
    if (state.down) return [503, {}];
    const [id, secret] = atob(authorization.slice('Basic '.length)).split(':').map(decodeURIComponent);
    if (secret !== password) return [401, { error: 'invalid_client', error_description: secret }];
    if (body !== 'grant_type=client_credentials&scope=read+write') return [400, { error: 'invalid_scope' }];
    state.issued++;
    return [200, { access_token: signer.token(id, 3600), expires_in: seconds }];
  });
  const client = { clientId: 'etl', clientSecret: password, scope: 'read write' };
  return Object.assign(state, { sasl: { mechanism: 'oauthbearer', tokenUrl, tls: trusting, ...client } });
}

async function expectRefusal(attempt, code, cause, remedy) {
  const error = await attempt.then(expect.unreachable, (thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringMatching(cause), remedy: expect.stringMatching(remedy) });
  expect(inspect(error, { depth: 9 })).not.toMatch(/planted|eyJ|PRIVATE KEY/);
}

/** Commits and reads a record at a time, while `more` says so. */
async function writeAndRead(cluster, more = async () => false) {
  const [topic, sink, written] = [await cluster.ensure(uniqueName(), 'data'), newSink(cluster), []];
  await sink.recover();
  do {
    written.push(String(written.length));
    await sink.write(rows(topic, written.at(-1)));
    await sink.commit(advance(written.length));
    expect(await valuesIn(cluster, topic)).toEqual(written);
  } while (await more());
}

describe('logins', () => {
  test.each([
    ['a client certificate', 'mutual', { tls: certified }],
    ['PLAIN', 'secure', secure(login('plain'))],
    ['SCRAM-SHA-256', 'secure', secure(login('scram-sha-256'))],
    ['SCRAM-SHA-512', 'secure', secure(login('scram-sha-512'))],
    ['a token', 'secure', secure({ ...tokenFile(signer.token('etl', 3600)), extensions: { pool: 'a-1' } })],
    ['no TLS, on loopback', 'bare', { sasl: login('plain') }],
    ['no TLS, if told so', 'bare', { ...farAway('bare'), tls: 'off', sasl: login('plain') }],
    ['any name, if told so', 'mutual', { ...farAway('mutual'), tls: { ...certified, verify: 'ca' } }],
    ['any certificate, if told so', 'secure', { tls: { verify: 'none' }, sasl: login('plain') }],
  ])('transactions, fetches and groups work with %s', async (_, listener, settings) => {
    const cluster = clusterAt(listener, settings);
    await writeAndRead(cluster);
    const stop = new AbortController();
    const member = new KafkaGroups(cluster).membership(uniqueName(), '');
    await cluster.brokers.patiently(() => member.run(stop.signal, () => stop.abort()));
  });

  const wrong = { password: `${PLANTED}-wrong` };
  const token = (...claims) => secure(tokenFile(signer.token('etl', ...claims)));
  test.concurrent.each([
    ['a wrong PLAIN password', 'secure', secure(login('plain', wrong)), /refused user etl/, /sasl.password/],
    ['a wrong SCRAM password', 'secure', secure(login('scram-sha-512', wrong)), /refused user etl/, /sasl.password/],
    ['an unknown user', 'secure', secure(login('scram-sha-256', { user: 'x' })), /refused user x/, /sasl.user/],
    ['an expired token', 'secure', token(-3600), /refused the token/, /expired/],
    [
      "a stranger's token",
      'secure',
      secure(tokenFile(new TokenSigner().token('etl', 3600))),
      /refused the token/,
      /signature/,
    ],
    ['a token for others', 'secure', token(3600, 'others'), /refused the token/, /audience/],
    ['another mechanism', 'bare', { sasl: login('scram-sha-256') }, /does not offer/, /offers: plain/],
    ['a login where none is taken', undefined, { sasl: login('plain') }, /takes no login/, /kafka.sasl/],
    ['plain text to a TLS port', 'secure', { sasl: login('plain') }, /takes only TLS/, /kafka.tls/],
    ['an unknown authority', 'secure', { tls: {} }, /not trusted/, /kafka.tls.ca/],
    ['another authority', 'secure', { tls: { ca: strangers.cert } }, /not trusted/, /kafka.tls.ca/],
    ['another name', 'secure', { ...farAway('secure'), tls: trusting }, /another name/, /kafka.tls.verify/],
    ["another certificate's key", 'mutual', { tls: { ...certified, key: identity.key } }, /this key/, /tls.key/],
  ])('%s is refused', (_, listener, settings, cause, remedy) =>
    expectRefusal(clusterAt(listener, settings).ping(), 'access-denied', cause, remedy),
  );

  // The broker may hang up with no reason given.
  test.concurrent.each([
    ['no login', 'secure', { tls: trusting }, /add kafka.sasl/],
    ['no client certificate', 'mutual', { tls: trusting }, /kafka.tls.cert/],
    ["a stranger's certificate", 'mutual', { tls: { ...strangers.client('etl'), ...trusting } }, /kafka.tls.cert/],
    [
      'a password that would leave loopback in plain text',
      'bare',
      { ...farAway('bare'), sasl: login('plain') },
      /tls to off/,
    ],
  ])('%s fails, with the remedy', (_, listener, settings, remedy) =>
    expectRefusal(clusterAt(listener, settings).ping(), expect.any(String), /Kafka at/, remedy),
  );

  test.concurrent('a broker that is down hides no refusal', async () => {
    const brokers = [`127.0.0.1:${await closedPort()}`, ...kafka.addresses('secure')];
    const cluster = clusterAt('secure', { brokers, ...secure(login('plain', wrong)) });
    await expectRefusal(cluster.ping(), 'access-denied', /refused user/, /password/);
  });

  test.concurrent('a token that cannot be had says why', async () => {
    const { sasl } = await tokenEndpoint(3600);
    const ping = (change) => clusterAt('secure', secure(change)).ping();
    const justExpired = clusterAt('brief', secure(tokenFile(signer.token('etl', -1))));
    await expectRefusal(justExpired.ping(), 'access-denied', /refused the token/, /expired/);
    const mistaken = { mechanism: 'oauthbearer', tokenFile: signer.token('etl', 60) };
    await expectRefusal(ping(mistaken), 'bad-config', /tokenFile cannot be read/, /path/);
    await expectRefusal(ping(tokenFile(`${PLANTED} twice`)), 'bad-config', /holds no token/, /one token/);
    await expectRefusal(ping({ ...sasl, clientSecret: wrong.password }), 'access-denied', /invalid_client/, /Secret/);
    await expectRefusal(ping({ ...sasl, tls: {} }), 'access-denied', /endpoint.*not trusted/, /kafka.sasl.tls.ca/);
  });
});

describe.concurrent('a session that has ended', () => {
  /** The broker would close the connection at its next request. */
  async function outlived(sasl) {
    const cluster = clusterAt('brief', secure(sasl));
    await cluster.ping();
    await pause(SESSION_MS + 100);
    return cluster;
  }

  test('is renewed on its connection, with requests waiting', async () => {
    const cluster = await outlived(login('scram-sha-256'));
    await Promise.all([cluster.ping(), cluster.list(), cluster.ping()]);
    expect(cluster.sockets).toHaveLength(1);
  });

  test('is renewed with a new token from the endpoint', async () => {
    const endpoint = await tokenEndpoint(SESSION_MS / 1000);
    const cluster = await outlived(endpoint.sasl);
    await cluster.ping();
    expect([cluster.sockets.length, endpoint.issued]).toEqual([1, 2]);
  });

  test('is renewed with what the token file holds by then', async () => {
    const sasl = tokenFile(signer.token('etl', 3600));
    const cluster = await outlived(sasl);
    tokenFile(signer.token('newcomer', 3600), sasl.tokenFile);
    await expect(eventually(() => cluster.ping())).resolves.toBeUndefined();
    await expectRefusal(cluster.describe('any'), 'missing-grant', /topic any/, /ACLs/);
  });

  test('loses and repeats no record', async () => {
    const end = performance.now() + 1.5 * SESSION_MS;
    const cluster = clusterAt('brief', secure(login('scram-sha-256')));
    await writeAndRead(cluster, () => pause(50).then(() => performance.now() < end));
  });
});

test('connections share a token, which outlasts an outage of its endpoint until it expires', async () => {
  const [endpoint, warn] = [await tokenEndpoint(3600), vi.fn()];
  const cluster = clusterAt('secure', secure(endpoint.sasl), { ...logger, warn });
  await writeAndRead(cluster);
  expect(endpoint.issued).toBe(1);
  const now = performance.now.bind(performance);
  onTestFinished(() => void vi.restoreAllMocks());
  const connectAfter = (seconds) => {
    vi.spyOn(performance, 'now').mockImplementation(() => now() + 1000 * seconds);
    cluster.brokers.closeChannel('questions');
    return cluster.brokers.ping();
  };
  endpoint.down = true;
  await connectAfter(2000);
  expect(warn).toHaveBeenCalledExactlyOnceWith({}, expect.stringContaining('503'));
  await expectRefusal(connectAfter(4000), 'server-fault', /endpoint.*503/, /tries again/);
  endpoint.down = false;
  await connectAfter(4000);
  expect(endpoint.issued).toBe(2);
});

describe('a registry behind a gateway', async () => {
  const accepted = [`Basic ${Buffer.from(`etl:${password}`).toString('base64')}`, `Bearer ${PLANTED}`];
  const forward = async ({ url, method, headers }, body) => {
    if (!accepted.includes(headers.authorization)) return [401, { message: `No such login: ${headers.authorization}` }];
    const request = { method, headers: { 'content-type': 'application/json' }, ...(body && { body }) };
    const real = await fetch(STACK_CONFIG.registry.url + url, request);
    return [real.status, await real.json()];
  };
  const [url, mutual] = [await serve(forward), await serve(forward, { requestCert: true })];
  const registryWith = (settings) =>
    new Registry(configSchema.parse({ registry: { url, tls: trusting, ...settings } }).registry);

  test.each([
    ['a password', { user: 'etl', password }],
    ['a token and a client certificate', { url: mutual, token: PLANTED, tls: certified }],
  ])('takes %s', async (_, settings) => {
    const [registry, subject] = [registryWith(settings), uniqueName()];
    onTestFinished(() => fetch(`${STACK_CONFIG.registry.url}/subjects/${subject}`, { method: 'DELETE' }));
    const id = await registry.register(subject, '"int"');
    expect(await registry.versions(subject)).toEqual([{ id, schema: '"int"' }]);
  });

  test('gives up an answer past the limit', async () => {
    const endless = registryWith({ url: await serve(() => [200, 'x'.repeat(65 << 20)]) });
    await expectRefusal(endless.byId(1), 'unreachable', /answer is over/, /registry.url/);
  });

  test.each([
    ['no login', {}, /401/, /registry.user/],
    ['a wrong token', { token: `${PLANTED}-wrong` }, /401/, /registry.token/],
    ['an unknown authority', { tls: undefined }, /not trusted/, /registry.tls.ca/],
    ['no client certificate', { url: mutual }, /handshake/, /registry.tls.cert/],
    ['a bad key', { tls: { ...certified, key: identity.key } }, /this key/, /registry.tls.key/],
    ['a port with no TLS', { url: STACK_CONFIG.registry.url.replace('http', 'https') }, /not speak TLS/, /registry/],
  ])('refuses %s', (_, settings, cause, remedy) =>
    expectRefusal(registryWith(settings).ping(), 'access-denied', cause, remedy),
  );
});

describe('topics', () => {
  const warn = vi.fn();
  const cluster = clusterAt(undefined, { topics: { retention: '1h' } }, { ...logger, warn });
  const made = (topic, settings) => {
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
    return admin.createTopics({ topics: [{ topic, configEntries }], waitForLeaders: false });
  };
  const keptFor = (ms) => ({ 'cleanup.policy': 'delete', 'retention.ms': String(ms), 'retention.bytes': '-1' });

  test.each([
    ['data', keptFor(3_600_000)],
    ['dead-letters', keptFor(30 * 86_400_000)],
    ['control', keptFor(30 * 86_400_000)],
    ['compacted', { 'cleanup.policy': 'compact' }],
  ])("of kind %s take over none of the broker's unsafe defaults", async (kind, expected) => {
    const { name } = await cluster.ensure(uniqueName(), kind);
    const { resources } = await admin.describeConfigs({ resources: [{ type: ConfigResourceTypes.TOPIC, name }] });
    const settings = Object.fromEntries(resources[0].configEntries.map((each) => [each.configName, each.configValue]));
    expect(settings).toMatchObject({ ...expected, 'unclean.leader.election.enable': 'false' });
    expect(warn).not.toHaveBeenCalled();
  });

  test('that were made by hand are judged, by the services and by the check', async () => {
    const name = uniqueName();
    const checkpoints = `millrace.checkpoints.source.${name}`;
    await made(name, { 'cleanup.policy': 'delete' });
    await made(checkpoints, { 'cleanup.policy': 'compact,delete', 'retention.ms': '-1' });
    await cluster.ensure(name, 'data');
    await cluster.ensure(name, 'data');
    const bySize = { code: 'server-settings', remedy: 'Give it retention.bytes=-1.' };
    expect(warn).toHaveBeenCalledExactlyOnceWith(bySize, expect.stringContaining(name));
    await expectRefusal(cluster.ensure(checkpoints, 'compacted'), 'unsupported', /would drop/, /compact/);

    const config = configSchema.parse({ sources: { [name]: { type: 'log', paths: '/none' } } });
    const before = await admin.listTopics();
    expect(await checkKafka(clusterAt(undefined, { topics: { replication: 2 } }), config, [])).toMatchObject({
      problems: [{ code: 'bad-config' }, { message: expect.stringContaining(checkpoints) }],
      warnings: [{ remedy: 'Give it 2 replicas, retention.bytes=-1.' }],
    });
    expect(await admin.listTopics()).toEqual(before);
  });
});

test('`check` names a wrong password and each missing ACL, and with just those a table is mirrored', async () => {
  const s = await Scenario.open();
  const configure = (sasl) => {
    const brokers = kafka.addresses('secure');
    s.configure({ logLevel: 'debug', kafka: { brokers, ...secure({ ...sasl, user: 'newcomer' }) } });
  };
  await s.sql('CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)');
  configure(login('scram-sha-512', { password: `${PLANTED}-wrong` }));
  expect(await s.millrace('check')).toMatchObject({ code: 1, stdout: expect.stringMatching(/kafka: .*refused user/) });

  configure(login('scram-sha-512'));
  const [checked, run] = await Promise.all([s.millrace('check'), s.millrace('run', '--once', 'mysql-source')]);
  expect(run).toMatchObject({ code: 1, stderr: expect.stringMatching(/AUTHORIZATION_FAILED/) });
  expect(checked.code).toBe(1);
  const named = [...checked.stdout.matchAll(/ needs (.+) on (topic|group|transactional id)s? (.+), which/g)].flatMap(
    ([, operations, resource, names]) =>
      names.split(', ').map((name) => ({ resource, name, operations: operations.split(', ') })),
  );
  await allow(admin, 'newcomer', named);
  await eventually(async () => expect(await s.millrace('check')).toMatchObject({ code: 0 }));
  await s.once();
  expect(await s.expectMirror('t')).toBe(1);

  const open = clusterAt(undefined, {});
  const published = await Promise.all(
    (await open.list()).map((topic) => topic.name.startsWith('_') || valuesIn(open, topic)),
  );
  expect(JSON.stringify([published, s.processes.map(({ stdout, stderr }) => stdout + stderr)])).not.toContain(PLANTED);
});
