import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '@millrace/stack';
import { expect } from 'vitest';

const inFolder = (folder, nameOf) => readdirSync(packagePath(folder)).map((name) => join(folder, nameOf(name)));

export const PAGES = [
  'README.md',
  ...inFolder('docs', (name) => name),
  ...inFolder('examples', (name) => `${name}/README.md`),
].filter((page) => page.endsWith('.md') && existsSync(packagePath(page)));

/** A page's fenced blocks. `kind` is all that follows the opening fence, such as `sh` or `yaml values`. */
export function blocksOf(page) {
  const text = readFileSync(packagePath(page), 'utf8');
  return [...text.matchAll(/^( *)```(.*)\n([^]*?)^\1```$/gm)].map(({ 2: kind, 3: body, index }) => ({
    kind,
    body,
    place: `${page}:${text.slice(0, index).split('\n').length}`,
  }));
}

export const allBlocks = (kind) => PAGES.flatMap(blocksOf).filter((block) => block.kind === kind);

export function bash(script, options) {
  return promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], options);
}

/**
 * Runs the commands of the quick start in the scenario's folder, and expects the results that the page shows.
 * Its database and its source take the scenario's name. `preamble` may define `npx`.
 */
export async function followQuickStart(scenario, preamble = '') {
  const { name, directory } = scenario;
  const blocks = blocksOf('docs/quick-start.md');
  const rename = `sed -i 's/^  mysql:/  ${name}:/; s/"mysql[.]/"${name}./' millrace.yaml; echo "cacheDirectory: cache" >> millrace.yaml`;
  const steps = blocks
    .filter(({ kind }) => kind === 'sh')
    .flatMap(({ body }) => [body.replace(/\bshop\b/g, name), ...(body.includes('millrace init') ? [rename] : [])]);
  await scenario.sql(`DROP DATABASE ${name}`);
  const { stdout } = await bash([preamble, ...steps].join('\n'), { cwd: directory });

  const shown = blocks.filter(({ kind }) => kind === 'text').map(({ body }) => body);
  expect(shown).toHaveLength(2);
  for (const result of shown) expect(stdout).toContain(result.replace(/ +/g, '\t'));
  expect(stdout).toContain('orders: equal (2 rows)');
}
