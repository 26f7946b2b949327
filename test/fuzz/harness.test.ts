import { spawnSync } from 'node:child_process';
import { MillraceError } from '@millrace/core';
import { expect, test } from 'vitest';
import { fuzz } from './harness.js';

const SEED = Buffer.from('sound');
const kept = [];

/** A parser that takes the seed, refuses what is longer, and does `otherwise` with the rest. */
const parser = (otherwise) => ({
  name: 'test',
  cases: 20,
  refusals: ['corrupt-data'],
  seeds: () => [SEED],
  mutate: (seed, mutator) => mutator.damage(seed),
  read(bytes) {
    if (bytes.length > SEED.length) throw new MillraceError('corrupt-data', 'It is too long.', 'None.');
    if (!bytes.equals(SEED)) otherwise();
  },
});

test.each([
  ['RangeError', () => SEED.readInt32BE(9)],
  [
    'conflict',
    () => {
      throw new MillraceError('conflict', 'Another code.', 'None.');
    },
  ],
  ['a huge allocation', () => kept.length > 0 || kept.push(new ArrayBuffer(2 ** 28))],
])('the harness notices %s', async (fault, otherwise) => {
  await expect(fuzz(parser(otherwise))).rejects.toThrow(fault);
});

test.each([
  ['does not end', { mostCpuMs: 100, mostBytes: 2 ** 30 }, 'for (;;);'],
  ['fills memory', { mostCpuMs: 60_000, mostBytes: 2 ** 25 }, 'globalThis.kept = Buffer.alloc(2 ** 26, 1); for (;;);'],
])('the watchdog ends a case that %s', (fault, limits, code) => {
  const watchdog = JSON.stringify(new URL('watchdog.mjs', import.meta.url));
  const script = `(await import(${watchdog})).watch('test', ${JSON.stringify(limits)}).current[0] = 7; ${code}`;
  const { signal, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script]);
  expect([signal, String(stderr)]).toEqual(['SIGKILL', `Case 7 of "test" ${fault}.\n`]);
});
