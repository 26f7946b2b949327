import { pause, Turns } from '@millrace/core';
import { createConnection } from 'mysql2/promise';
import * as drifting from '../../support/random-ddl.js';
import { Random } from '../../support/random-tables.js';
import { Ledger } from './ledger.js';

const FIRST_ROWS = 2000;
/** A shutdown, a deadlock with DDL, and a statement that a shutdown interrupted. */
const PASSING_STATES = ['08S01', '40001', '70100'];
export const LEDGER_COLUMNS = ['site', 'big', 'amount', 'note', 'at'];

/** Each write has a `v` of its own, and its other values follow from that. Hive prints them the same way. */
function valuesOf(v) {
  const n = Math.abs(v);
  const digits = String(n % 1000).padStart(3, '0');
  return [
    `s${n % 2}`,
    String(2n ** 62n + BigInt(v)),
    `${v}123456789012.${digits}7`,
    n % 11 ? `é😀\t'${v}\\` : null,
    `2024-03-10 02:30:0${n % 10}.${digits}009`,
  ];
}

const factOf = (op, id, v) => [`${op} ${id} ${v}`, JSON.stringify(valuesOf(v))];

/**
 * Changes the table `t` in transactions, and keeps their ledger. It takes only DDL that costs no copy, since a copy
 * would mend a mirror's faults. The tables of `drifting` take any DDL, and are compared with MySQL alone.
 */
export class MysqlWorkload {
  ledger = new Ledger();
  /** Whoever stops MySQL takes a turn, so that no change of several statements is left half done. */
  schemaTurns = new Turns();
  random = new Random(1);
  ddlRandom = new Random(2);
  /** The read of each first row, by id. */
  reads = new Map();
  harmlessSteps = 0;
  lastV = 0;

  constructor(s, history, driftingTables) {
    Object.assign(this, { s, history, driftingTables });
  }

  async create() {
    const { s } = this;
    await s.sql(`CREATE TABLE t (id INT PRIMARY KEY, v INT, site CHAR(2), big BIGINT, amount DECIMAL(30,4),
      note VARCHAR(40), at DATETIME(6)); CREATE TABLE outcomes (number INT PRIMARY KEY)`);
    const ids = Array.from({ length: FIRST_ROWS }, (_, index) => index + 1);
    await s.sql('INSERT INTO t VALUES ?', [ids.map((id) => [id, -id, ...valuesOf(-id)])]);
    for (const id of ids) this.reads.set(id, this.ledger.add('succeeded', factOf('r', id, -id)));
    for (const table of this.driftingTables) await s.sql(drifting.create(table));
  }

  async run(stop) {
    await Promise.all([
      this.repeat(stop, 100, (sql) => this.transact(sql)),
      this.repeat(stop, 2000, (sql) => this.schemaTurns.take(() => this.drift(sql))),
    ]);
    await this.resolveUnknown();
  }

  async repeat(stop, intervalMs, step) {
    const { mysqlUrl, name } = this.s;
    const options = { uri: `${mysqlUrl}/${name}`, multipleStatements: true, allowPublicKeyRetrieval: true };
    while (!stop.aborted) {
      let mysql;
      try {
        mysql = await createConnection(options);
        mysql.on('error', () => {});
        const sql = async (text, values) => (await mysql.query(text, values))[0];
        await sql("SET sql_mode = ''");
        for (; !stop.aborted; await pause(intervalMs, stop)) await step(sql);
      } catch (error) {
        if (error.sqlState && !PASSING_STATES.includes(error.sqlState)) throw error;
        await pause(500, stop);
      } finally {
        mysql?.destroy();
      }
    }
  }

  async transact(sql) {
    const { random } = this;
    const operation = this.ledger.add('failed');
    await sql('BEGIN; INSERT INTO outcomes VALUES (?)', [operation.number]);
    // Half of the changes meet on a few keys.
    const ids = random.many(random.int(1, 5), () => random.int(1, random.oneIn(2) ? 30 : FIRST_ROWS * 1.2));
    for (const id of ids) operation.facts.push(await this.change(sql, id, random.oneIn(3)));
    if (random.oneIn(10)) return sql('ROLLBACK');
    // A first row that is changed before the copy reaches it is never read.
    for (const id of ids) if (this.reads.has(id)) this.reads.get(id).outcome = 'unknown';
    operation.outcome = 'unknown';
    await sql('COMMIT');
    operation.outcome = 'succeeded';
  }

  async change(sql, id, deletes) {
    const [old] = await sql('SELECT * FROM t WHERE id = ?', [id]);
    if (old && deletes) {
      await sql('DELETE FROM t WHERE id = ?', [id]);
      return factOf('d', id, old.v);
    }
    const v = ++this.lastV;
    const row = { id, v, ...Object.fromEntries(valuesOf(v).map((value, index) => [LEDGER_COLUMNS[index], value])) };
    for (const name of Object.keys(old ?? {})) if (name.startsWith('extra')) row[name] = v % 100;
    await sql(old ? 'UPDATE t SET ? WHERE id = ?' : 'INSERT INTO t SET ?', [row, id]);
    return factOf(old ? 'u' : 'c', id, v);
  }

  async drift(sql) {
    const { ddlRandom: random } = this;
    if (this.driftingTables.length === 0) return;
    await drifting.write({ sql }, random);
    if (random.oneIn(2)) return;
    const ddl = random.oneIn(4) ? this.harmlessDdl() : drifting.randomDdl(random);
    // MySQL refuses many of the random ones.
    const refusal = await sql(ddl).then(
      () => undefined,
      (error) => (error.sqlState ? error : Promise.reject(error)),
    );
    if (!refusal) this.history.note(`DDL: ${ddl}`);
  }

  /** Each extra column is added, widened, and dropped once two more have come. */
  harmlessDdl() {
    const step = this.harmlessSteps++;
    const column = Math.floor(step / 3);
    return [
      `ALTER TABLE t ADD extra${column} SMALLINT`,
      `ALTER TABLE t MODIFY extra${column} BIGINT`,
      `ALTER TABLE t DROP extra${column - 2}`,
    ][step % 3];
  }

  /** MySQL itself says what became of the commits whose reply was lost. */
  async resolveUnknown() {
    this.s.mysql.destroy();
    await this.s.connectMysql();
    for (const operation of this.ledger.operations.slice(FIRST_ROWS)) {
      if (operation.outcome !== 'unknown') continue;
      const rows = await this.s.sql('SELECT 1 FROM outcomes WHERE number = ?', [operation.number]);
      operation.outcome = rows.length > 0 ? 'succeeded' : 'failed';
      this.history.note(`Transaction ${operation.number} had an unknown outcome, and ${operation.outcome}.`);
    }
  }
}
