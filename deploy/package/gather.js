/**
 * Copies the built workspaces to dist/node_modules, where they find each other by name once the package is installed.
 * npm's `bundleDependencies` would also pack their dependencies, with the native add-ons of this machine alone.
 */
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, workspaces } from './workspaces.js';

const FOR_THE_COMPILER = /\.(d\.ts|map|tsbuildinfo)$/;

const target = join(ROOT, 'dist/node_modules');
rmSync(target, { recursive: true, force: true });
for (const { folder, manifest } of workspaces()) {
  for (const part of new Set(['package.json', 'bin', 'dist', ...(manifest.files ?? [])])) {
    if (!existsSync(join(folder, part))) continue;
    cpSync(join(folder, part), join(target, manifest.name, part), {
      recursive: true,
      filter: (path) => !FOR_THE_COMPILER.test(path),
    });
  }
}
