import { expect } from 'vitest';
import { Random } from './random-tables.js';
import { eventually, Scenario } from './scenario.js';

export const TABLES = ['a', 'b'];
const NAMES = ['c1', 'c2', 'c3', 'c4', 'c5', 'C1'];
const TYPES =
  `TINYINT INT BIGINT INT_UNSIGNED BIGINT_UNSIGNED DECIMAL(6,2) DECIMAL(12,4) DECIMAL(50,2) FLOAT DOUBLE CHAR(4) VARCHAR(3) VARCHAR(40) TEXT
  BINARY(4) BLOB DATE DATETIME DATETIME(3) TIMESTAMP TIME YEAR BIT(1) BIT(9) ENUM('7','a') ENUM('a','7','b') SET('7','a')`
    .split(/\s+/)
    .map((type) => type.replace('_', ' '));
const VALUES = ["'2024-02-29 01:02:03.456'", "'1234.567'", "'-70000'", "'7'", "'a'", "'é '", '1', 'NULL'];
const SERVICES = ['mysql-source', 'drift-detector', 'acid-ingester'];

export const create = (table) =>
  `CREATE TABLE ${table} (id INT, k SMALLINT NOT NULL DEFAULT 0, c1 INT, c2 VARCHAR(40), PRIMARY KEY (id))`;

/** MySQL refuses many of these, since they take no account of the columns that a table has. */
export function randomDdl(r) {
  const [t, c, other, type] = [r.pick(TABLES), r.pick(NAMES), r.pick(NAMES), r.pick(TYPES)];
  const place = r.pick(['', '', 'FIRST', 'AFTER id']);
  const rest = r.pick(['NULL', 'NULL', 'NOT NULL', "NULL DEFAULT '7'", "NOT NULL DEFAULT '7'"]);
  const alter = (change) => `ALTER TABLE ${t} ${change}`;
  return r.pick([
    ...r.many(4, () => alter(`ADD COLUMN ${c} ${type} ${rest} ${place}`)),
    ...r.many(4, () => alter(`MODIFY ${c} ${type} ${rest} ${place}`)),
    ...r.many(2, () => alter(`DROP COLUMN ${c}`)),
    alter(`RENAME COLUMN ${c} TO ${other}`),
    alter(`RENAME COLUMN ${c} TO ${other}, RENAME COLUMN ${other} TO ${c}`),
    alter(`CHANGE ${c} ${other} ${type} ${rest}`),
    alter(`DROP COLUMN ${c}, ADD COLUMN ${c} ${type}`),
    alter(`ADD COLUMN ${c} BIGINT AS (id * 2) ${r.pick(['VIRTUAL', 'STORED'])}`),
    alter(`MODIFY id ${r.pick(['SMALLINT', 'INT', 'BIGINT', 'DECIMAL(22,1)', 'VARCHAR(12)'])} NOT NULL`),
    alter(`DROP PRIMARY KEY, ADD PRIMARY KEY (${r.pick(['id', 'k, id'])})`),
    `${alter('DROP PRIMARY KEY')}; UPDATE ${t} SET k = k + 1; ${alter('ADD PRIMARY KEY (id, k)')}`,
    alter(`CONVERT TO CHARACTER SET ${r.pick(['latin1', 'ascii', 'utf8mb4'])}`),
    alter(r.pick(['ADD INDEX by_k (k)', 'DROP INDEX by_k', 'ENGINE = InnoDB', `ALTER ${c} SET DEFAULT '1'`])),
    r.pick([`TRUNCATE ${t}`, `DROP TABLE ${t}; ${create(t)}`, 'RENAME TABLE a TO _a_old, b TO a, _a_old TO b']),
    `DROP TABLE IF EXISTS _${t}_gho; CREATE TABLE _${t}_gho LIKE ${t}; ALTER TABLE _${t}_gho ADD ${c} ${type} ${rest};
      INSERT IGNORE INTO _${t}_gho (id, k) SELECT id, k FROM ${t}; RENAME TABLE ${t} TO _${t}_del, _${t}_gho TO ${t}; DROP TABLE _${t}_del`,
  ]);
}

export async function write(s, r) {
  const table = r.pick(TABLES);
  const columns = (await s.sql(`SHOW COLUMNS FROM ${table}`)).filter(
    ({ Field, Extra }) => Field !== 'id' && !Extra.includes('GENERATED'),
  );
  const assignments = () => columns.map(({ Field }) => `${Field} = ${r.pick(VALUES)}`).join();
  for (let left = r.int(1, 6); left > 0; left--) {
    const id = r.int(1, 40);
    const insert = `INSERT IGNORE INTO ${table} SET id = ${id}, ${assignments()}`;
    await s.sql(
      r.pick([
        insert,
        insert,
        insert,
        `UPDATE IGNORE ${table} SET ${assignments()} WHERE id % 7 = ${id % 7}`,
        `DELETE FROM ${table} WHERE id = ${id}`,
      ]),
    );
  }
}

/** Random DDL among writes, stops and kills. After each catch-up, MySQL's current columns give MySQL's rows. */
export async function followsRandomDdl(changes, changesPerCheck) {
  const r = new Random(changes);
  const s = await Scenario.open({
    kafka: { brokers: ['127.0.0.1:9092'], topics: { partitions: 2 } },
    source: { snapshot: { chunkRows: 7 } },
    sink: { commitInterval: '100ms' },
  });
  await s.sql(`SET sql_mode = ''; ${TABLES.map(create).join(';')}`);
  const running = new Map(SERVICES.map((service) => [service, s.start('run', service)]));
  const history = [];
  const expectMirrors = async () => {
    for (const table of TABLES) await s.expectMirror(table);
  };
  while (history.length < changes) {
    await write(s, r);
    const ddl = randomDdl(r);
    if (!(await s.sql(ddl).catch((error) => (error.sqlState ? undefined : Promise.reject(error))))) continue;
    history.push(ddl);
    if (r.oneIn(2)) await write(s, r);
    const service = r.pick(SERVICES);
    if (!running.has(service)) {
      running.set(service, s.start('run', service));
    } else if (r.oneIn(6)) {
      expect(running.get(service).running, running.get(service).stderr).toBe(true);
      await running.get(service).stop(r.pick(['SIGKILL', 'SIGTERM']));
      running.delete(service);
    }
    if (history.length % changesPerCheck !== 0) continue;
    try {
      // A mirror that is right only for a moment would pass the first check, so `--once` and a second one follow.
      for (const stopped of SERVICES.filter((name) => !running.has(name)))
        running.set(stopped, s.start('run', stopped));
      await eventually(expectMirrors, changesPerCheck * 20_000);
      await Promise.all([...running.values()].map((process) => process.stop()));
      await s.once();
      await expectMirrors();
      for (const name of SERVICES) running.set(name, s.start('run', name));
    } catch (error) {
      console.error(`After change ${history.length}:\n${history.slice(-changesPerCheck).join('\n')}`);
      throw error;
    }
  }
  expect((await s.tables()).filter((name) => !name.includes('__old_'))).toEqual(TABLES);
}
