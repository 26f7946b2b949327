import { checkpointTopic, RecordList } from '@millrace/contracts';
import { MillraceError } from '@millrace/core';
import { expect, test, vi } from 'vitest';
import {
  admin,
  advance,
  failure,
  kafkaTool,
  newCluster,
  newSink,
  plain,
  proxiedCluster,
  readAll,
  recreate,
  rows,
  stock,
  uniqueName,
  valuesIn,
} from './kafka-rig.js';

const cluster = newCluster();
const at = (n) => new Map([['lane', { n }]]);
/** Large enough to leave before the commit. */
const BULK = ['x'.repeat(400_000), 'y'.repeat(400_000)];
const END_TXN_V1 = '\0\x1a\0\x01';

/** A sink that has committed the record `one` at position 1. */
async function running(through = cluster, options = {}) {
  const name = uniqueName();
  const topic = await cluster.ensure(name, 'data');
  const sink = newSink(through, name, options);
  expect(await sink.recover()).toEqual(new Map());
  await commit(sink, topic, 1, 'one');
  return { name, topic, sink };
}

async function commit(sink, topic, n, ...values) {
  await sink.write(rows(topic, ...values));
  await sink.commit(advance(n));
}

async function leaveOpen(sink, topic) {
  await sink.write(rows(topic, ...BULK));
  const isOpen = async () => (await cluster.bounds(topic)).some(({ stable, end }) => stable < end && end > 2);
  await vi.waitUntil(isOpen, 60_000);
}

test.concurrent('a transaction that timed out is retried, not taken for a takeover', async () => {
  const { topic, sink } = await running(cluster, { transactionTimeoutMs: 4000 });
  await leaveOpen(sink, topic);
  // This returns once the broker has aborted it.
  expect(await valuesIn(cluster, topic)).toEqual(['one']);
  await expect(sink.commit(advance(2))).rejects.toMatchObject(failure('conflict'));
  await sink.abort();
  expect(await sink.recover()).toEqual(at(1));
  await commit(sink, topic, 2, 'two');
  expect(await valuesIn(cluster, topic)).toEqual(['one', 'two']);
});

test.concurrent("Java's and kafkajs's consumers read what was committed, in the partitions asked for", async () => {
  const topic = await newCluster({ partitions: 3, maxRecordBytes: 50_000 }).ensure(uniqueName(), 'data');
  const sink = newSink(cluster);
  const records = Array.from({ length: 6000 }, (_, n) => ({
    ...plain(`v${n}`.padEnd(n % 400, '.'), n % 3),
    key: Buffer.from(`k${n}`),
    headers: [['h', Buffer.from(`h${n}`)]],
  }));
  const write = (start, end) => sink.write([{ topic: topic.name, records: RecordList.of(records.slice(start, end)) }]);
  await sink.recover();
  await write(0, 6000);
  await sink.abort();
  await sink.recover();
  for (let start = 0; start < 6000; start += 2000) {
    expect(await write(start, start + 2000)).toBeGreaterThan(400_000);
    await sink.commit(advance(start));
  }

  const line = (partition, header, key, value) => `Partition:${partition}\th:${header}\t${key}\t${value}`;
  const byPartition = (lines) => lines.toSorted((a, b) => a.slice(0, 11).localeCompare(b.slice(0, 11)));
  const expected = byPartition(records.map((one) => line(one.partition, one.headers[0][1], one.key, one.value)));
  const printed = await kafkaTool('consumer.ConsoleConsumer', [
    ...`--topic ${topic.name} --from-beginning --isolation-level read_committed --max-messages 6000`.split(' '),
    ...['key', 'partition', 'headers'].flatMap((part) => ['--property', `print.${part}=true`]),
  ]);
  expect(byPartition(printed)).toEqual(expected);

  const consumer = stock.consumer({ groupId: topic.name, maxWaitTimeInMs: 100 });
  const consumed = [];
  await consumer.subscribe({ topic: topic.name, fromBeginning: true });
  await consumer.run({
    eachBatch: async ({ batch }) =>
      void consumed.push(...batch.messages.map((one) => line(batch.partition, one.headers.h, one.key, one.value))),
  });
  await vi.waitUntil(() => consumed.length >= 6000, 60_000);
  await consumer.disconnect();
  await admin.deleteGroups([topic.name]);
  expect(byPartition(consumed)).toEqual(expected);
});

test.concurrent('each lane keeps its latest position through transactions back to back', async () => {
  const { name, topic, sink } = await running();
  for (let n = 2; n <= 100; n++) await commit(sink, topic, n, `v${n}`);
  await sink.commit(advance(7, 'é other'));
  await sink.commit(new Map());
  expect(await newSink(cluster, name).recover()).toEqual(new Map([...at(100), ['é other', { n: 7 }]]));
  expect(await valuesIn(cluster, topic)).toHaveLength(100);
});

test.concurrent.each(['idle', 'in a transaction'])('a copy that is replaced while %s stays out', async (state) => {
  const { name, topic, sink: old } = await running();
  if (state !== 'idle') await leaveOpen(old, topic);
  const successor = newSink(newCluster(), name);
  expect(await successor.recover()).toEqual(at(1));
  await expect(commit(old, topic, 9, 'stale')).rejects.toMatchObject(failure('fenced', name));
  await old.abort();
  await expect(old.recover()).rejects.toMatchObject(failure('fenced'));
  await commit(successor, topic, 2, 'two');
  expect(await valuesIn(cluster, topic)).toEqual(['one', 'two']);
});

test.concurrent('a copy that is refused, or cannot read the checkpoint, fences nobody', async () => {
  const { name, topic, sink } = await running();
  await leaveOpen(sink, topic);
  const beforeFence = async (positions) => {
    throw new MillraceError('wrong-origin', JSON.stringify([...positions]), 'Rename it.');
  };
  const staging = newSink(cluster, name, { beforeFence });
  await expect(staging.recover()).rejects.toMatchObject(failure('wrong-origin', '"lane",{"n":1}'));
  await staging.close();
  await cluster.send(checkpointTopic('source', name), [{ key: Buffer.from('x'), value: Buffer.from('{"version":2}') }]);
  await expect(newSink(cluster, name).recover()).rejects.toMatchObject(failure('unknown-format'));
  await sink.commit(advance(2));
  expect(await valuesIn(cluster, topic)).toEqual(['one', ...BULK]);
});

test.concurrent('what the old copy commits just before it is fenced is recovered', async () => {
  const { name, topic, sink } = await running();
  const successor = newSink(cluster, name, { beforeFence: () => commit(sink, topic, 2, 'two') });
  expect(await successor.recover()).toEqual(at(2));
});

test.concurrent('a commit whose reply is lost is found by recovery', async () => {
  const { proxy, cluster: fragile } = await proxiedCluster();
  const { topic, sink } = await running(fragile);
  void proxy.dropReply(END_TXN_V1);
  await expect(commit(sink, topic, 2, 'two')).rejects.toMatchObject(failure('unreachable'));
  await sink.abort();
  expect(await sink.recover()).toEqual(at(2));
  await commit(sink, topic, 3, 'three');
  expect(await valuesIn(cluster, topic)).toEqual(['one', 'two', 'three']);
});

test.concurrent('a claim whose reply is lost is not taken for a takeover', async () => {
  const { proxy, cluster: fragile } = await proxiedCluster();
  const { sink } = await running(fragile);
  const dropped = proxy.dropReply('\0\x16\0\x01');
  expect(await sink.recover().catch(() => sink.recover())).toEqual(at(1));
  await dropped;
});

test.concurrent('a claim that arrives after the next is not taken for a takeover', async () => {
  const { proxy, cluster: through } = await proxiedCluster();
  const { topic, sink } = await running(through);
  const held = proxy.hold((request) => request.includes('\0\x16\0\x01'));
  await Promise.all([sink.recover(), held.then((claim) => claim.hangUp())]);
  await sink.recover();
  await (await held).apply();
  (await held).cut();
  await expect(commit(sink, topic, 2, 'two')).rejects.toMatchObject(failure('conflict'));
  expect(await sink.recover()).toEqual(at(1));
});

test.concurrent('batches whose reply is lost go again, and are stored once', async () => {
  const { proxy, cluster: fragile } = await proxiedCluster();
  const { topic, sink } = await running(fragile);
  const dropped = proxy.dropReply('the marked record');
  await commit(sink, topic, 2, 'the marked record');
  await dropped;
  expect(await valuesIn(cluster, topic)).toEqual(['one', 'the marked record']);
});

test('connections that keep breaking lose, repeat and reorder nothing', async () => {
  const { proxy, cluster: fragile } = await proxiedCluster();
  const topic = await newCluster({ partitions: 2 }).ensure(uniqueName(), 'data');
  const sink = newSink(fragile);
  const [COMMITS, PER_COMMIT] = [12, 300];
  for (let done = 0, attempt = 0; done < COMMITS;) {
    try {
      for (done = (await sink.recover()).get('lane')?.n ?? 0; done < COMMITS; done++) {
        const cutter = setTimeout(() => proxy.cut(), (attempt++ * 7) % 60);
        const numbers = Array.from({ length: PER_COMMIT }, (_, n) => done * PER_COMMIT + n);
        const records = RecordList.of(numbers.map((n) => plain(`${n} `.padEnd(10_000), n % 2)));
        await sink.write([{ topic: topic.name, records }]);
        await sink.commit(advance(done + 1));
        clearTimeout(cutter);
      }
    } catch (error) {
      expect(error.code).toMatch(/unreachable|conflict/);
      await sink.abort();
    }
  }
  const stored = (await readAll(cluster, topic)).toSorted((a, b) => a.partition - b.partition);
  const all = [...Array(COMMITS * PER_COMMIT).keys()].sort((a, b) => (a % 2) - (b % 2));
  expect(stored.map(({ value }) => parseInt(String(value)))).toEqual(all);
  expect(proxy.accepted).toBeGreaterThan(4);
});

test('a record that is too large commits nothing, and holds no reader up', async () => {
  const { topic, sink } = await running();
  await leaveOpen(sink, topic);
  await expect(sink.write(rows(topic, 'z'.repeat(2 ** 24)))).rejects.toMatchObject(failure('limit-exceeded'));
  await sink.close();
  // Well before the transaction's own timeout.
  await vi.waitUntil(async () => (await cluster.bounds(topic)).every(({ stable, end }) => stable === end), 40_000);
  expect(await valuesIn(cluster, topic)).toEqual(['one']);
});

test('a topic that is deleted or made again ends the transaction', async () => {
  const { topic, sink } = await running(newCluster());
  const again = await recreate(cluster, topic);
  await expect(commit(sink, topic, 2, 'two')).rejects.toMatchObject(failure('conflict'));
  await sink.abort();
  expect(await sink.recover()).toEqual(at(1));
  await commit(sink, again, 2, 'two');
  expect(await valuesIn(cluster, again)).toEqual(['two']);

  await admin.deleteTopics({ topics: [topic.name] });
  await vi.waitUntil(async () => !(await cluster.describe(topic.name)), 60_000);
  await expect(commit(sink, topic, 3, 'three')).rejects.toMatchObject(failure('conflict', topic.name));
  expect(await cluster.describe(topic.name)).toBeUndefined();
});
