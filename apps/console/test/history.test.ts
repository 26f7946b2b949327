import { expect, test } from 'vitest';
import { History } from '../src/history.js';

const START = 1_800_000_000_000;
const TABLE = { sink: 'w', topic: 't' };
const open = () => new History({ w: { type: 'acid', commitInterval: 2000 } });
const said = (seconds, revision, records) => ({
  role: 'sink',
  name: 'w',
  topic: 't',
  time: START + seconds * 1000,
  revision,
  records,
});
const total = ({ rate }) => rate.reduce((sum, value) => sum + value * 5, 0);

test('a steady flow has a level rate, whatever its instances repeat', () => {
  const history = open();
  for (let commit = 2; commit <= 60; commit++) {
    history.hear(said(commit * 2, commit, 1e6 + commit * 200));
    history.hear({
      ...said(commit * 2 + 0.1, Math.max(2, commit - 1), 1e6 + Math.max(2, commit - 1) * 200),
      partitions: [1],
    });
  }
  const now = START + 121_000;
  expect(history.rateOf(TABLE, now)).toBeCloseTo(100);
  expect(new Set(history.plots(now).rate.slice(-22, -2))).toEqual(new Set([100]));
  expect(history.plots(now).rate.at(-1)).toBeNull();
});

test('a burst after a lull is shown when it came, and leaves the plot in time', () => {
  const history = open();
  history.hear(said(0, 5, 1000));
  history.hear(said(600, 6, 6000));
  const plots = history.plots(START + 660_000, TABLE);
  expect([total(plots), Math.max(...plots.rate)]).toEqual([5000, 1000]);
  history.hear(said(1600, 7, 6500));
  expect(total(history.plots(START + 1_660_000))).toBe(500);
});

test('lag has gaps where nobody looked', () => {
  const history = open();
  history.note({ time: START, tables: [{ ...TABLE, lag: 7, freshnessSeconds: null }] });
  history.note({ time: START + 10_000, tables: [{ ...TABLE, lag: 0, freshnessSeconds: 2 }] });
  const { lag, freshness } = history.plots(START + 10_000);
  expect([lag.slice(-4), freshness.slice(-3)]).toEqual([
    [null, 7, null, 0],
    [null, null, 2],
  ]);
});

test('a table that is made again is counted from its start', () => {
  const history = open();
  for (const status of [said(0, 90, 1e6), said(100, 2, 10), said(102, 3, 510)]) history.hear(status);
  expect(total(history.plots(START + 160_000))).toBe(500);
});
