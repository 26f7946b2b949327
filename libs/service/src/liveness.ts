import type { LoopWatch } from '@millrace/core';

/** Far beyond every timeout of a request, so that no outage looks like a hung loop. */
const STALL_MS = 600_000;

/** Whether each loop that is watched still ticks. */
export class Liveness {
  private readonly loops = new Set<{ tickedAt: number }>();

  get isAlive(): boolean {
    return [...this.loops].every(({ tickedAt }) => performance.now() - tickedAt < STALL_MS);
  }

  watchLoop(): LoopWatch {
    const loop = { tickedAt: performance.now() };
    this.loops.add(loop);
    return { tick: () => void (loop.tickedAt = performance.now()), end: () => void this.loops.delete(loop) };
  }
}
