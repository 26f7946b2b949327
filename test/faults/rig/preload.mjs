// Loaded before Millrace. On SIGUSR2 it moves this process's wall clock by the number in a file, and reports.
import { readFileSync, writeSync } from 'node:fs';

const RealDate = Date;
let offsetMs = 0;
const now = () => RealDate.now() + offsetMs;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === 'now' ? now : target[name]),
});

process.on('SIGUSR2', () => {
  offsetMs = Number(readFileSync(process.env.CLOCK_OFFSET_FILE, 'utf8'));
  globalThis.gc();
  const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
  const handles = process.getActiveResourcesInfo().length;
  writeSync(1, `${JSON.stringify({ time: Date.now(), heap: heapUsed + arrayBuffers, rss, handles })}\n`);
});
