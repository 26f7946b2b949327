import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');

export const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

export function workspaces() {
  const parents = manifestIn(ROOT).workspaces.map((glob) => join(ROOT, dirname(glob)));
  return parents
    .flatMap((parent) => readdirSync(parent, { withFileTypes: true }))
    .filter((entry) => entry.isDirectory())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((folder) => ({ folder, manifest: manifestIn(folder) }));
}

/** What the workspaces need from outside. Whoever installs the package gets these through the root's manifest. */
export function outsideDependencies(kind) {
  const versions = new Map();
  for (const { manifest } of workspaces()) {
    for (const [name, version] of Object.entries(manifest[kind] ?? {})) {
      if (name.startsWith('@millrace/')) continue;
      if ((versions.get(name) ?? version) !== version) throw new Error(`The workspaces need two versions of ${name}.`);
      versions.set(name, version);
    }
  }
  return Object.fromEntries([...versions].sort(([a], [b]) => a.localeCompare(b, 'en')));
}
