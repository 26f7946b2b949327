import { setTimeout as sleep } from 'node:timers/promises';
import { STACK_CONFIG } from '@millrace/stack';
import { expect, test } from 'vitest';
import { Fleet } from '../support/fleet.js';
import { without } from '../support/patched-build.js';
import { eventually, Scenario } from '../support/scenario.js';
import { eventFaults, numbers, randomNumbers, Workload } from '../support/workload.js';

const ROUNDS = 3;
const FREEZE_MS = 30_000;

async function afterFaults(s) {
  const fleet = await Fleet.start(s);
  const random = randomNumbers();
  for (let round = 0; round < ROUNDS; round++) {
    await fleet.freeze(round % 3, () => sleep(FREEZE_MS));
    await s.metastore.requestCompaction({ database: s.name, name: fleet.table }, round % 2 ? 'minor' : 'major');
    await fleet.loseCommitReply();
    await fleet.failOver();
    for (let kill = 0; kill < 3; kill++) {
      await sleep(random(4000));
      await fleet.killAndRestart(random(3));
    }
    await fleet.untilShared();
  }
  await eventually(async () =>
    expect(await s.metastore.compactions({ database: s.name, name: fleet.table })).toContainEqual(
      expect.objectContaining({ state: 'finished' }),
    ),
  );
  return fleet;
}

test('three instances on twelve partitions, with kills, 30 s freezes and compactions, write each record once', async () => {
  const fleet = await afterFaults(await Scenario.open());
  expect(await fleet.audit()).toEqual({ missing: 0, extra: 0 });
  await fleet.expectTidy();
  console.log(`${fleet.sent} records, each once`);
});

test('without the compare-and-set, the same faults double records', async () => {
  const s = await Scenario.open();
  s.cli = without("the sinks' compare-and-set", s.directory);
  const fleet = await afterFaults(s);
  const { extra } = await fleet.audit();
  expect(extra).toBeGreaterThan(0);
  console.log(`${fleet.sent} records, ${extra} rows too many`);
});

test('three instances share a mirror through copies, a rebuild, a TRUNCATE and a new table', async () => {
  const rows = 5000;
  const s = await Scenario.open({
    kafka: { ...STACK_CONFIG.kafka, topics: { partitions: 6 } },
    sinks: { log: { mode: 'append', table: '%{table}_log' } },
  });
  await s.sql(`CREATE TABLE t (id INT PRIMARY KEY, v INT, w INT DEFAULT 7);
    INSERT INTO t (id, v) SELECT i, 0 FROM ${numbers(rows)}`);
  const instances = [s.start('run'), s.start('run', 'acid-ingester'), s.start('run', 'acid-ingester')];
  await eventually(async () => expect(await s.status(s.topicOf('t'))).toMatchObject({ instances: 3, rows }));
  const workload = new Workload(s, rows);
  await s.millrace('resnapshot', 't');
  await instances[1].stop('SIGKILL');
  s.start('run', 'acid-ingester');
  await s.sql('ALTER TABLE t MODIFY w VARBINARY(8)');
  instances[2].signal('SIGSTOP');
  await eventually(async () => expect(await s.columns('t')).toContain('w binary'), 180_000);
  instances[2].signal('SIGCONT');
  await s.sql(`CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u SELECT i FROM ${numbers(100)}`);
  await eventually(() => s.expectMirror('u'));
  await s.sql('TRUNCATE u; INSERT INTO u VALUES (500), (501)');
  await workload.stop();
  await eventually(() => s.expectMirror('t'));
  await eventually(() => s.expectMirror('u'));
  await eventually(async () => expect(await eventFaults(s, 't_log', workload, rows)).toEqual([]));
  expect(await s.status(s.topicOf('t'))).toMatchObject({ state: 'streaming', rows: workload.values.size });
});
