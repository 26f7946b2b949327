import { expect, test } from 'vitest';
import { createTopic, deadLetters, produce, record, registered } from '../support/foreign-topic.js';
import { Scenario } from '../support/scenario.js';

test('plain records land once, mixed schema versions share a file, and bad ones become dead letters', async () => {
  const s = await Scenario.open({ sources: {} });
  const topic = `${s.name}.clicks`;
  await createTopic(topic, 2);
  const v1 = await registered(`${topic}-value`, record({ n: 'int' }));
  const v2 = await registered(`${topic}-value`, record({ n: 'long', Page: ['null', 'string'] }));
  const values = Array.from({ length: 1000 }, (_, n) => (n % 2 ? v2({ n, Page: 'p' }) : v1({ n })));
  const bad = [Buffer.from('{"n":1}'), v2({ n: 1, Page: 'cut' }).subarray(0, -1)];
  await produce(topic, [...bad.map((value) => ({ value, partition: 0 })), ...values.map((value) => ({ value }))]);
  await s.once();
  await s.once();
  const table = `${s.name}_clicks`;
  expect(await s.columns(table)).toEqual(['n bigint', 'page string']);
  expect(
    await s.query(
      `SELECT count(*), count(DISTINCT n), count(page), count(DISTINCT INPUT__FILE__NAME) < 4 FROM $.${table}`,
    ),
  ).toEqual([['1000', '1000', '500', 'true']]);
  const letters = await deadLetters(s);
  expect(
    letters.map(({ headers }) => `${headers['__connect.errors.topic']}@${headers['__connect.errors.offset']}`),
  ).toEqual([`${topic}@0`, `${topic}@1`]);
  expect(letters[0].value).toBe('{"n":1}');
});

test('a topic of mostly bad records is parked, and no other, and what expires meanwhile is not passed over', async () => {
  const s = await Scenario.open({ sources: {} });
  for (const [name, bad] of [
    ['good', 0],
    ['bad', 900],
  ]) {
    const topic = s.topicOf(name);
    await createTopic(topic);
    const encode = await registered(`${topic}-value`, record({ n: 'int' }));
    await produce(
      topic,
      Array.from({ length: 1000 }, (_, n) => ({ value: n < bad ? 'text' : encode({ n }) })),
    );
  }
  expect(await s.millrace('run', '--once')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('900 of the first 1000 records'),
  });
  expect([await s.count(`${s.name}_${s.name}_good`), await s.count(`${s.name}_${s.name}_bad`)]).toEqual([1000, 0]);
  await s.expire('bad');
  expect(await s.millrace('run', '--once', 'acid-ingester')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('are gone from topic'),
  });
});

test('a value that Hive cannot hold is NULL, counted, and sent as a notice', async () => {
  const s = await Scenario.open();
  await s.sql(`SET sql_mode = ''; CREATE TABLE t (at DATETIME(6) PRIMARY KEY, n INT);
    INSERT INTO t VALUES ('0000-00-00', 1), ('1969-12-31 23:59:59.5', 2), ('1969-12-31 23:59:59.6', 3), ('1970-01-01', 4)`);
  await s.once();
  expect(await s.status(s.topicOf('t'))).toMatchObject({ unheldValues: 3 });
  const notices = (await deadLetters(s)).map(({ value }) => JSON.parse(value).value.slice(0, 21));
  expect(notices.sort()).toEqual(['0000-00-00 00:00:00.0', '1969-12-31 23:59:59.5', '1969-12-31 23:59:59.6']);
  await s.sql('UPDATE t SET n = 20 WHERE n = 2; DELETE FROM t WHERE n = 1');
  await s.once();
  expect(await s.expectMirror('t')).toBe(3);
});

test("someone else's table is refused, unless it is to be adopted, and a renamed sink does not replay", async () => {
  const s = await Scenario.open({ sink: { mode: 'append' } });
  await s.sql('CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)');
  await s.query('CREATE DATABASE $');
  await s.query("CREATE TABLE $.t (note string, id bigint) STORED AS ORC TBLPROPERTIES ('transactional'='true')");
  expect(await s.millrace('run', '--once')).toMatchObject({ code: 1, stderr: expect.stringContaining('adopt: true') });
  s.configure({ sink: { mode: 'append', adopt: true } });
  await s.once();
  s.configure({ sink: { topics: ['none'] }, sinks: { renamed: { mode: 'append', adopt: true } } });
  expect(await s.millrace('run', '--once')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`belongs to sink ${s.name} `),
  });
  expect(await s.query('SELECT note, id FROM $.t')).toEqual([[null, '1']]);
});

test('records that expired before they were read stop a mirror, and the remedy mends it', async () => {
  const s = await Scenario.open();
  await s.sql('CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)');
  await s.once();
  await s.sql('INSERT INTO t VALUES (2)');
  await s.once('mysql-source');
  await s.expire('t');
  expect((await s.millrace('run', '--once')).code).toBe(1);
  expect(await s.status(s.topicOf('t'))).toMatchObject({
    state: 'parked',
    retentionLeftSeconds: 0,
    error: { code: 'records-lost', remedy: expect.stringContaining(`offsets set ${s.name}.t earliest --lost`) },
  });
  expect((await s.millrace('offsets', 'set', `${s.name}.t`, 'earliest', '--lost')).stdout).toContain(
    'copies the table again',
  );
  await s.once();
  expect(await s.expectMirror('t')).toBe(2);
});
