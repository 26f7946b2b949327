import { hostname } from 'node:os';
import { WebHdfs } from '@millrace/storage';
import { expect, onTestFinished, test } from 'vitest';
import { Fleet } from '../support/fleet.js';
import { createTopic, produce, record, registered } from '../support/foreign-topic.js';
import { without } from '../support/patched-build.js';
import { Scenario, STACK } from '../support/scenario.js';

async function afterFaults(s) {
  const fleet = await Fleet.start(s);
  await fleet.loseCommitReply();
  await fleet.failOver();
  await fleet.freeze(1, () => fleet.killAndRestart(2));
  await s.once('acid-ingester');
  return fleet;
}

test('three instances write each record once, through a lost reply, a failover, a freeze and a kill', async () => {
  const fleet = await afterFaults(await Scenario.open());
  expect(await fleet.audit()).toEqual({ missing: 0, extra: 0 });
  await fleet.expectTidy();
});

test('without the compare-and-set, the same faults double records', async () => {
  const s = await Scenario.open();
  s.cli = without("the sinks' compare-and-set", s.directory);
  expect((await (await afterFaults(s)).audit()).extra).toBeGreaterThan(0);
});

test("a start sweeps up after dead and expelled instances, and leaves a live one's work alone", async () => {
  const s = await Scenario.open({ sources: {} });
  const topic = `${s.name}.n`;
  await createTopic(topic);
  const encode = await registered(`${topic}-value`, record({ n: 'int' }));
  await produce(topic, [{ value: encode({ n: 1 }) }]);
  await s.once();
  const { state, staging } = await s.sinkState(`${s.name}_n`);
  const files = new WebHdfs(STACK.hdfs);
  onTestFinished(() => files.close());
  const here = (pid) => `/${pid}.abcdef.${hostname()}`;
  const holders = [
    here(process.pid),
    '/1.abcdef.elsewhere',
    here(s.processes[0].child.pid),
    '0123456789ab/1.abcdef.elsewhere',
  ];
  const ids = [];
  for (const holder of holders) {
    const { id } = await s.metastore.begin(state.name, holder);
    for (const kind of ['0', 'rejects']) await files.write(`${staging}/${id}-${kind}`, [Buffer.from('staged')]);
    ids.push(id);
  }
  await s.once('acid-ingester');
  const live = new Set(ids.slice(0, 2));
  expect(new Set((await s.metastore.openTransactions(state.name)).map(({ id }) => id))).toEqual(live);
  expect(new Set((await files.list(staging)).map(({ name }) => BigInt(name.split('-')[0])))).toEqual(live);
});

test("what a table's first commits left when they failed is not taken for an earlier table's", async () => {
  const s = await Scenario.open({ sources: {} });
  const topic = `${s.name}.n`;
  await createTopic(topic);
  const encode = await registered(`${topic}-value`, record({ n: 'int' }));
  await produce(topic, [{ value: encode({ n: 1 }) }]);
  await s.once('drift-detector');
  const table = await s.metastore.getTable({ database: s.name, name: `${s.name}_n` });
  const files = new WebHdfs(STACK.hdfs);
  onTestFinished(() => files.close());
  for (const id of ['0000001', '0000002']) {
    const transaction = await s.metastore.begin('failing');
    await transaction.allocateWriteId(table);
    await transaction.lock(table, 'insert', 60_000);
    await files.makeDirectory(`${table.location}/delta_${id}_${id}`);
    await transaction.abort();
  }
  await s.once('acid-ingester');
  expect(await s.query(`SELECT n FROM $.${table.name}`)).toEqual([['1']]);
});
