import { STACK_CONFIG } from '@millrace/stack';
import fc from 'fast-check';
import { pause } from '@millrace/core';
import { KafkaSink, KafkaTableCatalog } from '@millrace/kafka';
import { expect, test, onTestFinished, vi } from 'vitest';
import { kafka, schemaById } from './mysql-capture-reader.js';
import { eventually, opsOf, Rig } from './mysql-capture-rig.js';

/** `@` is the case's own table. The list is the copies that must follow the first. */
const CASES = {
  indexed: ['ALTER TABLE @ ADD INDEX (n); CREATE INDEX v ON @ (v); OPTIMIZE TABLE @', []],
  added: ['ALTER TABLE @ ADD w INT AFTER id; UPDATE @ SET w = 1 WHERE id = 1', []],
  widened: [`ALTER TABLE @ MODIFY n BIGINT, MODIFY v VARCHAR(99); UPDATE @ SET n = 1e12 WHERE id = 1`, []],
  checked: ['ALTER TABLE @ MODIFY n INT CONSTRAINT pos CHECK (n>0); ALTER DATABASE CHARACTER SET utf8mb4', []],
  dropped: ['ALTER TABLE @ DROP v', []],
  ensured: ['CREATE TABLE IF NOT EXISTS @ (x INT)', []],
  defaulted: ['ALTER TABLE @ ADD qty INT NOT NULL DEFAULT 4', ['backfill']],
  returned: ['ALTER TABLE @ DROP v; ALTER TABLE @ ADD v VARCHAR(9)', ['backfill']],
  renamed: ['ALTER TABLE @ RENAME COLUMN v TO w', ['backfill']],
  narrowed: ['ALTER TABLE @ MODIFY v VARCHAR(1)', ['backfill']],
  narrowed_and_back: ['ALTER TABLE @ MODIFY v VARCHAR(1); ALTER TABLE @ MODIFY v VARCHAR(9)', ['backfill']],
  not_null: ['ALTER TABLE @ MODIFY v VARCHAR(9) NOT NULL', ['backfill']],
  retyped: ['ALTER TABLE @ MODIFY n TEXT', ['backfill']],
  rekeyed: ['ALTER TABLE @ DROP PRIMARY KEY, ADD PRIMARY KEY (n, id)', ['backfill']],
  unlogged: ['SET sql_log_bin = 0; ALTER TABLE @ ADD w INT DEFAULT 3; SET sql_log_bin = 1', ['backfill']],
  truncated: ['TRUNCATE @', ['truncate']],
  recreated: ['DROP TABLE @; CREATE TABLE @ (id INT PRIMARY KEY, n TEXT)', ['truncate']],
  partition_dropped: [
    `ALTER TABLE @ PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (2), PARTITION b VALUES LESS THAN MAXVALUE);
     ALTER TABLE @ DROP PARTITION a`,
    ['backfill'],
  ],
  swapped: [
    `CREATE TABLE _@_new LIKE @; ALTER TABLE _@_new ADD fee INT DEFAULT 2; INSERT INTO _@_new (id, n, v) SELECT * FROM @;
     RENAME TABLE @ TO _@_old, _@_new TO @; UPDATE @ SET fee = 9 WHERE id = 1; DROP TABLE _@_old`,
    ['backfill'],
  ],
};

test.each(['running', 'stopped'])('each kind of DDL is followed, at the cost it needs, while %s', async (state) => {
  const rig = await Rig.open();
  const each = async (sqlOf) => {
    for (const [table, [ddl]] of Object.entries(CASES)) await rig.sql(sqlOf(ddl).replaceAll('@', table));
  };
  await each(
    () => `CREATE TABLE @ (id INT PRIMARY KEY, n INT, v VARCHAR(9)); INSERT INTO @ VALUES (1, 1, 'one'), (2, 2, NULL)`,
  );
  await rig.once();
  const run = state === 'running' ? rig.start() : undefined;
  await each(
    (ddl) => `SET sql_mode = ''; INSERT INTO @ VALUES (3, 3, 'three'); ${ddl}; INSERT INTO @ (id, n) VALUES (4, 4)`,
  );
  await run?.stop();
  expect(await rig.once()).toEqual([]);
  for (const [table, [, costs]] of Object.entries(CASES)) {
    const { copies } = await rig.expectMirror(table);
    // A source that keeps up may finish a copy between two statements.
    expect([...new Set(copies)], table).toEqual(['first', costs].flat());
  }
  const admin = kafka.admin();
  const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(rig.topicOf('')));
  await admin.disconnect();
  expect(topics.sort()).toEqual(
    Object.keys(CASES)
      .map((table) => rig.topicOf(table))
      .sort(),
  );
});

test('new tables and columns are published with no further row, and a dropped table is marked', async () => {
  const rig = await Rig.open();
  await rig.once();
  rig.start();
  await rig.sql('CREATE TABLE t (id INT PRIMARY KEY, b TINYINT(1) DEFAULT FALSE)');
  await rig.until('t', 'streaming');
  await rig.sql('ALTER TABLE t ADD lat DECIMAL(8,6)');
  await eventually(async () => {
    const { id } = await (
      await fetch(`${STACK_CONFIG.registry.url}/subjects/${rig.topicOf('t')}-value/versions/latest`)
    ).json();
    expect((await schemaById(id)).columns).toEqual(['id', 'b', 'lat']);
  });
  await rig.sql(
    `INSERT INTO t (id) VALUES (1); CREATE TABLE c (PRIMARY KEY (id)) AS SELECT id FROM t; RENAME TABLE t TO u`,
  );
  await Promise.all([rig.until('t', 'dropped'), rig.until('c', 'streaming'), rig.until('u', 'streaming')]);
  const seen = await Promise.all(['t', 'c', 'u'].map(async (table) => opsOf((await rig.replay(table)).events)));
  expect(seen).toEqual(['c:1', 'c:1', 'r:1']);
  await rig.sql('DROP DATABASE $');
  await rig.until('u', 'dropped');
});

test('old events keep the columns that they had', async () => {
  const rig = await Rig.open();
  await rig.sql('CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)');
  await rig.once();
  await rig.sql('INSERT INTO t VALUES (1, 1, 2); ALTER TABLE t DROP a, ADD c INT; INSERT INTO t VALUES (2, 3, 4)');
  await rig.once();
  expect((await rig.replay()).events.map(({ after }) => after)).toEqual([
    { id: 1, a: 1, b: 2 },
    { id: 2, b: 3, c: 4 },
  ]);
});

test('random DDL among writes, copies and crashes always ends equal to MySQL', async () => {
  const rig = await Rig.open({ partitions: 2, snapshot: { chunkRows: 20 } });
  await rig.sql(`SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, a INT)`);
  await rig.fill('t', 'n, n', 200);
  const column = fc.constantFrom('a', 'b', 'c');
  const type = fc.constantFrom('TINYINT', 'INT', 'BIGINT', 'VARCHAR(2)', 'TEXT', 'INT DEFAULT 7', 'INT NOT NULL');
  const statement = fc.tuple(fc.nat(11), column, column, type, fc.nat(300)).map(
    ([kind, x, y, as, id]) =>
      [
        `ALTER TABLE t ADD ${x} ${as}`,
        `ALTER TABLE t ADD ${x} ${as} FIRST`,
        `ALTER TABLE t MODIFY ${x} ${as}`,
        `ALTER TABLE t DROP ${x}`,
        `ALTER TABLE t RENAME COLUMN ${x} TO ${y}`,
        `CREATE TABLE _t_gho LIKE t; INSERT INTO _t_gho SELECT * FROM t WHERE id <> ${id};
         RENAME TABLE t TO _t_del, _t_gho TO t; DROP TABLE _t_del`,
        `DELETE FROM t WHERE id % 50 = ${id % 50}`,
        `INSERT INTO t (id) VALUES (${id})`,
      ][kind] ?? `UPDATE t SET ${x} = id * ${id} WHERE id % 9 = ${id % 9}`,
  );
  const rounds = Number(process.env.MILLRACE_DDL_ROUNDS ?? 8);
  const round = fc.tuple(fc.array(statement, { minLength: 8, maxLength: 8 }), fc.integer({ min: 2, max: 9 }));
  for (const [statements, crashAt] of fc.sample(round, { numRuns: rounds, unbiased: true })) {
    const run = rig.start({ crashAt, maxBytes: 1 });
    for (const sql of statements) {
      // Many of them name a column that is not there, or is already.
      await rig.sql(`DO SLEEP(0.02); ${sql}`).then(
        () => rig.log.push(sql),
        () => {},
      );
    }
    await run.stop();
    expect(await rig.once()).toEqual([]);
    await rig.expectMirror();
  }
});

test('a backlog of schema changes is committed as it goes, however slow the registry', async () => {
  const rig = await Rig.open();
  await rig.sql('CREATE TABLE t (id INT PRIMARY KEY)');
  await rig.once();
  for (const n of [1, 2, 3, 4]) await rig.sql(`ALTER TABLE t ADD c${n} INT; INSERT INTO t (id) VALUES (${n})`);
  const { prototype } = KafkaTableCatalog;
  const real = Reflect.get(prototype, 'publish');
  const commits = vi.spyOn(KafkaSink.prototype, 'commit');
  const commitsBefore = [];
  const publish = vi.spyOn(prototype, 'publish').mockImplementation(async function (table, previous) {
    commitsBefore[table.columns.length - 1] = commits.mock.calls.length;
    await pause(300);
    return real.call(this, table, previous);
  });
  onTestFinished(() => [commits, publish].forEach((spy) => spy.mockRestore()));
  await rig.once();
  expect(commitsBefore[4]).toBeGreaterThan(commitsBefore[1]);
});
