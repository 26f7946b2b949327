import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { configSchema } from '@millrace/config';
import { checkpointTopic, NOTICE_TOPIC, noticeFormat } from '@millrace/contracts';
import { MillraceError } from '@millrace/core';
import { KafkaCluster, KafkaSink, KafkaTableCatalog, Registry } from '@millrace/kafka';
import { isForgotten, logFormat, LogSource } from '@millrace/logfiles';
import { runLoop } from '@millrace/pipeline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readLogTopic } from '../support/log-topics.js';
import { kafka, quiet, STACK } from '../support/scenario.js';

function open() {
  const name = `logs_${randomBytes(4).toString('hex')}`;
  const directory = mkdtempSync(join(tmpdir(), 'millrace-'));
  const file = join(directory, 'app.log');
  const [cluster, registry] = [new KafkaCluster(STACK.kafka, quiet), new Registry(STACK.registry)];
  onTestFinished(async () => {
    const admin = kafka.admin();
    await admin.deleteTopics({ topics: (await admin.listTopics()).filter((topic) => topic.includes(name)) });
    await Promise.all([admin.disconnect(), cluster.close()]);
    rmSync(directory, { recursive: true });
  });

  /** One `run --once`. `prepare` is given the sink first. */
  async function run(settings = {}, prepare = (_sink) => {}) {
    const config = configSchema.parse({ sources: { [name]: { type: 'log', paths: file, ...settings } } }).sources[name];
    const catalog = new KafkaTableCatalog(cluster, registry);
    const source = new LogSource({
      name,
      config,
      topics: cluster,
      catalog,
      board: { report() {} },
      logger: quiet,
      once: true,
    });
    const { beforeFence } = source;
    const sink = new KafkaSink(cluster, { role: 'source', name, format: logFormat, beforeFence, isFinal: isForgotten });
    prepare(sink);
    const { signal: stop } = new AbortController();
    await runLoop({ source, sink, stop, logger: quiet, maxAgeMs: 1000, maxBytes: 1 }).finally(() => sink.close());
  }
  return { name, file, cluster, registry, run };
}

test('when a checkpoint cannot be stored, or its reply is lost, reading resumes from the last good one', async () => {
  const { name, file, run } = open();
  const lines = Array.from({ length: 3000 }, (_, n) => `${n}`.padEnd(400));
  appendFileSync(file, `${lines.join('\n')}\n`);
  let commits = 0;
  await run({}, (sink) => {
    const commit = sink.commit.bind(sink);
    sink.commit = async (advances) => {
      if (++commits !== 2) await commit(advances);
      if (commits === 2 || commits === 4) throw new MillraceError('server-fault', 'No space left.', 'Free some.');
    };
  });
  expect(commits).toBeGreaterThan(4);
  expect((await readLogTopic(name)).map(({ value }) => value.line)).toEqual(lines);
});

test('inferred columns outlast a restart, and each new schema is announced', async () => {
  const { name, file, cluster, registry, run } = open();
  for (const line of ['{"a":1,"b":true}', '{"a":2}', '{"a":"x"}']) {
    appendFileSync(file, `${line}\n`);
    await run({ format: 'json' });
  }
  const versions = await registry.versions(`${name}-value`);
  const types = versions.map(({ schema }) => JSON.parse(schema).fields.map(({ type }) => type[1]));
  expect(types).toEqual([
    ['long', 'boolean'],
    ['string', 'boolean'],
  ]);
  const latest = noticeFormat.decode((await cluster.readCompacted(NOTICE_TOPIC)).get(name));
  expect(latest).toMatchObject({ schemaId: versions[1].id, breaksReaders: true });
});

test('the checkpoint of a file that has long been gone is deleted', async () => {
  const { name, file, cluster, run } = open();
  const lanes = async () => (await cluster.readCompacted(checkpointTopic('source', name))).size;
  appendFileSync(file, 'one\n');
  await run();
  rmSync(file);
  await run();
  expect(await lanes()).toBe(2);
  const { now } = Date;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 8 * 86_400_000);
  // Kafka refuses records from the future.
  await run({}, (sink) => {
    const commit = sink.commit.bind(sink);
    sink.commit = (advances) => (advances.size > 1 && clock.mockRestore(), commit(advances));
  });
  expect(await lanes()).toBe(1);
});

test("someone else's topic, subject or checkpoint is left alone", async () => {
  const [topic, subject, checkpoint] = [open(), open(), open()];
  await topic.cluster.ensure(topic.name, 'data');
  await topic.cluster.send(topic.name, [{ key: null, value: Buffer.from('theirs') }]);
  await expect(topic.run()).rejects.toMatchObject({ code: 'wrong-owner' });

  await subject.registry.register(`${subject.name}-value`, '"string"');
  await expect(subject.run()).rejects.toMatchObject({ code: 'wrong-owner' });

  await checkpoint.run({ paths: `${checkpoint.file}-slip/*` });
  appendFileSync(checkpoint.file, 'one\n');
  await checkpoint.run();
  await expect(checkpoint.run({ paths: topic.file })).rejects.toMatchObject({ code: 'wrong-origin' });
});

test('a source whose checkpoint was deleted stops, where it would send every line again', async () => {
  const { name, file, cluster, run } = open();
  appendFileSync(file, 'one\n');
  await run();
  const checkpoints = checkpointTopic('source', name);
  const lanes = [...(await cluster.readCompacted(checkpoints)).keys()];
  await cluster.send(
    checkpoints,
    lanes.map((lane) => ({ key: Buffer.from(lane), value: null })),
  );
  await expect(run()).rejects.toMatchObject({ code: 'checkpoint-lost' });
});

test('a source whose clock is ahead of what Kafka takes waits until it is right', async () => {
  const { name, file, run } = open();
  appendFileSync(file, 'one\n');
  const { now } = Date;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 86_400_000);
  const refusals = [];
  await run({}, (sink) => {
    const commit = sink.commit.bind(sink);
    sink.commit = (advances) =>
      commit(advances).catch((error) => (refusals.push(error.remedy), clock.mockRestore(), Promise.reject(error)));
  });
  expect(refusals).toEqual([expect.stringContaining('clock')]);
  expect((await readLogTopic(name)).map(({ value }) => value.line)).toEqual(['one']);
});
