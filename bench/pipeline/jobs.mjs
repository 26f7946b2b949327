/** From MySQL to tables that Hive can query. */
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { configSchema } from '@millrace/config';
import { HiveServer } from '@millrace/hive';
import { STACK_CONFIG } from '@millrace/stack';
import { WebHdfs } from '@millrace/storage';
import { COLUMNS, DATABASE, repeated, STEP, TABLE, tableOf, WIDE } from '../capture/orders.mjs';
import { onOwnMysql, runSql, totalsIn } from '../capture/race.mjs';
import { logger } from '../report.mjs';
import { debeziumAndHive, millrace, oneProcess } from './contenders.mjs';
import { judge } from './judge.mjs';
import { DECIMAL_HEAVY, NARROW, ODD, TEXT_HEAVY } from './shapes.mjs';

const STACK = configSchema.parse(STACK_CONFIG);

/** The rows are made in one table, and then shared out if there are to be more. */
async function fill(mysql, { columns, rows, tableCount }) {
  const { setUp, totals, checksumOf } = tableOf(columns);
  const calls = repeated(rows, STEP, `CALL add_rows(base, ${Math.min(rows, STEP)})`);
  await runSql(mysql, `SET sql_log_bin = 0; ${setUp}\n${calls}`);
  const expected = { changes: rows, ...(await totalsIn(mysql, totals)) };
  if (tableCount === 1) return { tables: [TABLE], expected, checksumOf };
  const tables = Array.from({ length: tableCount }, (_, n) => `${TABLE}_${String(n).padStart(4, '0')}`);
  const each = rows / tableCount;
  const shares = tables.map(
    (table, n) => `CREATE TABLE ${table} LIKE ${TABLE};
      INSERT INTO ${table} SELECT * FROM ${TABLE} WHERE id BETWEEN ${n * each + 1} AND ${(n + 1) * each};`,
  );
  await runSql(mysql, `SET sql_log_bin = 0; USE ${DATABASE}; ${shares.join('\n')} DROP TABLE ${TABLE}`);
  return { tables, expected, checksumOf };
}

function addedUp(steps, rows) {
  const sum = (valueOf) => steps.reduce((total, step) => total + valueOf(step), 0);
  const cpuSeconds = sum((step) => step.cpuSeconds);
  return {
    warm: 1 / sum((step) => 1 / step.warm),
    whole: rows / cpuSeconds,
    cpuSeconds,
    seconds: sum((step) => step.seconds),
    peakMegabytes: Math.max(...steps.map((step) => step.peakMegabytes)),
  };
}

async function race(job, { mysql, topics, prefix }) {
  const { name, rows, contenders } = job;
  logger.info({}, `${name}: filling the table`);
  const filled = await fill(mysql, job);
  const [hive, files] = [await HiveServer.connect(STACK.hive), new WebHdfs(STACK.hdfs)];
  const figures = [];
  try {
    for (const [index, contender] of contenders.entries()) {
      const database = `${prefix}_${'abc'[index]}`;
      const work = { ...job, ...filled, mysql, topics, hive, files, database, folder: join(job.folder, database) };
      await mkdir(work.folder, { recursive: true });
      try {
        const steps = await contender.run(work);
        const parts = steps.map((step) => `${step.cpuSeconds.toFixed(1)} CPU-s in ${step.seconds.toFixed(1)} s`);
        logger.info({}, `${name}: ${contender.name} took ${parts.join(', ')}`);
        await judge(work, database);
        figures.push({ name: contender.name, ...addedUp(steps, rows) });
      } finally {
        for (const made of [database, `${database}_state`]) await hive.rows(`DROP DATABASE IF EXISTS ${made} CASCADE`);
        await topics.deleteAll(database);
      }
    }
  } finally {
    await Promise.all([hive.close(), files.close()]);
  }
  return figures;
}

export const pipelineJobs = [
  { name: 'e2e', about: 'a table of 12 columns', rows: 3_000_000, byDefault: true },
  { name: 'e2e-tiny', about: 'the same', rows: 100 },
  { name: 'e2e-narrow', about: 'two integers', rows: 4_000_000, columns: NARROW },
  { name: 'e2e-wide', about: '200 columns', rows: 200_000, columns: WIDE },
  { name: 'e2e-text', about: '1.3 KB of text a row', rows: 400_000, columns: TEXT_HEAVY },
  { name: 'e2e-decimal', about: '16 decimals', rows: 1_000_000, columns: DECIMAL_HEAVY },
  { name: 'e2e-odd', about: 'a random text key, other charsets, sparse columns', rows: 1_000_000, columns: ODD },
  { name: 'e2e-tables', about: '1,000 tables', rows: 1_000_000, tableCount: 1000 },
].map((job) => ({
  columns: COLUMNS,
  tableCount: 1,
  servers: ['kafka', 'registry', 'hiveserver'],
  contenders: [millrace, oneProcess, debeziumAndHive],
  run: onOwnMysql(race),
  ...job,
  about: `MySQL to Hive: ${job.about}`,
}));
