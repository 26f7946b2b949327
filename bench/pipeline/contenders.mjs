/** `run(work)` takes the tables from MySQL into `work.database`, and gives the figures of each process that it used. */
import { join } from 'node:path';
import { STACK_CONFIG } from '@millrace/stack';
import { debeziumLean } from '../capture/debezium.mjs';
import { DATABASE, TABLE } from '../capture/orders.mjs';
import { enter, runSql } from '../capture/race.mjs';
import { bytesIn, drive, hiveStreaming } from '../ingest/drivers.mjs';
import { millraceCommand } from '../logs/shippers.mjs';
import { figuresOf, watch } from '../measure.mjs';
import { hiveColumns } from './judge.mjs';

async function runMillrace({ folder, database, mysql }, services, progress) {
  const sections = {
    hive: { ...STACK_CONFIG.hive, stateDatabase: `${database}_state` },
    cacheDirectory: join(folder, 'cache'),
    sources: { [database]: { type: 'mysql', url: mysql.url, tables: `${DATABASE}.${TABLE}*` } },
    sinks: { [database]: { type: 'acid', topics: `${database}.${DATABASE}.*`, database } },
  };
  const command = await millraceCommand(folder, sections, ...services);
  return watch({ command, log: join(folder, 'output.log'), progress });
}

const withoutRates = ({ cpuSeconds, peakMegabytes, seconds }) => ({ cpuSeconds, peakMegabytes, seconds });

/** The three services, each in a process of its own. */
export const millrace = {
  name: 'millrace',
  async run(work) {
    const { topics, files, database, tables, rows } = work;
    const step = async (service, progress) => {
      const watched = await runMillrace(work, [service], tables.length === 1 ? progress : undefined);
      return tables.length === 1 ? figuresOf(watched, rows) : withoutRates(watched);
    };
    return [
      await step('mysql-source', () => topics.end(`${database}.${DATABASE}.${TABLE}`)),
      { ...withoutRates(await runMillrace(work, ['drift-detector'])), warm: Infinity },
      await step('acid-ingester', () => bytesIn(files, `/warehouse/managed/${database}.db/${TABLE}`)),
    ];
  },
};

export const oneProcess = { name: 'one-process', run: async (work) => [withoutRates(await runMillrace(work, []))] };

/** Nothing joins the two: Hive's writer has the rows in memory, and reads no topic. It compresses, as Millrace does. */
export const debeziumAndHive = {
  name: 'debezium+hive',
  async run(work) {
    const { mysql, hive, folder, database, columns, tables, rows, expected, checksumOf } = work;
    const debezium = await enter(debeziumLean, { ...work, source: database, manyTables: tables.length > 1 });
    const captured = figuresOf(await debezium.capture(expected), rows);
    await debezium.check(expected, checksumOf);

    const text = join(folder, 'rows.txt');
    const values = columns.map(({ name }) => `IFNULL(${name}, '\\\\N')`);
    const selects = tables.map((table) => `SELECT CONCAT_WS('|', ${values.join()}) FROM ${DATABASE}.${table};`);
    await runSql(mysql, selects.join('\n'), text);
    await hive.rows(`CREATE DATABASE ${database}`);
    for (const table of tables) {
      await hive.rows(`CREATE TABLE ${database}.${table} (${hiveColumns(columns)}) STORED AS ORC
        TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true')`);
    }
    return [captured, figuresOf(await drive(hiveStreaming, { ...work, codec: 'zlib', input: { text } }), rows)];
  },
};
