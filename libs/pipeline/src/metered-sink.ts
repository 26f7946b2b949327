import type { Advance, Meter, Positions, Sink, Tally } from '@millrace/core';

/** Counts what passes into a sink. Records count as committed only once their commit is confirmed. */
export class MeteredSink<Position, Content> implements Sink<Position, Content> {
  private uncommitted: Tally[] = [];
  private heldBytes = 0;

  constructor(
    private readonly sink: Sink<Position, Content>,
    private readonly meter: Meter,
    private readonly name: string,
    private readonly talliesOf: (content: Content) => readonly Tally[],
  ) {}

  recover(): Promise<Positions<Position>> {
    this.release();
    return this.sink.recover();
  }

  async write(content: Content, lane: string): Promise<number> {
    for (const tally of this.talliesOf(content)) {
      this.meter.received(this.name, tally);
      this.uncommitted.push(tally);
    }
    const bytes = await this.sink.write(content, lane);
    this.heldBytes += bytes;
    this.meter.buffered(this.name, bytes);
    return bytes;
  }

  async commit(advances: ReadonlyMap<string, Advance<Position>>): Promise<void> {
    const began = performance.now();
    await this.sink.commit(advances);
    this.meter.committed(this.name, this.uncommitted, (performance.now() - began) / 1000);
    this.release();
  }

  abort(): Promise<void> {
    this.release();
    return this.sink.abort();
  }

  private release(): void {
    this.meter.buffered(this.name, -this.heldBytes);
    [this.uncommitted, this.heldBytes] = [[], 0];
  }
}
