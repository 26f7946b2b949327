import fc from 'fast-check';
import { expect, test } from 'vitest';
import { completeAt } from '../src/observe/freshness.js';
import { mergeHosts } from '../src/observe/merge.js';
import { SourceClock } from '../src/observe/source-clock.js';

function clockOf(...beats) {
  const clock = new SourceClock();
  for (const [time, currentAt, instance] of beats) clock.add({ time, currentAt, instance });
  return clock;
}

const streaming = { state: 'streaming' };
/** The source stood still from 200 to 900, and then caught up. */
const clock = clockOf([100, 99], [200, 199], [900, 150], [910, 600], [920, 919]);
const usual = { now: 1000, source: streaming, sink: streaming, clock, oldestUnread: undefined };

test.each([
  ['with nothing unread, as far as its source', {}, 919],
  ['with a record unread, as far as the source was before it', { oldestUnread: 150 }, 99],
  ['with the catching up unread, as far as before the outage', { oldestUnread: 905 }, 199],
  ['with the heartbeats of that time gone, up to the record', { oldestUnread: 50 }, 50],
  ['parked at its source, up to then', { source: { state: 'parked', time: 500 } }, 500],
  ["of another team's idle topic, up to now", { source: undefined, clock: undefined }, 1000],
  ["of another team's topic, up to the unread record", { source: undefined, clock: undefined, oldestUnread: 7 }, 7],
  ['of a source that never caught up, up to no known time', { clock: undefined }, undefined],
  ['that its source copies, up to no known time', { source: { state: 'copying' } }, undefined],
  ['that its sink copies, up to no known time', { sink: { state: 'copying' } }, undefined],
  ['that leaves records out, up to no known time', { sink: { state: 'parked' } }, undefined],
  ['that has lost records, up to no known time', { oldestUnread: 'unknown' }, undefined],
])('a table is complete %s', (_, change, time) => {
  expect(completeAt({ ...usual, ...change })).toBe(time);
});

test('the slowest host counts, until it has been silent for an hour', () => {
  expect(clockOf([10, 9, 'a'], [3_000_000, 2_999_999, 'b']).currentAt()).toBe(9);
  expect(clockOf([10, 9, 'a'], [4_000_000, 3_999_999, 'b']).currentAt()).toBe(3_999_999);
  const hosts = [
    { ...streaming, deadLetters: 1 },
    { state: 'parked', deadLetters: 2 },
  ];
  expect(mergeHosts(hosts)).toMatchObject({ state: 'parked', deadLetters: 3 });
});

test('a week of heartbeats is thinned, and an answer is then a little too old but never too new', () => {
  const [week, long] = [7 * 86_400_000, new SourceClock()];
  for (let time = 0; time <= week; time += 2000) long.add({ time, currentAt: time });
  expect(long.beats.get(undefined).length).toBeLessThan(2000);
  fc.assert(
    fc.property(fc.nat(week), (moment) => {
      expect(long.currentAt(moment)).toBeLessThanOrEqual(moment);
      expect(moment - long.currentAt(moment)).toBeLessThanOrEqual(2000 + (week - moment) * 0.05);
    }),
  );
});
