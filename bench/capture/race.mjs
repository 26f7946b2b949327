import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { mysqlClientPath, startMysql } from '@millrace/stack';
import { figuresOf, watch } from '../measure.mjs';
import { logger } from '../report.mjs';
import { Topics } from '../topics.mjs';
import { DATABASE, tableOf, TABLE } from './orders.mjs';
import { Replica } from './replica.mjs';

/** Gives the output, or leaves it in `file`. */
export async function runSql(mysql, script, file) {
  const options = [
    '--no-defaults',
    '-uroot',
    '-h127.0.0.1',
    `-P${mysql.port}`,
    '--default-character-set=utf8mb4',
    '-N',
    '--raw',
    '--quick',
  ];
  const client = spawn(await mysqlClientPath(), options, { stdio: ['pipe', 'pipe', 'inherit'] });
  client.stdin.end(script);
  const reading = file ? pipeline(client.stdout, createWriteStream(file)) : text(client.stdout);
  const [output, [code]] = await Promise.all([reading, once(client, 'close')]);
  assert.equal(code, 0, 'MySQL refused a statement.');
  return output;
}

export async function totalsIn(mysql, query) {
  const [count, checksum] = (await runSql(mysql, query)).split('\t');
  return { rows: Number(count), checksum: BigInt(checksum) };
}

/**
 * A contender is `{ name, setUp, decode, recordsFor }`. `setUp` gives its command, which resumes where it last stopped.
 * `decode` gives a record's change, if any. One that never ends by itself says in `recordsFor` when to stop it.
 */
export async function enter(contender, context) {
  const { folder, source, topics } = context;
  const topic = `${source}.${DATABASE}.${TABLE}`;
  await mkdir(folder, { recursive: true });
  const command = await contender.setUp({ ...context, topic });
  const log = join(folder, 'output.log');
  return {
    name: contender.name,
    capture: (work) => watch({ command, log, progress: () => topics.end(topic), goal: contender.recordsFor?.(work) }),
    async check(expected, checksumOf) {
      const replica = new Replica(checksumOf);
      await topics.read(topic, async (records) => {
        for (const record of records) {
          const change = await contender.decode(record);
          if (change) replica.apply(change);
        }
      });
      assert.deepEqual({ contender: contender.name, ...replica.totals() }, { contender: contender.name, ...expected });
      await topics.deleteAll(source);
    },
  };
}

async function race({ name, rows, plan, contenders, folder, columns, peersCopy }, { mysql, topics, prefix }) {
  const say = (step) => logger.info({}, `${name}: ${step}`);
  const write = ({ sql }) => runSql(mysql, `USE ${DATABASE};\n${sql}`);
  const { table, backlog } = plan(rows);
  const { setUp, totals, checksumOf } = tableOf(columns);
  const copiesAll = (entrant) => peersCopy && entrant.name !== 'millrace';
  const entrants = [];
  for (const [i, contender] of contenders.entries()) {
    const source = `${prefix}_${i}`;
    entrants.push(await enter(contender, { folder: join(folder, source), source, mysql, topics }));
  }

  say('filling the table');
  await runSql(mysql, setUp);
  await write(table);
  if (backlog) {
    for (const entrant of entrants.filter((it) => !copiesAll(it))) {
      say(`${entrant.name} takes its first copy`);
      await entrant.capture(table);
    }
    say('writing the backlog');
    await write(backlog);
  }
  const expected = { changes: table.changes + (backlog?.changes ?? 0), ...(await totalsIn(mysql, totals)) };

  const figures = [];
  for (const entrant of entrants) {
    say(`timing ${entrant.name}`);
    figures.push({
      name: entrant.name,
      ...figuresOf(await entrant.capture(copiesAll(entrant) ? { ...expected, deletes: 0 } : (backlog ?? table)), rows),
    });
    say(`checking ${entrant.name}`);
    await entrant.check(expected, checksumOf);
  }
  return figures;
}

/** The contenders take turns on a MySQL of their own, whose binlog holds nothing else and is complete beforehand. */
export const onOwnMysql = (contest) => async (job) => {
  const mysql = await startMysql({ settings: { 'innodb-buffer-pool-size': '1G', 'innodb-redo-log-capacity': '1G' } });
  const topics = new Topics();
  const prefix = `bench_${randomBytes(4).toString('hex')}`;
  await topics.connect();
  try {
    return await contest(job, { mysql, topics, prefix });
  } finally {
    await mysql.remove();
    await topics.deleteAll(prefix).finally(() => topics.disconnect());
  }
};

export const runCapture = onOwnMysql(race);
