/** Hive and MySQL each spell a row in the same way, and sum the checksums. */
import assert from 'node:assert/strict';
import { DATABASE } from '../capture/orders.mjs';
import { totalsIn } from '../capture/race.mjs';

const asText = (name) => `CAST(${name} AS string)`;

function kindOf({ name, type }) {
  const [, base, size] = /^(\w+)(\(\d+,\d+\))?/.exec(type);
  const plain = { inMysql: name, inHive: asText(name) };
  if (base.endsWith('INT') || base === 'DATE') return { hiveType: base, ...plain };
  if (base === 'DECIMAL') return { hiveType: base + size, ...plain };
  if (base === 'DOUBLE') {
    const digits = `FLOOR(${name} * 1e12)`;
    return { hiveType: base, inMysql: `CAST(${digits} AS SIGNED)`, inHive: asText(digits) };
  }
  if (base !== 'DATETIME') return { hiveType: 'string', inMysql: name, inHive: name };
  return { ...plain, hiveType: 'timestamp', inMysql: `TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM ${name}))` };
}

export const hiveColumns = (columns) => columns.map((column) => `${column.name} ${kindOf(column).hiveType}`).join();

/** A query takes Hive half a second, so of many tables it reads every twentieth. */
export async function judge({ mysql, hive, columns, tables }, database) {
  const totals = (side) => {
    const values = columns.map((column) => `COALESCE(${kindOf(column)[side]}, 'null')`);
    return `SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', ${values.join()}))) FROM`;
  };
  assert.deepEqual((await hive.rows(`SHOW TABLES IN ${database}`)).flat(), tables);
  for (const table of tables.filter((_, index) => index % 20 === 0)) {
    const [[rows, checksum]] = await hive.rows(`${totals('inHive')} ${database}.${table}`);
    assert.deepEqual(
      { table, rows: Number(rows), checksum: BigInt(checksum) },
      { table, ...(await totalsIn(mysql, `${totals('inMysql')} ${DATABASE}.${table}`)) },
    );
  }
}
