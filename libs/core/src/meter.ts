/** What became of some records of one topic. */
export interface Tally {
  readonly topic: string;
  /** All that were read, those counted below among them. */
  readonly records: number;
  readonly deadLetters?: number;
  /** Left out on purpose, because a later copy has their rows. */
  readonly superseded?: number;
  /** Left out because the table cannot take them until it is copied again. */
  readonly missed?: number;
  /** Values that became NULL. */
  readonly unheldValues?: number;
}

/** Shows that one loop is alive. A loop that neither ticks nor ends fails the liveness probe. */
export interface LoopWatch {
  readonly tick: () => void;
  readonly end: () => void;
}

/** One service's metrics. It is called for batches and commits, never for rows. `name` is a source's or a sink's. */
export interface Meter {
  received(name: string, tally: Tally): void;
  committed(name: string, tallies: readonly Tally[], seconds: number): void;
  /** By how many bytes the open commits grew or shrank. */
  buffered(name: string, change: number): void;
  /** Kafka has all that the source held at `time`. */
  currentAt(source: string, time: number): void;
  schemaChanged(kind: string, outcome: string): void;
  watchLoop(): LoopWatch;
}
