import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Daemon } from './native/daemon.js';
import { requireFreePorts } from './probes.js';
import { untilReady } from './readiness.js';

export interface PrivateServer {
  /** The path of its log. */
  readonly log: string;
  /** Keeps the data. */
  stop(): Promise<void>;
  /** As a crash would. Keeps the data. */
  kill(): Promise<void>;
  start(): Promise<void>;
  /** Its connections stay open, and it answers nothing until `thaw`. */
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** Stops the server and deletes its data. That also happens when this process ends. */
  remove(): Promise<void>;
}

interface PrivateRecipe {
  readonly name: string;
  readonly port: number;
  /** Keeps its data in `storage`, in the daemon's folder. */
  readonly launch: (daemon: Daemon) => Promise<void>;
  readonly isReady: (daemon: Daemon) => Promise<boolean>;
}

/** Cleans up when its input closes, which happens however this process ends. */
const JANITOR = 'read -r _; kill -9 "$(cat "$1")"; sleep 1; rm -rf "$2"';

export async function startPrivately({ name, port, launch, isReady }: PrivateRecipe): Promise<PrivateServer> {
  const daemon = new Daemon(await mkdtemp(join(tmpdir(), `millrace-${name}-`)));
  const janitor = spawn('sh', ['-c', JANITOR, 'sh', daemon.pidFile, daemon.folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.unref();
  (janitor.stdin as Socket).unref();

  const start = async (): Promise<void> => {
    if (await daemon.isRunning()) return;
    await requireFreePorts(name, [port]);
    await launch(daemon);
    await untilReady({ name, log: daemon.log, isReady: () => isReady(daemon), isRunning: () => daemon.isRunning() });
  };
  const remove = async (): Promise<void> => {
    await daemon.stop('SIGKILL');
    await rm(daemon.folder, { recursive: true, force: true, maxRetries: 3 });
    janitor.kill();
  };
  try {
    await start();
  } catch (error) {
    // The error names the log, which must outlive this process.
    janitor.kill();
    await daemon.stop();
    await rm(join(daemon.folder, 'storage'), { recursive: true, force: true });
    throw error;
  }
  return {
    log: daemon.log,
    start,
    stop: () => daemon.stop(),
    kill: () => daemon.stop('SIGKILL'),
    freeze: () => daemon.signal('SIGSTOP'),
    thaw: () => daemon.signal('SIGCONT'),
    remove,
  };
}
