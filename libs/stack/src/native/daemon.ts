import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pause } from '@millrace/core';
import { launch, outputOf, type Command, type CommandOptions } from '../commands.js';

const GRACE_MS = 30_000;

/** A process that outlives its parent, found again by a file in `folder`. Its command line must name that folder. */
export class Daemon {
  readonly log: string;
  readonly pidFile: string;

  constructor(readonly folder: string) {
    this.log = join(folder, 'server.log');
    this.pidFile = join(folder, 'pid');
  }

  async start(command: Command, env?: CommandOptions['env']): Promise<void> {
    const child = await launch(command, { log: this.log, cwd: this.folder, env, detached: true });
    child.unref();
    await writeFile(this.pidFile, String(child.pid));
  }

  async isRunning(): Promise<boolean> {
    return (await this.livePid()) !== undefined;
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const pid = await this.livePid();
    if (pid !== undefined) {
      process.kill(pid, signal);
      if (!(await endsInTime(pid))) {
        process.kill(pid, 'SIGKILL');
        await endsInTime(pid);
      }
    }
    await rm(this.pidFile, { force: true });
  }

  async signal(signal: 'SIGSTOP' | 'SIGCONT'): Promise<void> {
    const pid = await this.livePid();
    if (pid !== undefined) process.kill(pid, signal);
  }

  /** After a reboot the recorded id may be a stranger's. */
  private async livePid(): Promise<number | undefined> {
    const pid = Number(await readFile(this.pidFile, 'utf8').catch(() => ''));
    return pid > 0 && (await describe(pid, 'args'))?.includes(this.folder) ? pid : undefined;
  }
}

function describe(pid: number, field: 'args' | 'stat'): Promise<string | undefined> {
  return outputOf(['ps', '-ww', '-o', `${field}=`, '-p', String(pid)]);
}

async function endsInTime(pid: number): Promise<boolean> {
  const deadline = performance.now() + GRACE_MS;
  while (performance.now() < deadline) {
    await pause(100);
    const state = await describe(pid, 'stat');
    // A zombie (Z) still holds its ports while other threads (l) remain.
    if (state === undefined || (state.includes('Z') && !state.includes('l'))) return true;
  }
  return false;
}
