import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { runCommand } from '../commands.js';
import { cached, type Download } from './cache.js';

const FETCH_WITH_NEEDS = ['install', '--download-only', '--yes', '--no-install-recommends', '-o', 'Debug::NoLocking=1'];

/** The files of the distribution's `packages`, unpacked with no need of root; `withNeeds` adds what the machine lacks for them. */
export function debianPackages(name: string, packages: readonly string[], { withNeeds = false } = {}): Download {
  return cached(name, packages, async (folder, log) => {
    const cwd = join(folder, 'apt');
    await mkdir(join(cwd, 'lists/partial'), { recursive: true });
    const apt = ['apt-get', '-o', `Dir::State::lists=${cwd}/lists`, '-o', `Dir::Cache=${cwd}`] as const;
    await runCommand([...apt, 'update'], { log });
    const fetch = withNeeds ? [...FETCH_WITH_NEEDS, '-o', `Dir::Cache::archives=${cwd}`] : ['download'];
    await runCommand([...apt, ...fetch, ...packages], { log, cwd });
    for (const file of await readdir(cwd)) {
      if (file.endsWith('.deb')) await runCommand(['dpkg', '--extract', file, folder], { log, cwd });
    }
    await rm(cwd, { recursive: true });
  });
}
