import { RecordList } from '@millrace/contracts';
import { MillraceError, pause } from '@millrace/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Metrics } from '../../service/src/metrics.js';
import { SourceMonitor } from '../src/index.js';

const quiet = { debug() {}, info() {}, warn() {}, error() {}, child: () => quiet };
const outage = () => new MillraceError('unreachable', 'Gone.', 'Wait.');
const content = [
  {
    topic: 't',
    records: RecordList.of([
      { key: null, value: null },
      { key: null, value: null },
    ]),
  },
];
const MINUTE = 60_000;

function run(read, sink) {
  vi.useFakeTimers();
  const [metrics, beats, stopping] = [new Metrics(), [], new AbortController()];
  onTestFinished(() => {
    stopping.abort();
    vi.useRealTimers();
  });
  const board = { beat: ({ currentAt }) => beats.push(currentAt) };
  const monitor = new SourceMonitor({ source: 's' }, metrics.meterFor('log-source'), board);
  const usual = {
    recover: async () => new Map(),
    write: async () => 10,
    commit: async () => {},
    abort: async () => {},
  };
  void monitor.runLoop({
    source: { read },
    sink: monitor.metered({ ...usual, ...sink }),
    logger: metrics.countingErrors(quiet, 'log-source'),
    stop: stopping.signal,
    maxAgeMs: 1000,
    maxBytes: Infinity,
  });
  const value = async (name) => Number(new RegExp(`^millrace_${name}\\S* (.*)`, 'm').exec(await metrics.scrape())?.[1]);
  return { metrics, beats, value };
}

async function* oneBatch(_positions, signal, reached) {
  yield [{ lane: 'a', from: undefined, to: 1, content }];
  reached(5000);
  await pause(Infinity, signal);
}

test('nothing counts as committed or current until a commit is confirmed, and each failure is counted', async () => {
  let failures = 0;
  const commit = async () => {
    if (failures++ < 3) throw outage();
  };
  const { beats, value } = run(oneBatch, { commit });
  await vi.advanceTimersByTimeAsync(500);
  expect(await value('buffered_bytes')).toBe(10);
  await vi.advanceTimersByTimeAsync(2400);
  expect([beats, await value('records_committed')]).toEqual([[], NaN]);
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(beats).toEqual([5000]);
  const names = ['records_received', 'records_committed', 'errors', 'buffered_bytes'];
  expect(await Promise.all(names.map(value))).toEqual([8, 2, 3, 0]);
});

test.each([
  ['is idle', {}, true],
  ['waits out an outage', { recover: () => Promise.reject(outage()) }, true],
  ['hangs', { commit: () => new Promise(() => {}) }, false],
])('a loop that %s', async (_, sink, isAlive) => {
  const { metrics } = run(oneBatch, sink);
  await vi.advanceTimersByTimeAsync(9 * MINUTE);
  expect(metrics.liveness.isAlive).toBe(true);
  await vi.advanceTimersByTimeAsync(2 * MINUTE);
  expect(metrics.liveness.isAlive).toBe(isAlive);
});
