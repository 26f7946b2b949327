import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { configSchema } from '@millrace/config';
import { HiveServer } from '@millrace/hive';
import { STACK_CONFIG } from '@millrace/stack';
import { WebHdfs } from '@millrace/storage';
import { figuresOf } from '../measure.mjs';
import { logger } from '../report.mjs';
import { bytesIn, drive, hiveStreaming } from './drivers.mjs';
import { culvert, orders, writeInput } from './tables.mjs';

const SCANS = 3;
const STACK = configSchema.parse(STACK_CONFIG);

const millrace = {
  name: 'millrace',
  command: (args, input) => [process.execPath, join(import.meta.dirname, 'millrace-driver.mjs'), ...args, input.avro],
};

const inputs = new Map();

async function runIngest({ name: job, table, codec, rows, contenders, folder }) {
  await mkdir(folder, { recursive: true });
  if (!inputs.has(table)) inputs.set(table, await writeInput(table, rows, folder));
  const database = `bench_${randomBytes(4).toString('hex')}`;
  const columns = Object.entries(table.columns).map((column) => column.join(' '));
  const [hive, files] = [await HiveServer.connect(STACK.hive), new WebHdfs(STACK.hdfs)];
  await hive.rows(`CREATE DATABASE ${database}`);
  try {
    const results = [];
    for (const { name, command } of contenders) {
      logger.info({}, `${job}: ${name}`);
      await hive.rows(`CREATE TABLE ${database}.${name} (${columns.join()}) ${table.layout} STORED AS ORC
        TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true')`);
      const work = { database, tables: [name], partition: table.partition, codec, rows, folder };
      const watched = await drive({ name, command }, { ...work, input: inputs.get(table) });
      const fileBytes = await bytesIn(files, `/warehouse/managed/${database}.db/${name}`);
      results.push({ name, ...figuresOf(watched, rows), fileBytes, scanSeconds: Infinity });
    }
    await scan(hive, database, table, rows, results);
    return results;
  } finally {
    await hive.rows(`DROP DATABASE ${database} CASCADE`);
    await Promise.all([hive.close(), files.close()]);
  }
}

/** Hive reads every value of each table, in turn. The sums must agree, and each table keeps its best time. */
async function scan(hive, database, table, rows, results) {
  const sums = new Set();
  for (let round = 0; round < SCANS; round++) {
    for (const result of results) {
      const started = performance.now();
      const [[count, sum]] = await hive.rows(
        `SELECT count(*), sum(hash(${Object.keys(table.columns).join()})) FROM ${database}.${result.name}`,
      );
      result.scanSeconds = Math.min(result.scanSeconds, (performance.now() - started) / 1000);
      if (Number(count) !== rows || sums.add(sum).size > 1)
        throw new Error(
          `Hive reads other rows from ${result.name}: ${count} of ${rows}, sums ${[...sums].join(' and ')}.`,
        );
    }
  }
  const wrongBucket = `${table.bucket} <> shiftright(ROW__ID.bucketid, 16) & 4095`;
  for (const { name } of table.layout ? results : []) {
    if ((await hive.rows(`SELECT count(*) FROM ${database}.${name} WHERE ${wrongBucket}`))[0][0] !== '0')
      throw new Error(`${name} put rows in the wrong buckets.`);
  }
}

export const ingestJobs = [
  { name: 'culvert', about: "into culvert's 32-bucket table, uncompressed", table: culvert, codec: 'none' },
  { name: 'orders', about: 'into a 12-column table, uncompressed', table: orders, codec: 'none' },
  { name: 'culvert-z', about: "into culvert's table, with zlib", table: culvert, codec: 'zlib' },
  { name: 'orders-z', about: 'into the 12-column table, with zlib', table: orders, codec: 'zlib' },
].map((job) => ({
  rows: 4_000_000,
  servers: ['hiveserver'],
  contenders: [millrace, hiveStreaming],
  run: runIngest,
  ...job,
}));
