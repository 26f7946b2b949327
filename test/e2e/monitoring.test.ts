import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { STACK_CONFIG, STACK_MYSQL_URL } from '@millrace/stack';
import { expect, test } from 'vitest';
import { consoleUrl, expectTexts, openPage } from '../support/browser.js';
import { closedPort } from '../support/proxy.js';
import { MillraceProcess } from '../support/millrace-process.js';
import { DASHBOARD_FILE, promtool, RULES_FILE, samplesIn, startPrometheus } from '../support/prometheus.js';
import { eventually, Scenario } from '../support/scenario.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const PRIVATE_NUMBER = '4111 1111 1111 1111';
const PRIVATE_TEXT = 'hunter-two';
const ROWS = 3000;

/** Sources, sinks and the console, each a process with a port of its own. */
async function openPipeline() {
  const scenario = await Scenario.open();
  const { name, directory, configFile } = scenario;
  const log = `${name}_log`;
  const mysql = { type: 'mysql', url: STACK_MYSQL_URL };
  const settings = {
    probes: { port: '${PORT}' },
    console: { contents: '${CONTENTS}' },
    sources: {
      [name]: { ...mysql, tables: [`${name}.*`], exclude: [`${name}.polled`] },
      [`${name}_poll`]: { ...mysql, tables: [`${name}.polled`], mode: 'poll', poll: { column: 'id', interval: '1s' } },
      [log]: { type: 'log', paths: join(directory, 'app.log'), format: 'json', columns: { id: 'int', who: 'string' } },
    },
    sink: { topics: [`${name}*`] },
  };
  scenario.configure(settings);
  await scenario.sql(`
    CREATE TABLE busy (id INT PRIMARY KEY); CREATE TABLE polled (id INT PRIMARY KEY);
    CREATE TABLE \`${MARKUP}\` (id INT PRIMARY KEY, \`<b>day</b>\` DATE);
    SET sql_mode = ''; INSERT INTO \`${MARKUP}\` VALUES (1, '0000-00-00'); INSERT INTO polled VALUES (1)`);
  await scenario.sql('INSERT INTO busy VALUES ?', [Array.from({ length: ROWS }, (_, id) => [id])]);
  writeFileSync(join(directory, 'app.log'), `{"id":1}\n{"id":"${PRIVATE_NUMBER}","who":"${PRIVATE_TEXT}"}\n`);
  const services = {
    sources: ['mysql-source', 'log-source'],
    sinks: ['drift-detector', 'acid-ingester'],
    console: ['console'],
  };
  const ports = { sources: await closedPort(), sinks: await closedPort(), console: await closedPort() };
  const start = (part, CONTENTS = 'false') => {
    const started = new MillraceProcess(['run', ...services[part], '-c', configFile], { PORT: ports[part], CONTENTS });
    scenario.processes.push(started);
    return started;
  };
  const command = async (...args) => {
    const { code, stderr } = await new MillraceProcess([...args, '-c', configFile], { PORT: 1, CONTENTS: 'false' })
      .ended;
    expect(code, stderr).toBe(0);
  };
  const get = (part, path) => fetch(`http://127.0.0.1:${ports[part]}${path}`);
  const scrape = async (part) => (await get(part, '/metrics')).text();
  /** A source that would take minutes over its one table. */
  const startSlowCopy = () => {
    const file = join(directory, 'slow.yaml');
    const slow = { ...mysql, tables: [`${name}.busy`], snapshot: { maxRowsPerSecond: 10 } };
    writeFileSync(file, JSON.stringify({ ...STACK_CONFIG, sources: { [name]: slow } }));
    const started = new MillraceProcess(['run', 'mysql-source', '-c', file]);
    scenario.processes.push(started);
    return started;
  };
  return { scenario, log, ports, start, startSlowCopy, command, get, scrape };
}

test('metrics, freshness and the console follow a pipeline through a copy, a stopped sink and a stopped source', async () => {
  const { scenario, log, ports, start, startSlowCopy, command, get, scrape } = await openPipeline();
  const { name } = scenario;
  let [watcher, sources, sinks] = [start('console'), startSlowCopy(), start('sinks')];
  const [query, { page, complaints }] = await Promise.all([
    startPrometheus(scenario.directory, Object.values(ports)),
    openPage(consoleUrl(watcher)),
  ]);
  await expectTexts(page, 'tr:has-text("busy") .copy small', [expect.stringMatching(/ of about [23][.\d]*K rows$/)]);
  await eventually(async () => expect(await query('millrace_copy_progress_rows > 0')).toHaveLength(1));
  await sources.stop('SIGTERM');
  sources = start('sources');
  await expectTexts(page, 'td .badge', Array(4).fill('streaming'));
  await expectTexts(page, '#status .badge', ['All flowing']);

  const samples = async (part, metric) =>
    samplesIn(await scrape(part)).filter((sample) => sample.metric === `millrace_${metric}`);
  const busy = scenario.topicOf('busy');
  const polled = `${name}_poll.${name}.polled`;
  const idle = (await samples('console', 'table_state')).find(({ topic }) => topic.includes('img')).topic;
  const byTopic = async (part, metric) =>
    Object.fromEntries((await samples(part, metric)).map(({ topic, value }) => [topic, value]));
  await eventually(async () =>
    expect(await byTopic('sinks', 'records_committed_total')).toEqual({
      [busy]: ROWS,
      [idle]: 1,
      [polled]: 1,
      [log]: 1,
    }),
  );
  expect(await byTopic('sources', 'records_dead_lettered_total')).toEqual({ [log]: 1 });
  expect(await byTopic('sources', 'values_nulled_total')).toEqual({ [idle]: 1 });
  expect(await samples('sinks', 'schema_changes_total')).toMatchObject([
    { kind: 'create', outcome: 'applied', value: 4 },
  ]);
  for (const part of ['sources', 'sinks'])
    for (const path of ['/livez', '/readyz']) expect((await get(part, path)).status).toBe(200);

  /** By topic: up to when the console says that Hive has every change. */
  const completeAt = async () => {
    const { time, tables } = await (await fetch(`${await consoleUrl(watcher)}api/overview`)).json();
    return Object.fromEntries(tables.map((table) => [table.topic, time - (table.freshnessSeconds ?? Infinity) * 1000]));
  };
  /** Freshness is given to a tenth of a second. */
  const untilCompleteAt = (time, topics) =>
    eventually(async () => {
      const times = await completeAt();
      for (const topic of topics) expect(times[topic], topic).toBeGreaterThan(time + 100);
      return times;
    });
  const expectStandsAt = (actual, time) => {
    expect(actual).toBeLessThan(time + 100);
    expect(actual).toBeGreaterThan(beganAt);
  };

  // Idle tables stay fresh, whatever their kind of source; so does one whose sink is never done with it.
  const beganAt = Date.now();
  await untilCompleteAt(beganAt, [busy, idle, polled, log]);
  const writer = setInterval(() => void scenario.sql('UPDATE busy SET id = id + 10000 ORDER BY id LIMIT 1'), 50);

  // What is there to see, with no value among it.
  const fresh = untilCompleteAt(Date.now() + 1000, [busy, idle]).finally(() => clearInterval(writer));
  await scenario.sql('ALTER TABLE busy ADD note TEXT; INSERT INTO busy VALUES (-1, NULL)');
  await page.getByRole('link', { name: 'Schema changes' }).click();
  await expectTexts(page, '.timeline li:first-child pre', [expect.stringMatching(/^ALTER TABLE .*busy.* ADD .*note/s)]);
  await page.getByRole('link', { name: 'Dead letters' }).click();
  await expectTexts(page, '.letters li:has-text("not read") p', [expect.stringContaining('value "…" of column id')]);
  await expectTexts(page, '.letters li:has-text("nulled") p', [expect.stringContaining('Column <b>day</b> cannot')]);
  await page.getByRole('link', { name: 'Overview' }).click();
  await fresh;
  await Promise.all([command('verify', 'busy'), command('pause', 'polled')]);
  await expectTexts(page, 'tr:has-text("busy") .ink', ['equal']);
  await expectTexts(page, 'td small:has-text("onerror")', [`${name}.${MARKUP} → ${name}`]);
  expect(await page.locator('main img').count()).toBe(0);

  for (const part of Object.keys(ports)) {
    const text = await scrape(part);
    expect(await promtool(['check', 'metrics'], text)).toEqual({ status: 0, output: '' });
    expect(text).not.toMatch(/4111 |hunter|app\.log/);
  }
  for (const answer of ['overview', 'letters', 'changes'])
    expect(await (await fetch(`${await consoleUrl(watcher)}api/${answer}`)).text()).not.toMatch(/4111 |hunter|0000-00/);

  // A stopped sink: a table with a change that waits falls behind, and the others stay fresh.
  await sinks.stop('SIGTERM');
  await scenario.sql('INSERT INTO busy (id) VALUES (-2)');
  const changedAt = Date.now();
  expectStandsAt((await untilCompleteAt(changedAt + 2000, [idle, polled, log]))[busy], changedAt);
  await expectTexts(page, '#status .badge', [`${name} stopped`]);

  // Stopped sources: nothing is known to be fresh, and their return does not hide what came meanwhile.
  await sources.stop('SIGTERM');
  await scenario.sql(`INSERT INTO \`${MARKUP}\` (id) VALUES (2)`);
  const stoppedAt = Date.now();
  await eventually(async () => expect((await byTopic('console', 'table_freshness_seconds'))[log]).toBeGreaterThan(3));
  for (const time of Object.values(await completeAt())) expectStandsAt(time, stoppedAt);
  sources = start('sources');
  await eventually(async () => expect((await byTopic('console', 'consumer_lag_records'))[idle]).toBeGreaterThan(0));
  expectStandsAt((await untilCompleteAt(Date.now(), [polled, log]))[idle], stoppedAt);

  // A console that has only just started knows as much, and shows contents if it is told to.
  expect(complaints).toEqual([]);
  await watcher.stop('SIGTERM');
  await expectTexts(page, '#alert p:first-child', ['The console does not answer.']);
  watcher = start('console', 'true');
  expectStandsAt((await completeAt())[idle], stoppedAt);
  await page.goto(`${await consoleUrl(watcher)}#view=letters`);
  await expectTexts(page, '.letters li:has-text("not read") :is(p, pre)', [
    expect.stringContaining(PRIVATE_NUMBER),
    expect.stringContaining(PRIVATE_TEXT),
  ]);

  sinks = start('sinks');
  await untilCompleteAt(Date.now(), [busy, idle, polled, log]);
  expect(await scenario.count('busy')).toBe(ROWS + 2);

  // Each query of the dashboard has had an answer at some time of this story, in which nothing failed.
  const { panels } = JSON.parse(readFileSync(DASHBOARD_FILE, 'utf8'));
  for (const { expr } of panels.flatMap(({ targets }) => targets)) {
    const filled = expr.replace(/\$(job|topic)/g, '.*').replaceAll('$__rate_interval', '10s');
    if (expr.includes('errors_total')) await query(filled);
    else expect(await query(`count_over_time((${filled})[10m:1s])`), expr).not.toEqual([]);
  }
  const declared = (await Promise.all(['sinks', 'console'].map(scrape))).join('').match(/(?<=^# TYPE )\w+/gm);
  const named = (path) => new Set(readFileSync(path, 'utf8').match(/\b(millrace|process)_\w+/g));
  for (const metric of [...named(RULES_FILE), ...named(DASHBOARD_FILE)])
    expect(declared).toContain(metric.replace(/_bucket$/, ''));
  const manual = readFileSync(join(import.meta.dirname, '../../docs/monitoring.md'), 'utf8');
  for (const metric of declared) expect(manual).toContain(`\`${metric.replace('millrace_', '')}\``);
  expect(await query('count_over_time(ALERTS{alertname="MillraceDeadLetters"}[10m])')).toMatchObject([
    { metric: { topic: log, alertstate: 'firing' } },
  ]);
});
