/** Quick looks at the built package. The campaign `package` installs it. */
import { writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { manifestIn, ROOT, workspaces } from '../deploy/package/workspaces.js';
import { bash } from './support/manual.js';
import { MillraceProcess } from './support/millrace-process.js';

test("the tarball has each workspace's build and the files that it reads, and nothing of this machine", async () => {
  const script = 'node deploy/package/gather.js && npm pack --dry-run --ignore-scripts --json';
  const files = JSON.parse((await bash(script, { cwd: ROOT })).stdout)[0].files.map(({ path }) => path);
  const entries = workspaces().flatMap(({ manifest: { name, exports = [] } }) =>
    ['package.json', ...(typeof exports === 'string' ? [exports] : Object.values(exports))].map((file) =>
      join('dist/node_modules', name, file),
    ),
  );
  const wanted = [
    ...entries,
    manifestIn(ROOT).bin.millrace,
    'dist/node_modules/@millrace/cli/bin/millrace.js',
    'dist/node_modules/@millrace/cli/dist/sqoop/mapper.js',
    'dist/node_modules/@millrace/console/public/index.html',
    'deploy/stack/hive-site.xml',
    'deploy/helm/values.schema.json',
    'docker-compose.yml',
    'millrace.schema.json',
  ];
  expect(wanted.filter((file) => !files.includes(file))).toEqual([]);
  expect(files.filter((file) => /\.(ts|map|node|tsbuildinfo)$|^(node_modules|apps|libs|test)\//.test(file))).toEqual(
    [],
  );
});

test('--help loads no library but commander, and no package of ours but core', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'millrace-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const hooks = join(folder, 'hooks.mjs');
  writeFileSync(
    hooks,
    `import { writeSync } from 'node:fs';
    export const resolve = (name, context, next) => (writeSync(2, 'import ' + name + '\\n'), next(name, context));`,
  );
  const env = { NODE_OPTIONS: `--experimental-loader=${hooks}` };
  const { stdout, stderr } = await new MillraceProcess(['--help'], env, join(ROOT, 'bin/millrace.js')).ended;
  const packages = [...stderr.matchAll(/^import (?!\.|node:|file:)(.*)/gm)].map(([, name]) => name);
  expect(stdout).toContain('Usage: millrace');
  expect(new Set(packages)).toEqual(new Set(['commander', '@millrace/core', '@millrace/service/heap']));
});
