/** About 25 days. Node fires a longer timer at once, so longer waits end then. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, Math.min(ms, LONGEST_TIMER_MS));
    signal?.addEventListener('abort', finish);
  });
}

/** Lets one task sleep until another has news for it. A ring with no sleeper is kept for the next one. */
export class Bell {
  private rung = false;
  private wake: (() => void) | undefined;

  readonly ring = (): void => {
    if (this.wake) this.wake();
    else this.rung = true;
  };

  /** Resolves on a ring, after `ms`, or when `signal` aborts. */
  wait(ms = Infinity, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (this.rung || signal?.aborted) {
        this.rung = false;
        return resolve();
      }
      const wake = (this.wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        this.wake = undefined;
        resolve();
      });
      const timer = ms === Infinity ? undefined : setTimeout(wake, Math.min(ms, LONGEST_TIMER_MS));
      signal?.addEventListener('abort', wake);
    });
  }
}

/** Runs at most `limit` tasks at a time, in the order asked. */
export class Turns {
  private running = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly limit = 1) {}

  async take<T>(task: () => Promise<T>): Promise<T> {
    if (this.running < this.limit) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}

/** Enough to hide HDFS's delays, and few enough that a thousand partitions do not mean a thousand connections. */
const CALLS_AT_ONCE = 16;

/** Unlike `Promise.all`, it starts nothing after a failure and leaves nothing running. It takes an item only to start it. */
export async function eachAtOnce<T>(
  items: Iterable<T>,
  task: (item: T, index: number) => Promise<void>,
  atOnce = CALLS_AT_ONCE,
): Promise<void> {
  const failures: unknown[] = [];
  const iterator = items[Symbol.iterator]();
  let index = 0;
  const work = async (): Promise<void> => {
    try {
      for (let next; failures.length === 0 && !(next = iterator.next()).done;) await task(next.value, index++);
    } catch (error) {
      failures.push(error);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  if (failures.length > 0) throw failures[0];
}
