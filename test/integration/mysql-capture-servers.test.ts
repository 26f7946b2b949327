import { parseConfig } from '@millrace/config';
import { checkMysqlSource, mysqlConfigText } from '@millrace/mysql';
import { startMysql } from '@millrace/stack';
import { createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, opsOf, Rig } from './mysql-capture-rig.js';
import { expectExactCopyThroughCrashes } from './mysql-capture-writes.js';

/** `plain` has MySQL's own default of no GTIDs. */
let primary, replica, plain;

beforeAll(async () => {
  const noGtids = { settings: { 'gtid-mode': 'OFF', 'enforce-gtid-consistency': 'OFF' } };
  [primary, replica, plain] = await Promise.all([startMysql(), startMysql(), startMysql(noGtids)]);
});

afterAll(() => Promise.all([primary, replica, plain].map((server) => server?.remove())));

const TABLE = 'CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)';

async function purge(rig) {
  await rig.sql('FLUSH BINARY LOGS');
  const [{ File }] = await rig.sql('SHOW BINARY LOG STATUS');
  // A file stays while an earlier dump still has it open.
  await eventually(async () => {
    await rig.sql(`PURGE BINARY LOGS TO '${File}'`);
    expect(await rig.sql('SHOW BINARY LOGS')).toHaveLength(1);
  });
}

test('without GTIDs, a copy under writes and crashes is exact too', async () => {
  const rig = await Rig.open({ url: plain.url, snapshot: { chunkRows: 100 } });
  await expectExactCopyThroughCrashes(rig);
});

test.each(['with', 'without'])(
  'a purged or reset binlog, %s GTIDs, leads to a copy that removes deleted rows',
  async (gtids) => {
    const rig = await Rig.open({ url: (gtids === 'with' ? primary : plain).url });
    await rig.sql(TABLE);
    await rig.once();
    await rig.sql('DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 0)');
    await purge(rig);
    await rig.once();
    const { copies, barriers } = await rig.expectMirror();
    expect(copies).toEqual(['first', 'backfill']);
    expect(barriers.map(({ gap }) => gap)).toEqual([undefined, undefined, true, undefined]);
    await rig.sql('DELETE FROM t WHERE id = 2; RESET BINARY LOGS AND GTIDS');
    await rig.once();
    await rig.expectMirror();
  },
);

test('a copy goes on when only the binlog before its checkpoint is purged', async () => {
  const rig = await Rig.open({ url: plain.url, snapshot: { chunkRows: 10, maxRowsPerSecond: 100 } });
  await rig.sql('CREATE TABLE t (id INT PRIMARY KEY, n INT)');
  await rig.fill('t', 'n, 0', 3000);
  const run = rig.start();
  await eventually(async () => expect(opsOf((await rig.replay()).events)).toMatch(/^r:1 /));
  await purge(rig);
  await rig.sql('UPDATE t SET n = 1 WHERE id = 1');
  await eventually(async () => expect(opsOf((await rig.replay()).events)).toContain('u:1'));
  await run.stop();
  await rig.once({ snapshot: {} });
  expect((await rig.expectMirror()).barriers).toHaveLength(2);
});

test("another server's checkpoint is refused without fencing its source, unless that server is adopted", async () => {
  const rig = await Rig.open({ url: plain.url });
  await rig.sql(TABLE);
  const run = rig.start();
  await rig.until('t', 'streaming');
  await expect(rig.start({ url: primary.url }).ended).rejects.toMatchObject({ code: 'wrong-origin' });
  await rig.sql('INSERT INTO t VALUES (3, 0)');
  await eventually(() => rig.expectMirror());
  expect(await run.stop()).toBe('stopped');
  rig.mysql = await rig.connect(primary.url);
  const [, , [{ uuid }]] = await rig.sql(`${TABLE}; SELECT @@server_uuid AS uuid`);
  await rig.once({ url: primary.url, adoptServer: uuid });
  expect((await rig.expectMirror()).copies).toEqual(['first', 'backfill']);
});

test('check reports every problem at once, and its remedies are enough', async () => {
  const rig = await Rig.open({ url: plain.url });
  await rig.sql(`${TABLE}; CREATE TABLE line (o INT, FOREIGN KEY (o) REFERENCES t (id) ON DELETE CASCADE);
    CREATE USER $ IDENTIFIED BY 'right'; SET GLOBAL binlog_row_metadata = 'MINIMAL', GLOBAL binlog_row_image = 'NOBLOB'`);
  const as = (password) => ({ url: `mysql://$:${password}@127.0.0.1:${plain.port}`, tables: ['$.*', '$.typo'] });
  const check = (password) => checkMysqlSource(rig.name, rig.config(as(password)).sources[rig.name]);
  expect((await check('wrong')).problems).toMatchObject([{ code: 'access-denied' }]);
  const { problems } = await check('right');
  for (const { remedy } of problems) await rig.sql(/(GRANT|SET PERSIST) .*;/.exec(remedy)[0]);
  expect(problems).toHaveLength(5);
  const found = await check('right');
  expect(found.problems).toEqual([]);
  expect(found.tables.map(({ table, key }) => `${table} ${key.join()}`).sort()).toEqual(['line ', 't 0']);
  expect(found.warnings.map(({ message }) => message).join('\n')).toMatch(
    /\.typo yet.*\n.*append.*line.*\n.*Foreign keys.*line/,
  );
  await rig.once(as('right'));
  await rig.expectMirror();
});

test('copies come from a lagging replica, which later takes over', async () => {
  const rig = await Rig.open({ url: primary.url });
  await rig.sql(`DROP DATABASE $; RESET BINARY LOGS AND GTIDS; CREATE DATABASE $; USE $; ${TABLE}`);
  const standby = await createConnection({ uri: replica.url, multipleStatements: true });
  rig.connections.push(standby);
  await standby.query(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ${primary.port},
    SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1`);
  const copying = rig.once({ snapshot: { url: replica.url } });
  await rig.until('t', 'copying');
  await standby.query('START REPLICA');
  await copying;
  const [[{ reads }]] = await standby.query(
    `SELECT COUNT_READ AS \`reads\` FROM performance_schema.table_io_waits_summary_by_table WHERE OBJECT_SCHEMA = '${rig.name}'`,
  );
  expect(Number(reads)).toBeGreaterThan(0);

  await standby.query('STOP REPLICA');
  await rig.sql('INSERT INTO t VALUES (3, 0)');
  await rig.once();
  await rig.sql('INSERT INTO t VALUES (4, 0)');
  rig.start({ url: replica.url });
  await eventually(() => expect(rig.log.join()).toContain('lacks transactions'));
  await standby.query('START REPLICA');
  await eventually(() => rig.expectMirror());
  await standby.query('STOP REPLICA');
  await rig.sql('USE $; INSERT INTO t VALUES (5, 0)', (rig.mysql = standby));
  expect(opsOf((await eventually(() => rig.expectMirror())).events)).toBe('r:1 r:2 c:3 c:4 c:5');
});

test('the text for a new config works as it is, and holds no password', async () => {
  const rig = await Rig.open({ url: plain.url });
  await rig.sql(`${TABLE}; CREATE USER $ IDENTIFIED BY 'p#w/d'; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO $;
    GRANT SELECT ON $.* TO $`);
  const text = await mysqlConfigText(`mysql://${rig.name}:p%23w%2Fd@127.0.0.1:${plain.port}`);
  expect(text).not.toMatch(/p(#|%23)w/);
  const { sources, sinks } = parseConfig(text, 'millrace.yaml', { env: { MYSQL_PASSWORD: 'p#w/d' }, directory: '.' });
  expect(await checkMysqlSource('mysql', sources.mysql)).toMatchObject({ problems: [], tables: [{ table: 't' }] });
  expect(Object.values(sinks)).toMatchObject([{ topics: [`mysql.${rig.name}.*`], database: rig.name }]);
});
