import { afterAll, beforeAll, expect, test } from 'vitest';
import { SAFEGUARDS } from '../support/patched-build.js';
import { kindsMatching, Nemesis } from './nemesis.js';
import { audit } from './rig/audit.js';
import { Rig } from './rig/rig.js';
import { startOwnServers } from './rig/servers.js';

const MOST_ROUNDS = 6;
const FAULTS_PER_ROUND = 6;

const TABLES = { mirrors: ['t'], events: ['t_events', 'log_events'], fileevents: ['t_file_events', 'log_file_events'] };

/** The faults that each safeguard is there for, the sink to run, and what must then be found in its tables. */
const TRIALS = {
  "the sinks' compare-and-set": [['freeze-acid-ingester', 'stall-connections'], 'events', /doubled/],
  "the lock on a table's state": [['slow-commit-hive'], 'events', /doubled/],
  "the key index's catch-up": [['lost-reply-hive'], 'mirrors', /only in Hive/],
  'a manifest made only if it is absent': [['slow-commit-manifest'], 'fileevents', /doubled|lost/],
  "finishing a dead writer's manifest": [['lost-reply-manifest'], 'fileevents', /lost/],
  'one transaction for records and checkpoint': [['lost-reply-kafka'], 'events', /doubled/],
  'a new epoch after a commit in doubt': [['late-commit-kafka'], 'events', /doubled/],
  'the fence against a second source': [['two-*-sources'], 'events', /doubled/],
  'passing over aborted records': [['late-commit-kafka', 'kill-*-source'], 'events', /doubled/],
};

let servers;
beforeAll(async () => void (servers = await startOwnServers()));
afterAll(() => servers?.remove?.());

test.each(Object.keys(SAFEGUARDS))('without %s, the audit fails', async (lacking) => {
  const [kinds, sink, expected] = TRIALS[lacking];
  const rig = await Rig.start(servers, { drift: false, copyRate: 2000, lacking, sinks: [sink] });
  const nemesis = new Nemesis(rig, kindsMatching(kinds), { longestMs: 12_000, countsMisses: true });
  let findings = [];
  for (let round = 0; round < MOST_ROUNDS && findings.length === 0; round++) {
    rig.startWork();
    await nemesis.strike(FAULTS_PER_ROUND);
    await rig.stopWork();
    // So that what is missing is lost, and not merely late.
    await rig.s.millrace('run', '--once', sink === 'fileevents' ? 'hdfs-sink' : 'acid-ingester');
    findings = await audit(rig, { only: TABLES[sink], patienceMs: 30_000 });
  }
  console.log(`Without ${lacking}, after ${nemesis.dealt} faults:\n${findings.join('\n').slice(0, 300)}`);
  expect(findings.join('\n')).toMatch(expected);
});
