import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { pause } from '@millrace/core';

const SAMPLE_MS = 50;
const STALL_LIMIT_S = 180;
/** Linux shows CPU time to programs in hundredths of a second on every architecture that Node supports. */
const TICKS_PER_SECOND = 100;
/** A window with less CPU than this is mostly rounding. */
const SHORTEST_WINDOW_S = 0.2;

/** User and system time of all threads of the process, and of the children that it has waited for. */
export function cpuOf(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [user, system, childUser, childSystem] = fields.slice(11, 15).map((ticks) => ticks / TICKS_PER_SECOND);
  return { own: user + system, children: childUser + childSystem };
}

export function peakMegabytesOf(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
}

function launch([program, ...args], log) {
  const output = openSync(log, 'a');
  const child = spawn(program, args, { stdio: ['ignore', output, output] });
  closeSync(output);
  return { child, exit: once(child, 'exit') };
}

/** Does `work` beside a process that never ends by itself. */
export async function whileRunning({ command, log }, work) {
  const { child, exit } = launch(command, log);
  const failure = exit.then(() => Promise.reject(new Error(`The process failed; see ${log}`)));
  try {
    const result = await Promise.race([work(), failure]);
    return { result, cpuSeconds: cpuOf(child.pid).own, peakMegabytes: peakMegabytesOf(child.pid) };
  } finally {
    child.kill();
    await exit;
  }
}

const secondsPassed = async () => Math.floor(performance.now() / 1000);

/**
 * Runs `command`, and samples its CPU time beside `progress()`, a count that grows with its output.
 * The process ends by itself or, given `goal`, is stopped when the count has grown by that much.
 */
export async function watch({ command, log, progress = secondsPassed, goal }) {
  const before = await progress();
  const waitedFor = cpuOf('self').children;
  const began = performance.now();
  const { child, exit } = launch(command, log);
  const isAlive = () => child.exitCode === null && child.signalCode === null;

  // Only samples at which the count has just grown are kept: between them, work is done that does not yet show.
  const samples = [];
  let peakMegabytes = 0;
  let last = { done: 0, seconds: performance.now() / 1000 };
  try {
    for (let ended = false; !ended; await pause(SAMPLE_MS)) {
      ended = !isAlive();
      const done = (await progress()) - before;
      const seconds = performance.now() / 1000;
      const live = isAlive() ? cpuOf(child.pid) : undefined;
      const cpu = live ? live.own + live.children : cpuOf('self').children - waitedFor;
      if (live) peakMegabytes = Math.max(peakMegabytes, peakMegabytesOf(child.pid));
      if (done > last.done) samples.push((last = { done, seconds, cpu }));
      if (done >= goal) break;
      if (seconds - last.seconds > STALL_LIMIT_S) throw new Error(`No output for ${STALL_LIMIT_S} s; see ${log}`);
      if (ended && (goal !== undefined || child.exitCode !== 0)) throw new Error(`The process failed; see ${log}`);
    }
  } finally {
    child.kill();
    await exit;
  }
  const seconds = (performance.now() - began) / 1000;
  return { samples, seconds, peakMegabytes, cpuSeconds: cpuOf('self').children - waitedFor };
}

/** Rates for a watched run that put out `rows` rows: "whole" from its first output, "warm" from half-way. */
export function figuresOf({ samples, ...totals }, rows) {
  const end = samples.at(-1);
  if (!end) return totals;
  const rate = (start, clock) => {
    if (end.cpu - start.cpu < SHORTEST_WINDOW_S) return NaN;
    return (rows * (1 - start.done / end.done)) / (end[clock] - start[clock]);
  };
  const half = samples.find(({ done }) => done >= end.done / 2);
  return { ...totals, warm: rate(half, 'cpu'), whole: rate(samples[0], 'cpu'), wall: rate(half, 'seconds') };
}
