import assert from 'node:assert/strict';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { startMysql } from '@millrace/stack';
import { createConnection } from 'mysql2/promise';
import { DATABASE, tableOf, repeated, STEP, TABLE } from '../capture/orders.mjs';
import { runSql } from '../capture/race.mjs';
import { figuresOf, peakMegabytesOf, watch } from '../measure.mjs';
import { logger } from '../report.mjs';
import { NAMES, TOTALS, totalsOf } from './outputs.mjs';
import { startSqoop } from './sqoop.mjs';

const CLI = join(import.meta.dirname, '../../apps/cli/bin/millrace.js');
const FORMAT_FLAGS = { text: '--as-textfile', avro: '--as-avrodatafile', parquet: '--as-parquetfile' };
/** The notes hold commas. */
const DELIMITERS = ['--fields-terminated-by', '|'];
const EXPORT_TUNING = ['-Dsqoop.export.records.per.statement=1000', '-Dsqoop.export.statements.per.transaction=10'];

/** `measure` runs `work.args`, and calls `work.reset` before each time. */
const millrace = {
  name: 'millrace',
  async measure({ args, reset, progress, rows, folder }) {
    await reset();
    const began = performance.now();
    const command = ['env', `HOME=${folder}`, process.execPath, CLI, ...args];
    const watched = await watch({ command, log: join(folder, 'millrace.log'), progress });
    // Unlike Sqoop's, these two count the start of the process.
    const whole = { whole: rows / watched.cpuSeconds, wall: (rows * 1000) / (performance.now() - began) };
    return { ...figuresOf(watched, rows), ...whole };
  },
};

const sqoop = {
  name: 'sqoop',
  async measure({ args: [tool, ...flags], reset, rows, folder, format }) {
    const classes = join(folder, 'sqoop');
    const jvm = await startSqoop(classes, { logger });
    const run = async (...args) => {
      const result = await jvm.run(...args, '--bindir', classes, '--outdir', classes);
      if (result.code !== 0) throw new Error(`Sqoop failed; see ${jvm.log}`);
      return result;
    };
    try {
      // Kite takes no class of ours, so only Parquet is timed with its code generation.
      const compiled =
        format === 'parquet' ? [] : ['--class-name', 'Orders', '--jar-file', join(classes, 'Orders.jar')];
      // Unlike codegen, an import takes --columns, without which they are sorted by name.
      const noRows = [...flags.slice(0, flags.indexOf('-m')), '-m', '1', '--where', '1 = 0', ...DELIMITERS];
      if (compiled.length > 0) {
        await run('import', ...noRows, '--target-dir', join(classes, 'none'), ...compiled.slice(0, 2));
      }
      const passes = [];
      while (passes.length < (tool === 'export' ? 2 : 3)) {
        await reset();
        passes.push(await run(tool, ...EXPORT_TUNING, ...flags, ...compiled));
      }
      const best = (key) => Math.min(...passes.slice(1).map((pass) => pass[key]));
      const rates = {
        warm: rows / best('cpuSeconds'),
        whole: rows / passes[0].cpuSeconds,
        wall: rows / best('seconds'),
      };
      return { ...rates, cpuSeconds: best('cpuSeconds'), peakMegabytes: peakMegabytesOf(jvm.pid) };
    } finally {
      await jvm.stop();
    }
  },
};

async function race({ name, tool, format, mappers, rows, contenders, folder }, mysql, status) {
  const sql = (script) => runSql(mysql, `USE ${DATABASE}; ${script}`);
  const fill = repeated(rows, STEP, `CALL add_rows(base, ${Math.min(rows, STEP)})`);
  await runSql(mysql, `SET sql_log_bin = 0; ${tableOf().setUp} CREATE TABLE copy LIKE ${TABLE};\n${fill}`);
  const url = `jdbc:mysql://127.0.0.1:${mysql.port}/${DATABASE}?sslMode=DISABLED&allowPublicKeyRetrieval=true&rewriteBatchedStatements=true`;
  // Kite takes the last two parts for names, with only letters and digits.
  const files = join(folder, 'data', 'files');
  const argsOf = (what, table, ...rest) => [
    what,
    '--connect',
    url,
    '--username',
    'root',
    '--table',
    table,
    '--columns',
    NAMES.join(),
    '-m',
    String(mappers),
    ...DELIMITERS,
    ...rest,
  ];
  const importing = {
    args: argsOf('import', TABLE, '--target-dir', `file://${files}`, FORMAT_FLAGS[format]),
    reset: () => rm(files, { recursive: true, force: true }),
    progress: () => status('Bytes_sent').then((bytes) => Math.floor(bytes / 2 ** 20)),
    check: async () => assert.equal(await totalsOf(format, files), await sql(`${TOTALS} FROM ${TABLE}`)),
  };
  const checksum = async (table) => (await sql(`CHECKSUM TABLE ${table}`)).split('\t')[1];
  const exporting = {
    args: argsOf('export', 'copy', '--export-dir', `file://${files}`),
    reset: () => sql('TRUNCATE copy; RESET BINARY LOGS AND GTIDS'),
    progress: () => status('Innodb_rows_inserted'),
    check: async () => assert.equal(await checksum('copy'), await checksum(TABLE)),
  };
  if (tool === 'export') await millrace.measure({ ...importing, rows, folder });
  const work = tool === 'export' ? exporting : importing;
  const results = [];
  for (const contender of contenders) {
    logger.info({}, `${name}: ${contender.name}`);
    const figures = await contender.measure({ ...work, rows, folder, format });
    await work.check();
    const sizes = await Promise.all((await readdir(files)).map(async (file) => (await stat(join(files, file))).size));
    results.push({ name: contender.name, ...figures, fileBytes: sizes.reduce((sum, size) => sum + size) });
  }
  return results;
}

async function runTransfer(job) {
  await mkdir(job.folder, { recursive: true });
  const mysql = await startMysql({ settings: { 'innodb-buffer-pool-size': '1G' } });
  try {
    const monitor = await createConnection({ uri: mysql.url, allowPublicKeyRetrieval: true });
    const status = async (name) => Number((await monitor.query('SHOW GLOBAL STATUS LIKE ?', [name]))[0][0].Value);
    return await race(job, mysql, status).finally(() => monitor.destroy());
  } finally {
    await mysql.remove();
  }
}

export const transferJobs = [
  { name: 'import', about: 'a MySQL table into delimited text' },
  { name: 'import-tiny', about: 'the same, where the start is all', rows: 100 },
  { name: 'import-m4', about: 'with four mappers', mappers: 4 },
  { name: 'import-avro', about: 'into Avro', format: 'avro' },
  { name: 'import-parquet', about: 'into Parquet with Snappy', format: 'parquet' },
  { name: 'export', about: 'delimited text into a MySQL table', tool: 'export' },
].map((job) => ({
  rows: 2_000_000,
  format: 'text',
  mappers: 1,
  servers: [],
  contenders: [millrace, sqoop],
  run: runTransfer,
  ...job,
}));
