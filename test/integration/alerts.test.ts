import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { promtool, RULES_FILE } from '../support/prometheus.js';

const ALERTS = [...readFileSync(RULES_FILE, 'utf8').matchAll(/- alert: (\w+)/g)].map(([, name]) => name);
const TABLE = 'sink="w",topic="t"';
const FLOW = 'stage="hdfs-sink",name="w",topic="t"';

/** A pipeline that is well, for an hour, with a sample a minute. */
const WELL = {
  pipeline_observed: '1x60',
  'instances{role="sink",name="w"}': '2x60',
  'source_lag_seconds{source="s"}': '1x60',
  [`table_freshness_seconds{${TABLE}}`]: '4x60',
  [`table_state{${TABLE},state="streaming"}`]: '1x60',
  [`verify_timestamp_seconds{${TABLE},outcome="equal"}`]: '9x60',
};
const inState = (labels) => ({
  [`table_state{${TABLE},state="streaming"}`]: undefined,
  [`table_state{${TABLE},${labels}}`]: '1x60',
});
const STALE = { [`table_freshness_seconds{${TABLE}}`]: '0+60x60' };

/** What differs from a pipeline that is well, and all the alerts that then fire, by minute. */
const CASES = [
  ['all is well', {}, { 1: [], 30: [], 60: [] }],
  ['Kafka cannot be read', { pipeline_observed: '1x9 0x50' }, { 14: [], 16: ['NotObserved'] }],
  ['the console is gone', { pipeline_observed: '1x9 stale' }, { 14: [], 16: ['NotObserved'] }],
  ['a sink restarts', { 'instances{role="sink",name="w"}': '1x9 0x3 1x50' }, { 13: [], 16: [] }],
  ['a sink stops', { 'instances{role="sink",name="w"}': '1x9 0x50' }, { 14: [], 16: ['ServiceStopped'] }],
  ['a table falls behind', STALE, { 20: [], 22: ['TablesStale'] }],
  ['a table is paused', { ...STALE, ...inState('state="paused",code="paused"') }, { 60: [] }],
  ['a table waits', { ...STALE, ...inState('state="waiting",code="unreachable"') }, { 22: ['TablesStale'] }],
  ['a table is parked', { ...STALE, ...inState('state="parked",code="wrong-owner"') }, { 4: [], 60: ['TablesParked'] }],
  ['retention is short', { [`retention_left_seconds{${TABLE}}`]: '3600 3597 3599 3596 3598x56' }, { 8: [], 60: [] }],
  [
    'retention runs out',
    { [`retention_left_seconds{${TABLE}}`]: '22800-60x60' },
    { 24: [], 27: ['RetentionRunningOut'] },
  ],
  ['retention has run out', { [`retention_left_seconds{${TABLE}}`]: '0x60' }, { 30: ['RetentionRunningOut'] }],
  [
    'a mirror differs',
    { [`verify_timestamp_seconds{${TABLE},outcome="differs"}`]: '9x9 stale' },
    { 1: ['MirrorDiffers'], 11: [] },
  ],
  ['a source catches up', { 'source_lag_seconds{source="s"}': '900-200x4 1x55' }, { 3: [], 6: [] }],
  ['a source is cut off', { 'source_lag_seconds{source="s"}': '0+60x60' }, { 10: [], 12: ['SourceBehind'] }],
  [
    'a copy waits its turn',
    { [`copy_progress_rows{${TABLE}}`]: '0x60', 'copy_progress_rows{sink="w",topic="u"}': '0+9x60' },
    { 60: [] },
  ],
  ['a copy stalls', { [`copy_progress_rows{${TABLE}}`]: '0+9x10 90x50' }, { 35: [], 42: ['CopyStalled'] }],
  ['a copy ends', { [`copy_progress_rows{${TABLE}}`]: '0x5 stale' }, { 18: [], 40: [] }],
  ['an outage passes', { 'errors_total{stage="a",code="unreachable"}': '0+12x6 72x54' }, { 6: [], 12: [] }],
  ['an outage lasts', { 'errors_total{stage="a",code="unreachable"}': '0+12x60' }, { 9: [], 12: ['KeepsFailing'] }],
  ['writers collide', { 'errors_total{stage="a",code="conflict"}': '0+3x60' }, { 60: [] }],
  [
    'a first dead letter comes, and later another',
    { [`records_dead_lettered_total{${FLOW}}`]: '_x10 1x29 2x20' },
    { 9: [], 11: ['DeadLetters'], 30: [], 41: ['DeadLetters'], 58: [] },
  ],
  ['a warning stays', { [`table_warning{${TABLE},code="server-settings"}`]: '1x60' }, { 29: [], 31: ['TableWarning'] }],
];

test('promtool finds that each alert fires when it should, and only then', async () => {
  const tests = CASES.map(([name, series, firing]) => ({
    name,
    interval: '1m',
    input_series: Object.entries({ ...WELL, ...series }).flatMap(([series, values]) =>
      values ? { series: `millrace_${series}`, values } : [],
    ),
    promql_expr_test: Object.entries(firing).map(([minute, alerts]) => ({
      expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
      eval_time: `${minute}m`,
      exp_samples: alerts.map((alert) => ({ labels: `{alertname="Millrace${alert}"}`, value: 1 })),
    })),
  }));
  const directory = mkdtempSync(join(tmpdir(), 'millrace-alerts-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const file = join(directory, 'tests.json');
  writeFileSync(file, JSON.stringify({ rule_files: [RULES_FILE], evaluation_interval: '1m', tests }));
  for (const args of [
    ['check', 'rules', '--lint-fatal', RULES_FILE],
    ['test', 'rules', file],
  ]) {
    const { status, output } = await promtool(args);
    expect(status, output).toBe(0);
  }
  const fired = CASES.flatMap(([, , firing]) => Object.values(firing).flat()).map((alert) => `Millrace${alert}`);
  expect(new Set(fired)).toEqual(new Set(ALERTS));
});

test('each alert links to its own entry in the runbook', () => {
  const page = readFileSync(join(import.meta.dirname, '../../docs/monitoring.md'), 'utf8');
  expect([...page.matchAll(/^### (\w+)/gm)].map(([, name]) => name)).toEqual(ALERTS);
  const links = [...readFileSync(RULES_FILE, 'utf8').matchAll(/runbook: (.*)/g)].map(([, link]) => link);
  expect(links).toEqual(ALERTS.map((name) => `docs/monitoring.md#${name.toLowerCase()}`));
});
