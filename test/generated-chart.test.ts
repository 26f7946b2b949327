import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { chartOf } from '../bench/chart.mjs';

test('the chart shows the figures of the performance page', async () => {
  const page = readFileSync(new URL('../docs/performance.md', import.meta.url), 'utf8');
  await expect(chartOf(page)).toMatchFileSnapshot('../docs/images/speed.svg');
});
