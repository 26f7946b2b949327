import { setImmediate } from 'node:timers/promises';
import type { LogSourceConfig } from '@millrace/config';
import type { Batch } from '@millrace/core';
import type { Ending, ReadPlace } from '@millrace/formats';
import type { LogPosition, StreamMark } from '../checkpoint.js';
import { Outdated } from '../files/faults.js';
import { EDGE_BYTES } from '../files/fingerprint.js';
import type { LogFile } from '../files/log-file.js';
import { Window } from '../files/window.js';
import type { Stream } from './stream.js';
import type { Troubles } from './troubles.js';

/** After this much of one file, the others get their turn. */
const TURN_BYTES = 32 * 1024 * 1024;
/** The time that a writer gets to finish its line in a file that was rotated under it. */
const ROTATED_MS = 2000;

export interface Digest<Content> {
  /** The bytes of the whole records that were taken. */
  readonly consumed: number;
  readonly state: StreamMark['state'];
  /** Makes what was taken ready for the sink. Its errors are not the file's. */
  finish(): Promise<{ readonly content: Content; readonly alongside: Batch<LogPosition, never>[] }>;
}

/** Turns the start of some bytes into a sink's content. */
export interface Digester<Content> {
  /** Given this much, it takes something. */
  readonly enoughBytes: number;
  digest(bytes: Buffer, place: ReadPlace, path: string): Digest<Content>;
}

type Groups<Content, End> = AsyncGenerator<Batch<LogPosition, Content>[], End, void>;

/** Reads streams, one at a time, and decides when a file's unfinished last record has waited long enough. */
export class StreamReader<Content> {
  private readonly memory: Buffer;
  /** How each stream's file was when its end was last reached. */
  private readonly endings = new WeakMap<Stream, { file: LogFile; version: number; end: Ending }>();

  constructor(
    private readonly digester: Digester<Content>,
    private readonly troubles: Troubles,
    private readonly config: Pick<LogSourceConfig, 'settle' | 'multilineWait'>,
  ) {
    this.memory = Buffer.allocUnsafeSlow(EDGE_BYTES + digester.enoughBytes);
  }

  /** How long until another turn may give something, if the file stays as it is. */
  dueIn(stream: Stream): number {
    const { file } = stream;
    const last = this.endings.get(stream);
    if (!file || last?.file !== file || last.version !== file.version) return 0;
    const { quietAt, closedAt } = this.timesOf(stream, file);
    return { open: Math.min(quietAt, closedAt), quiet: closedAt, closed: Infinity }[last.end] - performance.now();
  }

  async *takeTurn(stream: Stream): Groups<Content, 'more' | 'no-more'> {
    const { file } = stream;
    if (!file) return 'no-more';
    const window = new Window(file, this.memory);
    const limit = stream.mark.offset + TURN_BYTES;
    try {
      // A gzip file cannot be entered in the middle, so it has one turn.
      while (stream.mark.offset < limit || stream.mark.gzipSize !== undefined) {
        if (!(await this.troubles.attempt(file, () => this.move(window, stream, file)))) return 'no-more';
        const end = window.atEnd && !window.hasGrown ? this.endOf(stream, file) : 'open';
        const ending = { file, version: file.version, end };
        if (!(yield* this.drain(window, stream, file, end))) return 'no-more';
        if (!window.atEnd) continue;
        if (!window.hasGrown) this.endings.set(stream, ending);
        return 'no-more';
      }
      return 'more';
    } finally {
      await window.close();
    }
  }

  private async move(window: Window, { mark }: Stream, file: LogFile): Promise<void> {
    if (mark.gzipSize === undefined && !(await file.startsWith(mark))) throw new Outdated();
    await window.moveTo(mark);
  }

  /** False if the file turns out to be unreadable. */
  private async *drain(window: Window, stream: Stream, file: LogFile, end: Ending): Groups<Content, boolean> {
    for (;;) {
      const { mark } = stream;
      const bytes = window.from(mark.offset);
      const place = { offset: mark.offset, state: mark.state, end, modifiedMs: file.modified };
      let digest: Digest<Content> | undefined;
      const parse = (): void => void (digest = this.digester.digest(bytes, place, file.path));
      if (bytes.length > 0 && !(await this.troubles.attempt(file, parse))) return false;
      const consumed = digest?.consumed ?? 0;
      const isLast = window.atEnd && consumed === bytes.length;
      const gzipSize = window.isGzip ? (isLast ? file.size : 0) : undefined;
      if (!digest || consumed === 0) {
        if (gzipSize === mark.gzipSize) return true;
        stream.mark = { ...mark, gzipSize };
        yield stream.step();
        return true;
      }
      const { content, alongside } = await digest.finish();
      stream.mark = {
        ...mark,
        ...window.advance(mark, consumed),
        state: digest.state,
        modified: file.modified,
        gzipSize,
      };
      yield [...stream.step(content), ...alongside];
      await setImmediate();
    }
  }

  private endOf(stream: Stream, file: LogFile): Ending {
    const { quietAt, closedAt } = this.timesOf(stream, file);
    const now = performance.now();
    return now >= closedAt ? 'closed' : now >= quietAt ? 'quiet' : 'open';
  }

  private timesOf({ mark }: Stream, { modifiedAt, changedAt }: LogFile): { quietAt: number; closedAt: number } {
    const isRotated = mark.rotated ?? mark.lostAt !== undefined;
    const closedAt = Math.min(modifiedAt + this.config.settle, isRotated ? changedAt + ROTATED_MS : Infinity);
    return { quietAt: modifiedAt + this.config.multilineWait, closedAt: mark.gzipSize === undefined ? closedAt : 0 };
  }
}
