import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** This library is in libs/ of a clone, and in dist/node_modules/@millrace/ of the package. */
const ROOT = resolve(import.meta.dirname, '../../..').replace(/[/\\]dist[/\\]node_modules$/, '');

/** A file of the repository. The root package.json's `files` must name it. */
export function packagePath(...parts: string[]): string {
  return join(ROOT, ...parts);
}

export const COMPOSE_FILE = packagePath('docker-compose.yml');

/** The servers' settings, which native processes and containers share. */
export function settingsPath(...parts: string[]): string {
  return packagePath('deploy/stack', ...parts);
}

export function homePath(...parts: string[]): string {
  return resolve(process.env.MILLRACE_STACK_HOME || join(homedir(), '.cache/millrace'), ...parts);
}

/** Everything that a wipe removes. */
export function dataPath(...parts: string[]): string {
  return homePath('data', ...parts);
}
