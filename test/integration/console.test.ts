import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { STATUS_TOPIC, statusKey } from '@millrace/contracts';
import { KafkaCluster, KafkaStatusBoard } from '@millrace/kafka';
import { STACK_CONFIG } from '@millrace/stack';
import { expect, onTestFinished, test } from 'vitest';
import { consoleUrl, expectTexts, openPage } from '../support/browser.js';
import { MillraceProcess } from '../support/millrace-process.js';
import { samplesIn } from '../support/prometheus.js';
import { closedPort } from '../support/proxy.js';
import { quiet, Scenario, STACK } from '../support/scenario.js';

const MARKUP = `</a><img src=x onerror=alert(1)>"'&amp;`;

function startConsole(name, settings = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-console-'));
  const file = join(directory, 'millrace.yaml');
  const sinks = { [name]: { type: 'acid', topics: [`${name}.*`], database: 'shop' } };
  writeFileSync(file, JSON.stringify({ ...STACK_CONFIG, sinks, ...settings }));
  const started = new MillraceProcess(['run', 'console', '-c', file]);
  onTestFinished(async () => {
    expect((await started.stop()).code).toBe(0);
    rmSync(directory, { recursive: true });
  });
  return consoleUrl(started);
}

/** What a sink of 2,000 tables would have said. */
async function publishTables(name) {
  const cluster = new KafkaCluster(STACK.kafka, quiet);
  const board = new KafkaStatusBoard(cluster, quiet);
  const statuses = Array.from({ length: 2000 }, (_, n) => {
    const table = `shop.t${n}`;
    return { role: 'sink', name, topic: `${name}.db${n % 40}.t${n}`, table, state: 'streaming', rows: (n * 7) % 2000 };
  });
  const problem = { code: 'mostly-bad-records', message: 'The value "4111" of <b> is bad.', remedy: MARKUP };
  Object.assign(statuses[1234], { table: MARKUP, state: 'parked', problem });
  for (const status of statuses) board.report(status);
  await board.flush();
  onTestFinished(async () => {
    const tombstones = statuses.map((status) => ({ key: Buffer.from(statusKey(status)), value: null }));
    await cluster.send(STATUS_TOPIC, tombstones);
    await cluster.close();
  });
  return { board, statuses };
}

test('2,000 tables can be searched, sorted and opened by keyboard, and names stay text', async () => {
  const name = `console_${randomBytes(4).toString('hex')}`;
  const { page, complaints } = await openPage(startConsole(name));
  await expectTexts(page, '.empty strong', ['No tables yet']);
  const { board, statuses } = await publishTables(name);
  const first = 'tbody tr:first-child .name';
  await expectTexts(page, '.pager span', ['Page 1 of 40 · 2,000 tables']);
  await expectTexts(page, first, [MARKUP]);
  await expectTexts(page, '.troubles p', [`The value "…" of <b> is bad. ${MARKUP}`]);
  // The work of a keystroke or a refresh goes with the size of the document, which does not grow with the tables.
  expect(await page.locator('*').count()).toBeLessThan(1500);

  await page.getByRole('link', { name: 'Rows' }).press('Enter');
  await expectTexts(page, first, ['shop.t857']);
  await page.keyboard.press('Enter');
  await expectTexts(page, first, ['shop.t0']);
  await page.getByRole('link', { name: 'Table', exact: true }).click();
  await page.getByRole('link', { name: 'Next' }).click();
  await expectTexts(page, first, ['shop.t49']);

  await page.keyboard.press('/');
  await page.keyboard.type('DB39 t199');
  await expectTexts(page, 'tbody .name', ['shop.t199', 'shop.t1999']);
  // News changes neither the search nor the focus.
  board.report({ ...statuses[199], rows: 123_456 });
  await expectTexts(page, 'tbody td:has-text("123,456")', ['123,456']);
  await page.keyboard.type('x');
  await expectTexts(page, '.empty strong', ['No table matches']);

  await page.getByRole('searchbox').fill('');
  await page.getByRole('link', { name: 'parked 1' }).click();
  await expectTexts(page, 'tbody .name', [MARKUP]);
  await page.locator(first).press('Enter');
  await expectTexts(page, 'dialog[open] h1', [MARKUP]);
  await page.keyboard.press('Escape');
  await expectTexts(page, 'dialog[open]', []);
  await expectTexts(page, ':focus', [MARKUP]);
  expect(await page.locator('img').count()).toBe(1);

  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
  const background = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  expect(complaints).toEqual([]);
});

test('with Kafka away the page says so, the metrics say so, and the probes pass', async () => {
  const [broker, port] = [await closedPort(), await closedPort()];
  const url = await startConsole('away', { kafka: { brokers: [`127.0.0.1:${broker}`] }, probes: { port } });
  const [{ page }, metrics] = await Promise.all([openPage(url), fetch(`http://127.0.0.1:${port}/metrics`)]);
  await expectTexts(page, '#alert p:first-child', [expect.stringContaining(`127.0.0.1:${broker}`)]);
  expect(samplesIn(await metrics.text())).toContainEqual({ metric: 'millrace_pipeline_observed', value: 0 });
  expect((await fetch(`http://127.0.0.1:${port}/livez`)).status).toBe(200);
});

test('`run` serves the console until its other services end, and `run --once` serves none', async () => {
  const scenario = await Scenario.open({ source: { start: 'snapshot-only' } });
  const config = JSON.parse(readFileSync(scenario.configFile, 'utf8'));
  writeFileSync(scenario.configFile, JSON.stringify({ ...config, sinks: {} }));
  await scenario.sql('CREATE TABLE t (id INT PRIMARY KEY)');
  const outcome = async (...args) => {
    const { code, stderr } = await scenario.millrace('run', ...args);
    return [code, stderr.includes('The console is open')];
  };
  expect(await outcome()).toEqual([0, true]);
  expect(await outcome('--once')).toEqual([0, false]);
  expect(await outcome('--once', 'console')).toEqual([2, false]);
});
