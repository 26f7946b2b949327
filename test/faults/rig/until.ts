import { pause } from '@millrace/core';

/** Whether `condition` came true in time. Unlike `eventually`, it is no failure if it does not. */
export async function until(condition, patienceMs, intervalMs = 50) {
  const deadline = performance.now() + patienceMs;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await pause(intervalMs);
  }
  return true;
}
