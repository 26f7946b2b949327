import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { connectionOf, loadConfig, sourcesOf } from '@millrace/config';
import { hasCode, MillraceError, pause } from '@millrace/core';
import { HiveServer } from '@millrace/hive';
import { type MysqlConnection, MysqlServer } from '@millrace/mysql';
import { createLogger } from '@millrace/service';
import { STACK_CONFIG, STACK_MYSQL_URL, stackUp } from '@millrace/stack';
import { type Step, STEPS, TABLE } from './story.js';

const DATABASE = 'millrace_demo';
const PATIENCE_MS = 120_000;

type Rows = (string | null)[][];

/** Names of its own keep each run apart from the topics and checkpoints of the last. */
function writeConfig(directory: string): string {
  const name = `demo_${Date.now().toString(36)}`;
  const file = join(directory, 'millrace.yaml');
  const sources = { [name]: { type: 'mysql', url: STACK_MYSQL_URL, tables: [`${DATABASE}.*`] } };
  const sinks = { [name]: { type: 'acid', topics: [`${name}.${DATABASE}.*`], database: DATABASE } };
  writeFileSync(file, JSON.stringify({ ...STACK_CONFIG, sources, sinks }, null, 2));
  return file;
}

function show(names: readonly string[], rows: Rows): void {
  const lines = [names, ...rows.map((row) => row.map((value) => value ?? 'NULL'))];
  const widths = names.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  for (const line of lines) console.log(`  | ${line.map((text, column) => text.padEnd(widths[column])).join(' | ')} |`);
}

async function showWhenEqual(
  mysql: MysqlConnection,
  hive: HiveServer,
  millrace: ChildProcess,
  step: Step,
  log: string,
): Promise<void> {
  const started = Date.now();
  const source = await mysql.query(`SELECT * FROM ${TABLE} ORDER BY event_id`);
  const expected = source.map((row) => Object.values(row));
  let rows: Rows = [];
  while (!isDeepStrictEqual(rows, expected)) {
    if (millrace.exitCode !== null || Date.now() - started > PATIENCE_MS) {
      throw new MillraceError('server-fault', 'Hive did not come to equal MySQL.', `The log is ${log}.`);
    }
    await pause(250);
    rows = await hive.rows(`SELECT * FROM ${DATABASE}.${TABLE}`).catch((error: unknown) => {
      // Until the table is made.
      if (hasCode(error, 'request-refused')) return [];
      throw error;
    });
    rows.sort((a, b) => Number(a[0]) - Number(b[0]));
  }
  console.log(
    `\n  HiveServer2 returns MySQL's ${rows.length} rows, ${((Date.now() - started) / 1000).toFixed(1)} s later:`,
  );
  show(Object.keys(source[0]), rows);
  if (!step.describes) return;
  console.log();
  show(
    ['column', 'type'],
    (await hive.rows(`DESCRIBE ${DATABASE}.${TABLE}`)).map((row) => row.slice(0, 2)),
  );
}

/** `cli` is the script that runs Millrace. */
export async function play(cli: string): Promise<void> {
  await stackUp(createLogger());
  const directory = mkdtempSync(join(tmpdir(), 'millrace-demo-'));
  const [file, log] = [writeConfig(directory), join(directory, 'millrace.log')];
  const config = loadConfig(file);
  const mysql = await new MysqlServer(sourcesOf(config, 'mysql')[0][1].url).connect();
  const hive = await HiveServer.connect(connectionOf(config, 'hive'));
  let millrace: ChildProcess | undefined;
  try {
    await hive.rows(`DROP DATABASE IF EXISTS ${DATABASE} CASCADE`);
    for (const verb of ['DROP DATABASE IF EXISTS', 'CREATE DATABASE', 'USE']) await mysql.query(`${verb} ${DATABASE}`);
    for (const [index, step] of STEPS.entries()) {
      console.log(`\n${index + 1}. ${step.title}`);
      for (const statement of step.statements) {
        console.log(`  mysql> ${statement};`);
        await mysql.query(statement);
      }
      millrace ??= spawn(process.execPath, [cli, 'run', '-c', file], {
        stdio: ['ignore', 'ignore', openSync(log, 'a')],
      });
      await showWhenEqual(mysql, hive, millrace, step, log);
    }
  } finally {
    mysql.close();
    await hive.close();
    if (millrace?.kill()) await once(millrace, 'exit');
  }
  console.log(`
The servers are still running. To go on:
  export MILLRACE_CONFIG=${file}
  npx millrace status
  npx millrace sql "SELECT * FROM ${DATABASE}.${TABLE}"
  npx millrace stack down`);
}
