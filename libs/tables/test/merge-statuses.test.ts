import { expect, test } from 'vitest';
import { mergeInstances } from '../src/observe/merge.js';

const said = (time, partitions, revision, state = 'streaming') => ({
  time,
  partitions,
  revision,
  state,
  rows: revision,
});

test("the figures are the latest commit's, whichever instance reported last", () => {
  expect(mergeInstances([said(1, [0], 9), said(2, [1], 8, 'copying')])).toMatchObject({ rows: 9, state: 'streaming' });
});

test('a parked partition shows until its next owner has spoken', () => {
  const reports = [said(1, [1, 2], 3, 'parked'), said(2, [0, 1], 9)];
  expect(mergeInstances(reports)).toMatchObject({ rows: 9, state: 'parked' });
  expect(mergeInstances([...reports, said(3, [2], 9)])).toMatchObject({ state: 'streaming' });
});

test('what was said of an earlier table of the same name is left out', () => {
  expect(mergeInstances([said(1, [1], 500), said(2, [0, 1], 2)])).toMatchObject({ rows: 2 });
});
