import { expect, test, vi } from 'vitest';
import { filesBelow, fileSink, lakeOf, numberedTopic, strayFiles } from '../support/file-sinks.js';
import { createTopic, deadLetters, produce, record, registered } from '../support/foreign-topic.js';
import { hdfsTrap, STEPS } from '../support/hdfs-trap.js';
import { recordingImpala } from '../support/recording-impala.js';
import { inProcessSink } from '../support/in-process-sink.js';
import { eventually, Scenario } from '../support/scenario.js';

test('polled shipping events reach an external Avro table, gain two columns, and Impala hears of each close', async () => {
  const impala = await recordingImpala();
  const s = await Scenario.open({
    impala: { server: impala.url },
    source: { mode: 'poll', poll: { interval: '100ms' } },
    sink: fileSink({ format: 'avro', mode: 'append' }),
    sinks: { acid: { table: 'acid' } },
  });
  const insert = (columns, rows) =>
    s.sql(`INSERT INTO shipping_events (order_id, event_time, event_type${columns}) VALUES ?`, [rows]);
  const events = [123, 234, 345, 123, 345, 456, 345, 456, 567].map((order, i) => [
    order,
    `2016-08-2${i + 1} 11:23:4${i}`,
    'SHIPPED',
  ]);
  const places = [
    ['37.787763', '-122.388264'],
    ['37.417254', '-122.145144'],
    ['37.418700', '-121.944967'],
  ];
  const said = (verb, table) => impala.statements.filter((it) => it === `${verb} \`${s.name}\`.\`${table}\``).length;
  /** Once Impala is told, the rows must be there. */
  const expectRefreshAt = async (rows, change) => {
    const before = impala.statements.length;
    await change();
    await eventually(async () => {
      expect(impala.statements.slice(before).join()).toContain('`shipping_events`');
      expect(await s.query('SELECT event_id FROM $.shipping_events')).toHaveLength(rows);
    });
  };
  await s.sql(
    'CREATE TABLE shipping_events (event_id INT AUTO_INCREMENT PRIMARY KEY, order_id INT, event_time DATETIME, event_type VARCHAR(32))',
  );
  await insert('', events.slice(0, 3));
  expect((await s.millrace('check')).stdout).toMatch(
    /ok +impala[^]*CREATE EXTERNAL TABLE .*`shipping_events` .*AvroSerDe/,
  );
  await expectRefreshAt(3, () => s.start('run'));
  await eventually(() => expect(said('INVALIDATE METADATA', 'shipping_events')).toBeGreaterThan(0));
  await expectRefreshAt(6, () => insert('', events.slice(3, 6)));

  impala.stop();
  await s.sql('ALTER TABLE shipping_events ADD COLUMN latitude DECIMAL(8,6), ADD COLUMN longitude DECIMAL(9,6)');
  await insert(
    ', latitude, longitude',
    events.slice(6).map((event, i) => [...event, ...places[i]]),
  );
  await eventually(async () =>
    expect(
      await s.query('SELECT event_id, order_id, event_time, event_type, latitude, longitude FROM $.shipping_events'),
    ).toEqual(
      events.map(([order, time, type], i) => [
        `${i + 1}`,
        `${order}`,
        `${time}.000000`,
        type,
        ...(places[i - 6] ?? [null, null]),
      ]),
    ),
  );
  const before = ['shipping_events', 'acid'].map((table) => [table, said('REFRESH', table)]);
  await impala.start();
  await eventually(() =>
    before.forEach(([table, count]) => expect(said('REFRESH', table), table).toBeGreaterThan(count)),
  );
  expect((await s.columns('shipping_events')).slice(-2)).toEqual(['latitude decimal(8,6)', 'longitude decimal(9,6)']);
  expect((await s.query('SHOW CREATE TABLE $.shipping_events')).join()).toMatch(
    /^CREATE EXTERNAL TABLE.*AvroContainerInputFormat/,
  );
});

test('paths, mixed versions, a quiet topic, bad records and the commands', async () => {
  const s = await Scenario.open();
  const { files, root } = lakeOf(s);
  const topic = `${s.name}.devices`;
  const sink = fileSink({ table: 't', path: `${root}/%topic/%y-%m-%d/%{site}`, zone: 'Asia/Tokyo' });
  s.configure({ sources: {}, sink });
  await createTopic(topic);
  const old = record({ n: 'int', site: ['null', 'string'] });
  const wider = { ...old, fields: [...old.fields, { name: 'extra', type: ['null', 'long'], default: null }] };
  const frames = [await registered(`${topic}-value`, old), await registered(`${topic}-value`, wider)];
  const timestamp = String(Date.UTC(2024, 1, 28, 15, 30));
  const message = (n, site) => ({ timestamp, value: frames[n % 2]({ n, site, extra: n }) });
  const odd = ['..', '../../x', '_hidden', "a b:%2F'*,}", '名', '', null];
  // Retention goes by the newest record, which is the last.
  await produce(topic, [
    ...Array.from({ length: 1000 }, (_, n) => message(n, 'eu')),
    ...odd.map((site, i) => message(1000 + i, site)),
    { value: 'not Avro' },
  ]);
  s.start('run');
  await eventually(async () =>
    expect(await s.query('SELECT n, site FROM $.t WHERE n >= 1000')).toHaveLength(odd.length),
  );
  const rows = await s.query('SELECT n, site, extra, dt FROM $.t');
  expect(rows.sort((a, b) => a[0] - b[0])).toEqual(
    [...Array(1000).fill('eu'), ...odd].map((site, n) => [`${n}`, site, n % 2 ? `${n}` : null, '24-02-29']),
  );
  const directories = async () =>
    (await filesBelow(files, root))
      .filter((path) => path.includes('/part-'))
      .map((path) => path.replace(/\/part-.*\.parquet$/, ''));
  expect(await directories()).toEqual(
    ['%2E.%2F..%2Fx', '%2E.', '%5F_HIVE_DEFAULT_PARTITION__', '%5Fhidden', 'a b%3A%252F%27%2A,}', 'eu'].map(
      (name) => `${topic}/24-02-29/${name}`,
    ),
  );
  const letters = await eventually(() => deadLetters(s));
  expect(letters.map(({ headers }) => headers['__connect.errors.exception.class.name']).sort()).toEqual([
    'bad-record',
    'value-not-held',
    'value-not-held',
  ]);

  expect((await s.millrace('pause', 't')).stdout).toContain('Paused');
  await produce(topic, [message(2000, 'eu'), message(2001, 'eu')]);
  expect(await s.status(topic)).toMatchObject({
    state: 'paused',
    lag: 2,
    rows: 1007,
    deadLetters: 1,
    table: `${s.name}.t`,
  });
  expect((await s.millrace('offsets', 'set', 't', '1009')).stdout).toContain('partition 0: 1008 -> 1009');
  await s.millrace('resume', 't');
  await eventually(async () => expect(await s.query('SELECT n FROM $.t WHERE n >= 2000')).toEqual([['2001']]));
  expect((await s.millrace('dead-letters', 'replay')).stdout).toContain(
    '0 replayed, 0 dropped for a newer row, 1 still unreadable',
  );
  expect((await s.millrace('compact', 't')).stdout).toContain('7 files became 6');
  expect(await s.query("SELECT count(*), sum(extra) FROM $.t WHERE site_part = 'eu'")).toEqual([['1001', '252001']]);

  s.configure({ sources: {}, sink: { ...sink, zone: 'UTC' } });
  expect(await s.millrace('check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('was made with `zone: "Asia/Tokyo"`'),
  });
});

test('kills at each step of a commit, and a frozen instance that wakes late, leave each record once and no stray file', async () => {
  const s = await Scenario.open();
  const { files, root } = lakeOf(s);
  const trap = await hdfsTrap();
  s.configure({ sources: {}, hdfs: trap.hdfs, sink: fileSink({ table: 't', path: `${root}/t/%{site}` }) });
  const topic = await numberedTopic(`${s.name}.numbers`, { partitions: 2 });
  await topic.send(100);
  await s.once();
  const startOnce = () => s.start('run', '--once', 'hdfs-sink');
  for (const step of Object.values(STEPS)) {
    await topic.send(100);
    const victim = startOnce();
    await trap.spring(victim, step, () => victim.stop('SIGKILL').then(() => false));
  }

  // It sleeps just before its manifest, and wakes when that number has been used and is free again.
  await topic.send(100);
  const frozen = startOnce();
  await trap.spring(frozen, STEPS.drafting, async () => (frozen.signal('SIGSTOP'), true));
  const successor = s.start('run', 'hdfs-sink');
  for (let commit = 0; commit < 3; commit++) {
    await topic.send(100);
    await eventually(() => topic.expectIn(s, 't'));
  }
  frozen.signal('SIGCONT');
  expect((await frozen.ended).code).toBe(0);
  expect((await successor.stop()).code).toBe(0);
  await topic.expectIn(s, 't');
  expect(await strayFiles(files, `${root}/t`)).toEqual([]);
});

test('a partition that a late writer points at a lost directory is pointed back, and half an ALTER parks nothing', async () => {
  const s = await Scenario.open();
  const { files, root } = lakeOf(s);
  const compaction = { files: 2, grace: '1ms' };
  s.configure({ sources: {}, sink: fileSink({ table: 't', path: `${root}/t/%{site}`, compaction }) });
  const topic = await numberedTopic(`${s.name}.numbers`, { sites: 1 });
  await s.once('drift-detector');
  const [runOnce, name, partition] = [inProcessSink(s, files), { database: s.name, name: 't' }, 'site_part=s0'];
  const commit = async () => {
    await topic.send(1);
    await runOnce();
    return (await s.metastore.getPartitions(await s.metastore.getTable(name), [partition]))[0].location;
  };
  const locations = [];
  // Each time, the directory from before the last merge has been removed and forgotten.
  for (const staleStandIn of [false, true]) {
    do locations.push(await commit());
    while (locations.at(-1).includes('.merged') === staleStandIn);
    await runOnce();
    await runOnce();
    const stale = locations.find((location) => location.includes('.merged') === staleStandIn);
    expect(await files.list(stale)).toEqual([]);
    await s.metastore.relocatePartition(name, partition, stale);
    locations.push(await commit());
    await topic.expectIn(s, 't');
  }

  const table = await s.metastore.getTable(name);
  vi.spyOn(s.metastore, 'getTable').mockResolvedValueOnce({ ...table, columns: table.columns.slice(0, -1) });
  await commit();
});
