import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { condaPackages, debianPackages, packagePath } from '@millrace/stack';
import { IMAGE } from './dockerfile.js';

const bubblewrap = condaPackages('bubblewrap', ['bubblewrap=0.11.1']);
const tini = debianPackages('tini', ['tini']);

/**
 * Stands in for a container of the image, with bubblewrap: the Dockerfile's entry point as process 1, a read-only root
 * with only `mounts` in it, and the machine's network. `application` is what the image has in /opt/millrace.
 */
export async function startContainer({ args, env, mounts, hostname, user = 1000, application = packagePath() }) {
  const system = ['/usr', '/bin', '/lib', '/lib64', '/etc/hosts'].map((path) => ['--ro-bind-try', path, path]);
  const options = [
    ['--unshare-user', '--uid', String(user), '--gid', String(user)],
    ['--unshare-uts', '--hostname', hostname],
    ['--unshare-pid', '--as-pid-1', '--die-with-parent', '--proc', '/proc', '--dev', '/dev'],
    ...system,
    ['--ro-bind', application, '/opt/millrace'],
    ['--ro-bind', process.execPath, '/opt/bin/node'],
    ['--ro-bind', join(await tini(), 'usr/bin/tini'), '/opt/bin/tini'],
    ['--symlink', '/opt/millrace/bin/millrace.js', '/opt/bin/millrace'],
    ...mounts.map(({ from, to, readOnly }) => [readOnly ? '--ro-bind' : '--bind', from, to]),
    ['--remount-ro', '/', '--chdir', '/', '--info-fd', '3'],
  ];
  const child = spawn(join(await bubblewrap(), 'bin/bwrap'), [...options.flat(), ...IMAGE.entrypoint, ...args], {
    env: { PATH: '/opt/bin:/usr/bin', HOME: '/home/node', ...IMAGE.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const container = { output: '', code: undefined };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (container.output += text));
  const ended = once(child, 'close').then(([code]) => (container.code = code));
  const { 'child-pid': pid } = await json(child.stdio[3]).catch(async () => {
    await ended;
    throw new Error(`bubblewrap cannot run here: ${container.output}`);
  });
  const stop = (signal = 'SIGTERM') => {
    if (child.exitCode === null) process.kill(pid, signal);
    return ended;
  };
  return Object.assign(container, { ended, stop });
}
