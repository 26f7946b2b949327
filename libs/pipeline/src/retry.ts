import { actionFor, type Logger, pause, type Problem, problemOf } from '@millrace/core';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;
const REPEAT_WARNING_MS = 60_000;

export interface RetryOptions {
  readonly logger: Logger;
  readonly stop: AbortSignal;
  readonly onRetry?: (problem: Problem) => void;
  /** Called at each retry, to show that the loop is alive. */
  readonly onTick?: () => void;
}

/**
 * Runs `task` again after each error whose action is `retry`, for as long as it takes. It gives nothing once `stop`
 * aborts. The task calls `progressed` when it has got somewhere, which makes the next delay short again.
 */
export async function retrying<T>(
  task: (progressed: () => void) => Promise<T>,
  { logger, stop, onRetry, onTick }: RetryOptions,
): Promise<T | undefined> {
  let delay = FIRST_DELAY_MS;
  let warnedAt = -Infinity;
  const progressed = (): void => {
    if (warnedAt > -Infinity) logger.info({}, 'Working again.');
    [delay, warnedAt] = [FIRST_DELAY_MS, -Infinity];
  };
  while (!stop.aborted) {
    try {
      const result = await task(progressed);
      progressed();
      return result;
    } catch (error) {
      if (actionFor(error) !== 'retry') throw error;
      if (stop.aborted) break;
      const problem = problemOf(error);
      onRetry?.(problem);
      onTick?.();
      if (performance.now() - warnedAt > REPEAT_WARNING_MS) {
        logger.warn({ code: problem.code, remedy: problem.remedy }, `${problem.message} Waiting, then trying again.`);
        warnedAt = performance.now();
      } else {
        logger.debug({ code: problem.code }, problem.message);
      }
      // The jitter keeps two writers from colliding in step.
      await pause(delay * (0.5 + Math.random()), stop);
      delay = Math.min(delay * 2, LONGEST_DELAY_MS);
    }
  }
  return undefined;
}
