/** A thread that ends its process when one case takes too much processor time or memory. A busy machine costs neither. */
import { writeSync } from 'node:fs';
import { isMainThread, Worker, workerData } from 'node:worker_threads';

const cpuMs = () => Object.values(process.cpuUsage()).reduce((sum, micros) => sum + micros / 1000, 0);

/** Set `current[0]` to each case's number. */
export function watch(name, { mostCpuMs, mostBytes }) {
  const current = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { name, current, mostCpuMs, mostRss: process.memoryUsage.rss() + mostBytes };
  const thread = new Worker(new URL(import.meta.url), { workerData, execArgv: [] });
  return { current, stop: () => thread.terminate() };
}

if (!isMainThread) {
  const { name, current, mostCpuMs, mostRss } = workerData;
  let [watched, since] = [current[0], cpuMs()];
  setInterval(() => {
    if (current[0] !== watched) [watched, since] = [current[0], cpuMs()];
    const fault = cpuMs() - since > mostCpuMs ? 'does not end' : process.memoryUsage.rss() > mostRss && 'fills memory';
    if (!fault) return;
    writeSync(2, `Case ${watched} of "${name}" ${fault}.\n`);
    process.kill(process.pid, 'SIGKILL');
  }, 100);
}
