import type { Heartbeat } from '@millrace/contracts';

const THIN_AT = 2000;
/** Thinning makes an answer older by at most this share of its age. */
const PRECISION = 1 / 50;
/** A host that is silent for this long, while others of its source are not, has been taken away. */
const RETIRED_MS = 3_600_000;

type Beat = Pick<Heartbeat, 'time' | 'currentAt'>;

/** How far a source had got at each moment, from its heartbeats. */
export class SourceClock {
  /** By instance, oldest first. */
  private readonly beats = new Map<string | undefined, Beat[]>();

  add({ instance, time, currentAt }: Heartbeat): void {
    const beats = this.beats.get(instance) ?? [];
    // A source that starts again may read old events first, and what Kafka has stays there.
    beats.push({ time, currentAt: Math.max(currentAt, beats.at(-1)?.currentAt ?? 0) });
    this.beats.set(instance, beats.length < THIN_AT ? beats : thinned(beats, time));
  }

  /** At `moment`, Kafka had all that the source held at the time returned. So a later record is of a later change. */
  currentAt(moment = Infinity): number {
    const hosts = [...this.beats.values()];
    const heardAt = (beats: readonly Beat[]): number => beats[beats.length - 1].time;
    const latest = Math.max(...hosts.map(heardAt));
    const times = hosts
      .filter((beats) => latest - heardAt(beats) < RETIRED_MS)
      .map((beats) => (beats.findLast(({ time }) => time <= moment) ?? beats[0]).currentAt);
    return Math.min(moment, ...times);
  }
}

function thinned(beats: readonly Beat[], now: number): Beat[] {
  const kept = [beats[0]];
  for (let index = 1; index < beats.length; index++) {
    const { currentAt } = beats[index];
    const lostMs = currentAt - kept[kept.length - 1].currentAt;
    if (index === beats.length - 1 || lostMs > (now - currentAt) * PRECISION) kept.push(beats[index]);
  }
  return kept;
}
