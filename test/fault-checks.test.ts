import { expect, test } from 'vitest';
import { growthIn } from './faults/growth.js';
import { Ledger } from './faults/rig/ledger.js';

test.each([
  ['a=1 b=2', []],
  ['a=1 b=2 d=4 e=5', []],
  ['a=1', ['lost']],
  ['a=1 b=2 b=2', ['doubled']],
  ['a=1 b=3', ['altered']],
  ['a=1 b=2 c=3', ['invented']],
  ['a=1 b=2 d=4', ['lost']],
])('the ledger finds in the rows %s: %j', (rows, kinds) => {
  const ledger = new Ledger();
  ledger.add('succeeded', ['a', '1'], ['b', '2']);
  ledger.add('failed', ['c', '3']);
  ledger.add('unknown', ['d', '4'], ['e', '5']);
  expect(ledger.findings(rows.split(' ').map((row) => row.split('='))).map(({ kind }) => kind)).toEqual(kinds);
});

test("the soak takes a saw's teeth and a warm-up for flat, and finds a slow leak beneath them", () => {
  const series = (leak) => Array.from({ length: 90 }, (_, n) => Math.min(n, 15) * 10 + (n % 9) * 20 + n * leak);
  expect([0, 0.1].map((leak) => growthIn(series(leak), 3).grows)).toEqual([false, true]);
});
