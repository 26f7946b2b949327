/** Reads every table through HiveServer2, and compares it with the ledgers and with MySQL. */
import { messageOf } from '@millrace/core';
import { readBoth } from '../../support/compare.js';
import { LEDGER_COLUMNS } from './mysql-workload.js';
import { until } from './until.js';

/** Waiting cannot mend these in an append table. */
const FINAL = ['doubled', 'altered', 'invented'];

async function eventFindings({ s, mysql }, table) {
  const rows = await s.query(`SELECT \`_op\`, id, v, \`${LEDGER_COLUMNS.join('`, `')}\` FROM $.${table}`);
  return mysql.ledger.findings(rows.map((row) => [row.slice(0, 3).join(' '), JSON.stringify(row.slice(3))]));
}

async function lineFindings({ s, log }, table) {
  const rows = await s.query(`SELECT n, site, note, ${log.keys.join()} FROM $.${table}`);
  return log.ledger.findings(rows.map(([n, ...values]) => [n, values.filter((value) => value !== null).join()]));
}

async function mirrorFindings({ s }, table, hiveTable) {
  const both = await readBoth(s.mysql, s.hive, { database: s.name, table, hiveTable: `${s.name}.${hiveTable}` });
  const unmatched = new Set(both.mysql);
  const extra = both.hive.filter((row) => !unmatched.delete(row));
  return [
    ...[...unmatched].map((id) => ({ kind: 'only in MySQL', id })),
    ...extra.map((id) => ({ kind: 'only in Hive', id })),
  ];
}

async function letterFindings({ s, log, junk, logTopic }) {
  const letters = await s.jsonLines('dead-letters', 'list', '--json', '--contents', logTopic);
  const of = (table) => letters.filter((letter) => letter.table === table).map(({ record }) => [record.value, '']);
  return [
    ...log.badLines.findings(of(undefined)),
    ...['events', 'file_events'].flatMap((suffix) => junk.ledger.findings(of(`${s.name}.${logTopic}_${suffix}`))),
  ];
}

/** By the table that each reads. */
export function checksOf(rig) {
  const checks = {};
  for (const suffix of ['events', 'file_events']) {
    checks[`t_${suffix}`] = () => eventFindings(rig, `t_${suffix}`);
    checks[`log_${suffix}`] = () => lineFindings(rig, `${rig.logTopic}_${suffix}`);
  }
  for (const table of rig.mirrored)
    for (const name of [table, `${table}_file`]) checks[name] = () => mirrorFindings(rig, table, name);
  return { ...checks, 'dead letters': () => letterFindings(rig) };
}

/**
 * Stops the workload, and gives the services `patienceMs` to catch up by themselves. Returns what is wrong with the
 * first table that is not right by then, as lines of text.
 */
export async function audit(rig, { patienceMs = 240_000, only } = {}) {
  await rig.stopWork();
  const started = performance.now();
  for (const [name, check] of Object.entries(checksOf(rig))) {
    if (only && !only.includes(name)) continue;
    let findings;
    const isSettled = async () => {
      findings = await check().catch((error) => [{ kind: 'unreadable', id: messageOf(error) }]);
      return findings.length === 0 || findings.some(({ kind }) => FINAL.includes(kind));
    };
    await until(isSettled, started + patienceMs - performance.now(), 1000);
    if (findings.length > 0) return summary(name, findings);
  }
  rig.history.note(
    `Every table is right, ${((performance.now() - started) / 1000).toFixed(0)} s after the last write.`,
  );
  return [];
}

function summary(table, findings) {
  return [...new Set<string>(findings.map(({ kind }) => kind))].map((kind) => {
    const ids = findings.filter((finding) => finding.kind === kind).map(({ id }) => id);
    return `${table}: ${ids.length} ${kind}, such as ${ids.slice(0, 4).join('; ')}`;
  });
}
