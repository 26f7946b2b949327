/** What the one commit loop joins: a source of batches and a sink that stores them with their positions. */

/** Each lane's position. A lane that is absent has not started. */
export type Positions<Position> = ReadonlyMap<string, Position>;

/** A stretch of one lane: a Kafka partition, a table, a binlog or a file. Positions are immutable JSON values. */
export interface Batch<Position, Content> {
  readonly lane: string;
  readonly from: Position | undefined;
  readonly to: Position;
  /** Rows, rejects or a barrier; absent when only the position moves. */
  readonly content?: Content;
}

/** How far a lane moved since the last commit. */
export interface Advance<Position> {
  readonly from: Position | undefined;
  readonly to: Position;
}

/** `again` asks the loop to commit, recover and read anew: that is how lanes seek, wait at a barrier or are revoked. */
export type ReadEnd = 'done' | 'again';

export interface Source<Position, Content> {
  /**
   * Yields groups of batches from `positions` on. The loop commits only between groups, and a source pauses while
   * its next group is not asked for. An empty group says that the source has caught up, and asks for a commit.
   * A yielded batch belongs to the sink. Once `signal` aborts, a pending `next()`
   * settles promptly, in any way, and the source lets go of its connections.
   * A source may call `reached` with a time once it has yielded all that its input held then.
   */
  read(
    positions: Positions<Position>,
    signal: AbortSignal,
    reached: (time: number) => void,
  ): AsyncGenerator<readonly Batch<Position, Content>[], ReadEnd, void>;
}

/** One target. Its methods are never called concurrently. After any error the loop calls `abort`, then `recover`. */
export interface Sink<Position, Content> {
  /** Shuts out earlier writers, settles any commit whose outcome is unknown, and returns the durable positions. */
  recover(): Promise<Positions<Position>>;
  /** Takes content, which no reader sees until `commit`. Returns by how many bytes the open commit grew or shrank. */
  write(content: Content, lane: string): Promise<number>;
  /** Makes what was written and the new positions durable together. It is never retried. */
  commit(advances: ReadonlyMap<string, Advance<Position>>): Promise<void>;
  /** Drops what was written since the last commit. It does not throw. */
  abort(): Promise<void>;
}
