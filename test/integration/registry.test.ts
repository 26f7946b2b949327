import { once } from 'node:events';
import { createServer } from 'node:http';
import { SchemaRegistry } from '@kafkajs/confluent-schema-registry';
import { NOTICE_TOPIC, noticeFormat } from '@millrace/contracts';
import { KafkaTableCatalog, Registry } from '@millrace/kafka';
import { STACK_CONFIG } from '@millrace/stack';
import { describe, expect, test, vi } from 'vitest';
import { closedPort, TcpProxy } from '../support/proxy.js';
import { admin, closedAtEnd, failure, newCluster, plain, readAll, recreate, uniqueName } from './kafka-rig.js';

const { url } = STACK_CONFIG.registry;
const registry = new Registry({ url });
const cluster = newCluster({ partitions: 2 });
const catalog = new KafkaTableCatalog(cluster, registry);

const deleteSubject = (subject) => fetch(`${url}/subjects/${subject}`, { method: 'DELETE' });
const temporary = (subject) => closedAtEnd(subject, () => deleteSubject(subject));
const schemaOf = (name, type) => `{ "type":"record", "name":"${name}", "fields":[{"name":"a","type":"${type}"}] }`;

describe('the registry', () => {
  test('takes incompatible versions, keeps their text, and gives a repeat the same id', async () => {
    const subject = temporary(uniqueName());
    await registry.ping();
    expect(await registry.versions(subject)).toEqual([]);
    const texts = [schemaOf(subject, 'int'), schemaOf(subject, 'string')];
    const ids = [];
    for (const text of [...texts, texts[0]]) ids.push(await registry.register(subject, text));
    expect(ids[2]).toBe(ids[0]);
    expect(await registry.versions(subject)).toEqual(texts.map((schema, n) => ({ id: ids[n], schema })));
    expect(await registry.byId(ids[1])).toBe(texts[1]);
    expect(await registry.byId(2 ** 31 - 1)).toBeUndefined();
    const stockClient = new SchemaRegistry({ host: url });
    expect(await stockClient.decode(await stockClient.encode(ids[1], { a: 'é' }))).toEqual({ a: 'é' });
  });

  test('reads each version once, and all anew when the subject was made again', async () => {
    const subject = temporary(uniqueName());
    const reader = new Registry({ url });
    const textsOf = async () => (await reader.versions(subject)).map(({ schema }) => schema);
    for (const types of ['int long float', 'string bytes double']) {
      await deleteSubject(subject);
      const texts = types.split(' ').map((type) => schemaOf(subject, type));
      for (const text of texts) await registry.register(subject, text);
      expect(await textsOf()).toEqual(texts);
    }
    const ask = vi.spyOn(reader.server, 'ask');
    expect(await textsOf()).toHaveLength(3);
    expect(ask).toHaveBeenCalledTimes(2);
  });

  test('a wrong path is a bad config, never an absent schema', async () => {
    const lost = new Registry({ url: new URL(url).origin });
    for (const ask of [() => lost.ping(), () => lost.byId(1), () => lost.versions('a')]) {
      await expect(ask()).rejects.toMatchObject({ code: 'bad-config', remedy: expect.stringMatching('registry.url') });
    }
  });

  test('an outage is named, and schemas that were seen outlast it', async () => {
    const proxy = closedAtEnd(await TcpProxy.start(Number(new URL(url).port)));
    const distant = new Registry({ url: url.replace(/:\d+/, `:${proxy.port}`) });
    const subject = temporary(uniqueName());
    const id = await distant.register(subject, schemaOf(subject, 'int'));
    await distant.byId(id);
    proxy.hang();
    await expect(distant.ping()).rejects.toMatchObject(failure('unreachable', `${proxy.port}.*no answer`));
    expect(await distant.byId(id)).toBe(schemaOf(subject, 'int'));
    const closed = new Registry({ url: `http://127.0.0.1:${await closedPort()}` });
    await expect(closed.byId(id)).rejects.toMatchObject(failure('unreachable', /ECONNREFUSED/));
  });

  test.each([
    [401, 'access-denied'],
    [403, 'missing-grant'],
    [409, 'unsupported'],
    [429, 'server-fault'],
    [503, 'server-fault'],
    [200, 'bad-config'],
  ])('a page with status %i is %s', async (status, code) => {
    const server = createServer((_, response) => response.writeHead(status, { connection: 'close' }).end('<html>'));
    await once(closedAtEnd(server).listen(0, '127.0.0.1'), 'listening');
    const faulty = new Registry({ url: `http://127.0.0.1:${server.address().port}` });
    await expect(faulty.register('s', '"int"')).rejects.toMatchObject(failure(code, String(status)));
  });
});

describe('the catalog', () => {
  const columnsOf = (kinds) => Object.entries(kinds).map(([name, kind]) => ({ name, type: { kind } }));

  function newTable() {
    const source = uniqueName();
    const topic = `${source}.shop.orders`;
    for (const part of ['key', 'value']) temporary(`${topic}-${part}`);
    const names = { source, origin: 'server-1', database: 'shop', table: 'orders', alias: 'orders' };
    const table = (kinds = { id: 'int32' }) => ({ ...names, columns: columnsOf(kinds), key: [0] });
    return { topic, table };
  }

  test('follows a table through changes, repeatably, with a notice of each', async () => {
    const { topic, table } = newTable();
    const steps = [
      [{ id: 'int32', a: 'int32' }, 1, false],
      [{ id: 'int32', a: 'int32', b: 'string' }, 1, false],
      [{ id: 'int64', a: 'int32', b: 'string' }, 1, true],
      [{ id: 'int64', b: 'string' }, 1, true],
      [{ id: 'int64', b: 'date' }, 2, true],
    ];
    const published = [];
    for (const [kinds] of steps) published.push(await catalog.publish(table(kinds), published.at(-1)));
    const notices = (await readAll(cluster, await cluster.describe(NOTICE_TOPIC)))
      .filter(({ key }) => String(key) === topic)
      .map(({ value }) => noticeFormat.decode(value));
    expect(notices).toEqual(
      steps.map(([, generation, breaksReaders], n) => ({
        topic,
        schemaId: published[n].valueSchemaId,
        generation,
        breaksReaders,
      })),
    );

    // As after a crash at any point, and after a plain restart.
    for (const [n, [kinds]] of steps.entries()) {
      if (n > 0) expect(await catalog.publish(table(kinds), published[n - 1])).toEqual(published[n]);
      expect(await catalog.publish(table(kinds), published[n])).toEqual(published[n]);
    }
    expect(await registry.versions(`${topic}-value`)).toHaveLength(5);
    expect((await registry.versions(`${topic}-key`)).map(({ id }) => id)).toEqual([
      ...new Set(published.map(({ keySchemaId }) => keySchemaId)),
    ]);
  });

  test('pins the partition count for as long as the topic is the same', async () => {
    const { topic, table } = newTable();
    const first = await catalog.publish(table(), undefined);
    await admin.createPartitions({ topicPartitions: [{ topic, count: 5 }] });
    await expect.poll(() => cluster.describe(topic), { timeout: 60_000 }).toMatchObject({ partitions: 5 });
    expect(await catalog.publish(table(), first)).toEqual({ ...first, partitions: 2 });
    const { id } = await recreate(newCluster({ partitions: 3 }), { name: topic });
    expect(await catalog.publish(table(), first)).toEqual({ ...first, topicId: id, partitions: 3 });
  });

  test('takes an empty topic that was made for it, and gives a keyless table no key schema', async () => {
    const { topic, table } = newTable();
    const { id } = await cluster.ensure(topic, 'data');
    expect(await catalog.publish({ ...table(), key: [] }, undefined)).toMatchObject({ topicId: id, keySchemaId: null });
    expect(await registry.versions(`${topic}-key`)).toEqual([]);
  });

  test('refuses to start a table afresh in a topic that has its records', async () => {
    const { topic, table } = newTable();
    await catalog.publish(table(), undefined);
    await cluster.send(topic, [{ key: null, value: Buffer.from('a row') }]);
    await expect(catalog.publish(table(), undefined)).rejects.toMatchObject({ code: 'checkpoint-lost' });
  });

  test('starts a new generation when its schemas were deleted', async () => {
    const { topic, table } = newTable();
    const first = await catalog.publish(table(), undefined);
    for (const part of ['key', 'value']) await deleteSubject(`${topic}-${part}`);
    const second = await catalog.publish(table(), first);
    expect(second.generation).toBe(2);
    expect(await catalog.publish(table(), first)).toEqual(second);
  });

  test.each([
    ['a value subject', (topic) => registry.register(`${topic}-value`, schemaOf('Theirs', 'int'))],
    ['a subject that is no record', (topic) => registry.register(`${topic}-value`, '"string"')],
    ['a key subject', (topic) => registry.register(`${topic}-key`, schemaOf('Theirs', 'int'))],
    ['a topic with records', (topic) => cluster.ensure(topic, 'data').then(() => cluster.send(topic, [plain('a')]))],
    ['a stamped subject', (_, table) => catalog.publish({ ...table, origin: 'server-2' }, undefined)],
  ])('refuses %s of someone else, and leaves it alone', async (_, prepare) => {
    const { topic, table } = newTable();
    await prepare(topic, table());
    const state = () =>
      Promise.all([cluster.describe(topic), registry.versions(`${topic}-key`), registry.versions(`${topic}-value`)]);
    const before = await state();
    await expect(catalog.publish(table(), undefined)).rejects.toMatchObject(failure('wrong-owner', topic));
    expect(await state()).toEqual(before);
  });

  test('registers nothing for a table whose topic cannot be made', async () => {
    const table = newTable().table();
    await cluster.ensure(`${table.source}.a_b.c`, 'data');
    const colliding = catalog.publish({ ...table, database: 'a', table: 'b_c' }, undefined);
    await expect(colliding).rejects.toMatchObject(failure('unsupported', /collides/));
    expect(await registry.versions(`${table.source}.a.b_c-value`)).toEqual([]);
    const long = catalog.publish({ ...table, table: 'x'.repeat(250) }, undefined);
    await expect(long).rejects.toMatchObject(failure('unsupported', /249/));
  });
});
