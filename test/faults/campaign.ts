import { expect, onTestFailed, onTestFinished } from 'vitest';
import { SEED } from '../support/seed.js';
import { Nemesis } from './nemesis.js';
import { audit } from './rig/audit.js';
import { Rig } from './rig/rig.js';
import { STACK_SERVERS, startOwnServers } from './rig/servers.js';

/** An audit after each round narrows down what caused a finding, and comes before a later copy can mend it. */
const FAULTS_PER_ROUND = 170;

/** Strikes the pipeline with faults, and expects every table to become right with nobody's help. */
export async function survivesFaults(count, kinds, options = {}) {
  const names = kinds.map(({ name }) => name).join();
  onTestFailed(() =>
    console.error(
      `To replay: MILLRACE_TEST_SEED=${SEED} MILLRACE_FAULTS=${count} MILLRACE_FAULT_KINDS=${names} npm run test:faults`,
    ),
  );
  const servers = kinds.some(({ needsOwnServers }) => needsOwnServers) ? await startOwnServers() : STACK_SERVERS;
  onTestFinished(() => servers.remove?.());
  const rig = await Rig.start(servers);
  const nemesis = new Nemesis(rig, kinds, options);
  try {
    for (let left = count; left > 0; left -= FAULTS_PER_ROUND) {
      rig.startWork();
      const givenUp = await nemesis.strike(Math.min(left, FAULTS_PER_ROUND));
      expect(await audit(rig)).toEqual([]);
      expect(givenUp, 'faults that never found their moment').toEqual([]);
    }
    expect(rig.unpromisedExits).toEqual([]);
  } finally {
    console.log(report(rig, nemesis));
  }
}

function report({ mysql, log, junk, exits, history }, { struck, missed }) {
  const total = Object.values<number>(struck).reduce((sum, count) => sum + count, 0);
  const changes = history.lines.filter((line) => line.includes(' DDL: ')).length;
  const reasons = exits.map(({ name, message }) => `${name}: ${message.slice(0, 100).replaceAll(/\d{4,}/g, 'N')}`);
  return [
    `Seed ${SEED}: ${total} faults struck; ${missed} tries missed and were made again.`,
    ...Object.keys(struck)
      .sort()
      .map((name) => `${String(struck[name]).padStart(5)}  ${name}`),
    `Transactions: ${JSON.stringify(mysql.ledger.counts(mysql.reads.size))}, and ${changes} schema changes.`,
    `Log lines: ${log.count}, and ${log.badLines.operations.length} bad. Junk: ${JSON.stringify(junk.ledger.counts())}.`,
    `Exits that no fault asked for: ${exits.length}.`,
    ...new Set(reasons),
    ...history.lines.filter((line) => line.includes('Every table is right')),
  ].join('\n');
}
