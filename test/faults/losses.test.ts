/** Faults that destroy data. Each ends in a repair that needs nobody, or in a loud stop whose remedy doubles nothing. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/scenario.js';
import { audit, checksOf } from './rig/audit.js';
import { Rig } from './rig/rig.js';
import { startOwnServers } from './rig/servers.js';

const PATIENCE_MS = 180_000;
const MIRRORS = ['t', 't_file'];
const EVENTS = ['t_events', 't_file_events'];
const LINES = ['log_events', 'log_file_events'];
const SINKS = ['acid-ingester-1', 'acid-ingester-2', 'hdfs-sink-1', 'hdfs-sink-2'];

let servers;
beforeAll(async () => void (servers = await startOwnServers()));
afterAll(() => servers?.remove());

/** Under its workload, with the first copy done. */
async function workingRig() {
  const rig = await Rig.start(servers, { drift: false, copyRate: 2000 });
  rig.startWork();
  await untilMoreWork(rig);
  expect(await audit(rig, { only: [...EVENTS, ...LINES] })).toEqual([]);
  rig.startWork();
  return rig;
}

function untilMoreWork({ log }) {
  const { count } = log;
  return eventually(() => expect(log.count).toBeGreaterThan(count + 60));
}

async function whileStopped(rig, names, task) {
  await Promise.all(names.map((name) => rig.instances[name].end('SIGKILL')));
  await task();
  for (const name of names) rig.instances[name].launch();
}

const deleteTopics = (rig, topics) => rig.withAdmin((admin) => admin.deleteTopics({ topics }));

/** Waits until `status` shows these tables parked, and runs the commands that their remedies name. */
async function followRemedies({ s, logTopic }, names) {
  const tables = names.map((name) => `${s.name}.${name.replace(/^log/, logTopic)}`);
  const remedies = await eventually(async () => {
    const shown = JSON.parse((await s.millrace('status', '--json')).stdout).tables;
    const parked = tables.map((name) => shown.find(({ table }) => table?.replace(/_changes$/, '') === name));
    for (const table of parked) expect(table).toMatchObject({ state: 'parked', error: { code: 'records-lost' } });
    return parked.map(({ error }) => /`millrace (offsets set .*?)`/.exec(error.remedy)[1].split(' '));
  }, PATIENCE_MS);
  for (const remedy of remedies) expect(await s.millrace(...remedy)).toMatchObject({ code: 0 });
}

/** The tables lack at most what was written up to now, have all that comes later, and nothing twice. */
async function expectOnlyAGap(rig, names) {
  const ledgers = [rig.mysql.ledger, rig.log.ledger];
  const earlier = new Set(
    ledgers.flatMap(({ operations }) => operations.flatMap(({ facts }) => facts.map(([id]) => id))),
  );
  await untilMoreWork(rig);
  await rig.stopWork();
  for (const name of names) {
    await eventually(async () => {
      const findings = await checksOf(rig)[name]();
      expect(findings.filter(({ kind, id }) => kind !== 'lost' || !earlier.has(id)).slice(0, 5), name).toEqual([]);
    }, PATIENCE_MS);
  }
  expect(rig.unpromisedExits).toEqual([]);
}

test('data topics that are deleted are made again; mirrors mend themselves, and append tables stop', async () => {
  const rig = await workingRig();
  await deleteTopics(rig, [rig.s.topicOf('t'), rig.logTopic]);
  await followRemedies(rig, [...EVENTS, ...LINES]);
  await expectOnlyAGap(rig, [...EVENTS, ...LINES]);
  expect(await audit(rig, { only: MIRRORS })).toEqual([]);
});

test('records that retention deleted unread stop every table, and the remedy makes mirrors whole', async () => {
  const rig = await workingRig();
  await whileStopped(rig, SINKS, async () => {
    await untilMoreWork(rig);
    const partitions = [0, 1, 2].map((partition) => ({ partition, offset: '-1' }));
    await rig.withAdmin(async (admin) => {
      for (const topic of [rig.s.topicOf('t'), rig.logTopic]) {
        await admin.fetchTopicOffsets(topic);
        await admin.deleteTopicRecords({ topic, partitions });
      }
    });
  });
  await followRemedies(rig, [...MIRRORS, ...EVENTS, ...LINES]);
  await expectOnlyAGap(rig, [...EVENTS, ...LINES]);
  expect(await audit(rig, { only: MIRRORS })).toEqual([]);
});

test('a binlog that was purged unread stops append tables, and mirrors mend themselves', async () => {
  const rig = await workingRig();
  const source = rig.instances['mysql-source'];
  await whileStopped(rig, [source.name], async () => {
    await untilMoreWork(rig);
    await rig.s.sql('FLUSH BINARY LOGS');
    await eventually(async () => {
      const logs = await rig.s.sql('SHOW BINARY LOGS');
      await rig.s.sql('PURGE BINARY LOGS TO ?', [logs.at(-1).Log_name]);
      expect(logs).toHaveLength(1);
    });
  });
  await eventually(() => expect(source.process.stderr).toMatch(/"level":"warn"[^]*Copied\./));
  await followRemedies(rig, EVENTS);
  await expectOnlyAGap(rig, EVENTS);
  expect(await audit(rig, { only: [...MIRRORS, ...LINES] })).toEqual([]);
});

test('tables and views that are dropped in Hive are filled again, and lost control topics cost nothing', async () => {
  const rig = await workingRig();
  const control = (await rig.withAdmin((admin) => admin.listTopics())).filter((topic) =>
    /^millrace\.(?!checkpoints\.source)/.test(topic),
  );
  await deleteTopics(rig, control);
  for (const dropped of ['TABLE $.t', 'TABLE $.t_events', 'VIEW $.t_file']) await rig.s.query(`DROP ${dropped}`);
  await untilMoreWork(rig);
  expect(await audit(rig)).toEqual([]);
  expect(rig.unpromisedExits).toEqual([]);
});

test('a source whose checkpoint topic is deleted stops, and doubles nothing', async () => {
  const rig = await workingRig();
  await deleteTopics(
    rig,
    [rig.s.name, rig.logTopic].map((name) => `millrace.checkpoints.source.${name}`),
  );
  for (const { exits } of [rig.instances['mysql-source'], rig.instances['log-source']]) {
    // The second is after a restart.
    const refusals = () => exits.filter(({ message }) => message.includes('no longer says up to where'));
    await eventually(() => expect(refusals().length).toBeGreaterThanOrEqual(2));
  }
  await rig.stopWork();
  await rig.s.once('acid-ingester', 'hdfs-sink');
  for (const name of [...EVENTS, ...LINES])
    expect(new Set((await checksOf(rig)[name]()).map(({ kind }) => kind))).toEqual(new Set(['lost']));
});
