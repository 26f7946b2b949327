import { readdirSync } from 'node:fs';
import { pause } from '@millrace/core';
import { expect, test } from 'vitest';
import { filesBelow } from '../support/file-sinks.js';
import { growthIn } from './growth.js';
import { audit } from './rig/audit.js';
import { Rig } from './rig/rig.js';
import { STACK_SERVERS } from './rig/servers.js';

const MINUTES = Number(process.env.MILLRACE_SOAK_MINUTES ?? 30);
const SAMPLES = Math.max(10, MINUTES * 3);

/** By how much each measure may rise, and still count as flat. */
const SLACK = { 'heap MB': 3, 'resident MB': 30, handles: 12, descriptors: 12, transactions: 2, files: 100 };

async function ofProcess(instance) {
  const { heap, rss, handles } = await instance.probe();
  const descriptors = readdirSync(`/proc/${instance.process.child.pid}/fd`).length;
  const measures = { 'heap MB': heap / 2 ** 20, 'resident MB': rss / 2 ** 20, handles, descriptors };
  return Object.entries(measures).map(([measure, value]) => [instance.name, measure, value]);
}

async function ofTable({ s, lake }, name) {
  const { location, fullAcid } = await s.metastore.getTable({ database: s.name, name });
  const count = async (directory) => (await filesBelow(lake.files, directory)).length;
  if (!fullAcid) return [[name, 'files', await count(location.split('/.merged/')[0])]];
  const { state, staging } = await s.sinkState(name);
  return [
    [name, 'files', (await count(location)) + (await count(staging))],
    [name, 'transactions', (await s.metastore.openTransactions(state.name)).length],
  ];
}

function ofCache({ name, file }) {
  return [[`${name}'s cache`, 'files', readdirSync(file('cache'), { recursive: true }).length]];
}

/** A measure that cannot be taken now, as during an outage, is left out. */
async function sample(rig) {
  const instances = Object.values(rig.instances);
  const logTables = ['events', 'file_events'].map((suffix) => `${rig.logTopic}_${suffix}`);
  const tables = ['t', 't_events', 't_file_changes', 't_file_events', ...logTables];
  const taken = await Promise.allSettled([
    ...instances.map(ofProcess),
    ...instances.filter(({ service }) => service === 'acid-ingester').map(async (instance) => ofCache(instance)),
    ...tables.map((name) => ofTable(rig, name)),
  ]);
  return taken.flatMap(({ value = [] }) => value);
}

test(`memory, handles, open transactions and file counts stay flat for ${MINUTES} minutes`, async () => {
  const rig = await Rig.start(STACK_SERVERS, { drift: false, compactAfter: 40 });
  // The source keeps the latest 256 files open, so the old ones go as they would under logrotate.
  rig.log.kept = 4;
  rig.startWork();
  const series = new Map();
  const started = performance.now();
  for (let number = 1; number <= SAMPLES; number++) {
    await pause(started + (number * MINUTES * 60_000) / SAMPLES - performance.now());
    for (const [subject, measure, value] of await sample(rig)) {
      const name = `${subject}, ${measure}`;
      if (!series.has(name)) series.set(name, { name, slack: SLACK[measure], values: [] });
      series.get(name).values.push(value);
    }
    rig.history.keep('samples.json', JSON.stringify([...series.values()]));
  }
  const results = [...series.values()].map(({ name, slack, values }) => ({ name, ...growthIn(values, slack) }));
  console.log(results.map(({ name, text }) => `${name.padEnd(48)}${text}`).join('\n'));
  expect(await audit(rig)).toEqual([]);
  // A restart would hide a leak.
  expect(rig.exits.filter(({ hadStarted }) => hadStarted)).toEqual([]);
  expect([...series.values()].filter(({ values }) => values.length < SAMPLES * 0.7)).toEqual([]);
  expect(series.size).toBe(39);
  expect(results.filter(({ grows }) => grows)).toEqual([]);
});
