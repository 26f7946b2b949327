import type { Logger, Problem } from '@millrace/core';
import { fileProblem, Outdated } from '../files/faults.js';
import type { LogFile } from '../files/log-file.js';

const RETRY_MS = 10_000;
/** So many listings in a row cannot all have met a rotation. */
const MOST_MISSES = 20;

interface Trouble {
  readonly problem: Problem;
  readonly version: number;
  readonly retryAt: number;
  /** A gzip file may still be being written, so until then nothing is said of it. */
  readonly patientUntil: number;
}

/** The files that cannot be read now. Each is tried again when it changes, and none holds up another. */
export class Troubles {
  private readonly troubles = new Map<LogFile, Trouble>();
  private readonly told = new WeakMap<LogFile, string>();
  private readonly misses = new WeakMap<LogFile, number>();

  constructor(
    private readonly settleMs: number,
    private readonly logger: Logger,
    readonly onOutdated: () => void,
  ) {}

  /** Whether a file may yet become readable by itself. */
  get arePassing(): boolean {
    return [...this.troubles.values()].some(({ patientUntil }) => performance.now() < patientUntil);
  }

  blocks(file: LogFile): boolean {
    const trouble = this.troubles.get(file);
    return trouble?.version === file.version && performance.now() < trouble.retryAt;
  }

  /** Runs `task` unless the file is blocked, and tells whether it succeeded. */
  async attempt(file: LogFile, task: () => void | Promise<void>): Promise<boolean> {
    if (this.blocks(file)) return false;
    try {
      await task();
      this.troubles.delete(file);
      this.misses.delete(file);
      return true;
    } catch (error) {
      if (error instanceof Outdated) this.miss(file);
      else this.add(file, fileProblem(file.path, error));
      return false;
    }
  }

  forget(file: LogFile): void {
    this.troubles.delete(file);
  }

  /** Each is logged when it is first given. */
  problems(): Problem[] {
    const due = [...this.troubles].filter(([, { patientUntil }]) => performance.now() >= patientUntil);
    return due.map(([file, { problem }]) => {
      const { code, message, remedy } = problem;
      if (this.told.get(file) !== message) this.logger.warn({ code, remedy }, message);
      this.told.set(file, message);
      return problem;
    });
  }

  private miss(file: LogFile): void {
    const count = (this.misses.get(file) ?? 0) + 1;
    this.misses.set(file, count);
    if (count < MOST_MISSES) return this.onOutdated();
    const message = `${file.path} is another file each time that it is opened.`;
    this.add(file, { code: 'server-fault', message, remedy: 'Use a file system whose inode numbers last.' });
  }

  private add(file: LogFile, problem: Problem): void {
    const isPassing = problem.code === 'server-fault';
    // A network file system may have dropped the handle.
    if (isPassing) file.close();
    this.troubles.set(file, {
      problem,
      version: file.version,
      retryAt: isPassing || problem.code === 'access-denied' ? performance.now() + RETRY_MS : Infinity,
      patientUntil: problem.code === 'corrupt-data' ? file.modifiedAt + this.settleMs : 0,
    });
  }
}
