import assert from 'node:assert/strict';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pause } from '@millrace/core';
import { createConnection } from 'mysql2/promise';
import { whileRunning } from '../measure.mjs';
import { DATABASE, tableOf, TABLE } from './orders.mjs';
import { onOwnMysql, runSql } from './race.mjs';

const STEP_MS = 10;

/** Row 0 is there from the start, and shows when the contender has begun. */
async function delaysOf({ decode }, { rows, topic, topics, connection }) {
  while ((await topics.end(topic)) === 0) await pause(100);
  const [sentAt, delays] = [[], []];
  const receive = async (records) => {
    const now = performance.now();
    for (const record of records) {
      const id = (await decode(record))?.id;
      if (id > 0) assert.equal(delays.push(now - sentAt[id]), id, 'Each row arrives once, in order.');
    }
  };
  const send = async () => {
    for (let id = 1, start = performance.now(); id <= rows; id++) {
      await pause(start + id * STEP_MS - performance.now());
      sentAt[id] = performance.now();
      await connection.query(`CALL add_rows(${id - 1}, 1)`);
    }
  };
  await Promise.all([topics.read(topic, receive, () => delays.length === rows), send()]);
  return delays.slice(rows / 3).sort((a, b) => a - b);
}

export const runDelay = onOwnMysql(async ({ rows, contenders, folder }, { mysql, topics, prefix }) => {
  await runSql(mysql, tableOf().setUp);
  const connection = await createConnection({ uri: mysql.url, database: DATABASE });
  const figures = [];
  for (const [i, contender] of contenders.entries()) {
    await connection.query(`TRUNCATE ${TABLE}`);
    await connection.query('CALL add_rows(-1, 1)');
    const source = `${prefix}_${i}`;
    const [topic, home] = [`${source}.${DATABASE}.${TABLE}`, join(folder, source)];
    await mkdir(home, { recursive: true });
    const command = await contender.setUp({ folder: home, source, topic, mysql, topics, live: true });
    const { result: delays, ...use } = await whileRunning({ command, log: join(home, 'output.log') }, () =>
      delaysOf(contender, { rows, topic, topics, connection }),
    );
    const at = (share) => delays[Math.floor(delays.length * share)];
    figures.push({ name: contender.name, medianMs: at(0.5), p99Ms: at(0.99), ...use });
  }
  await connection.end();
  return figures;
});
