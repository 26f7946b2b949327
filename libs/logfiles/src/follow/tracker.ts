import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Batch, Logger, Positions } from '@millrace/core';
import type { LogPosition, StreamMark } from '../checkpoint.js';
import { NOTHING_READ } from '../files/fingerprint.js';
import type { LogFile } from '../files/log-file.js';
import { stemsOf } from '../files/names.js';
import { identify } from './identify.js';
import type { Inventory } from './inventory.js';
import { Relatives } from './relatives.js';
import { Stream } from './stream.js';
import type { Troubles } from './troubles.js';

const HOUR_MS = 3_600_000;
/** A missing file may come back, as after a mount has failed. Of a busy drop folder, less is remembered. */
const MEMORY = { longMs: 7 * 24 * HOUR_MS, shortMs: HOUR_MS, crowd: 20_000 };

export interface TrackerSettings {
  /** When the source first ran. Rotated files outside its `paths` are read only if they are newer. */
  readonly since: number;
  /** How long a file that has vanished stays open after its last write. */
  readonly lingerMs: number;
  readonly logger: Logger;
}

/** Keeps each stream joined to the file that holds its lines now. */
export class Tracker {
  /** The streams whose files may hold more. */
  readonly unread = new Set<Stream>();
  private readonly streams = new Map<string, Stream>();
  private readonly byFile = new Map<LogFile, Stream>();
  /** Files outside `paths` that continue no stream. */
  private strangers = new WeakMap<LogFile, number>();
  private steps: Batch<LogPosition, never>[] = [];

  constructor(
    positions: Positions<LogPosition>,
    private readonly inventory: Inventory,
    private readonly troubles: Troubles,
    private readonly settings: TrackerSettings,
  ) {
    for (const [lane, mark] of positions)
      if (mark.kind === 'stream') this.streams.set(lane, new Stream(lane, mark, mark));
  }

  follows(file: LogFile): boolean {
    return this.byFile.has(file);
  }

  /** Notes that a file was written to. False if only a new listing can tell what that means. */
  touch(file: LogFile): boolean {
    const stream = this.byFile.get(file);
    if (!stream || stream.mark.copyOf !== undefined) return false;
    this.unread.add(stream);
    return true;
  }

  /** Follows what the inventory has just found. The batches belong in one commit. */
  async reconcile(): Promise<Batch<LogPosition, never>[]> {
    for (const stream of this.streams.values()) {
      const listed = this.locate(stream);
      if (stream.file && !stream.isVerified) await this.verify(stream, stream.file);
      // Not sooner, since the name of a file with other content says nothing of where this stream went.
      if (listed && stream.isVerified) stream.foundAt(listed.path);
    }
    await this.identifyNewFiles();
    this.forgetLostStreams();
    for (const stream of this.streams.values()) {
      this.steps.push(...stream.step<never>());
      if (stream.wasBehind) this.unread.add(stream);
    }
    return this.steps.splice(0);
  }

  /** Gives the stream's file, if that is listed. */
  private locate(stream: Stream): LogFile | undefined {
    const listed = this.inventory.byInode.get(stream.mark.inode ?? '');
    const own = listed && (this.byFile.get(listed) ?? stream) === stream ? listed : undefined;
    if (own) this.join(stream, own);
    else this.linger(stream);
    return own;
  }

  private async verify(stream: Stream, file: LogFile): Promise<void> {
    const { mark } = stream;
    await this.troubles.attempt(file, async () => {
      const isUntouched = mark.gzipSize === file.size && mark.modified === file.modified;
      if (isUntouched || (await file.startsWith(mark))) return void (stream.verified = file.version);
      this.lose(stream, { inode: undefined });
      // Its copy may be newer than the listing.
      this.troubles.onOutdated();
      this.part(stream);
    });
  }

  /** A file that has vanished is followed for a while, since its writer may still have it open. */
  private linger(stream: Stream): void {
    const { file } = stream;
    if (stream.mark.lostAt === undefined) this.lose(stream, {});
    if (!file) return;
    const isFollowed = file.isOpen && stream.mark.copyOf === undefined && this.inventory.refresh(file);
    const isDone = stream.isAtEnd || this.troubles.blocks(file);
    if (!isFollowed || (isDone && performance.now() - file.seenAt >= this.settings.lingerMs)) this.part(stream);
  }

  private async identifyNewFiles(): Promise<void> {
    const unknown = [...this.inventory.byInode.values()].filter((file) => this.needsIdentity(file));
    if (unknown.length === 0) return;
    const relatives = new Relatives(this.streams.values());
    // An original comes before its copies, and a full copy before a partial one.
    const ranked = unknown.map((file) => ({ file, rank: stemsOf(file.name).length }));
    for (const { file } of ranked.sort((a, b) => a.rank - b.rank || b.file.size - a.file.size)) {
      await this.troubles.attempt(file, () => this.adopt(file, relatives));
    }
  }

  private needsIdentity(file: LogFile): boolean {
    const stream = this.byFile.get(file);
    if (stream) return stream.mark.copyOf !== undefined && !stream.isAtEnd;
    return file.size > 0 && this.strangers.get(file) !== file.version;
  }

  private async adopt(file: LogFile, relatives: Relatives): Promise<void> {
    const copy = this.byFile.get(file);
    const identity = await identify(file, relatives, this.streams.get(copy?.mark.copyOf ?? ''));
    const isGzip = file.isGzip;
    const fresh = {
      kind: 'stream',
      path: file.path,
      born: file.born,
      modified: file.modified,
      ...NOTHING_READ,
    } as const;
    if (identity.is === 'copy') {
      const { of: original } = identity;
      const whole = await file.fingerprint(original.mark.start);
      const isSpent = original.mark.offset >= whole.offset;
      const end = { ...whole, gzipSize: isGzip ? file.size : undefined };
      const mark = { ...fresh, ...(isSpent && end), inode: file.inode, copyOf: original.mark.copyOf ?? original.lane };
      if (!copy) relatives.add(this.begin(file, mark));
      else if (!isDeepStrictEqual(copy.mark, mark)) copy.mark = mark;
      return;
    }
    if (copy) this.forget(copy);
    if (identity.is === 'successor') {
      const { of: stream } = identity;
      const { mark } = stream;
      const gzipSize = isGzip ? ((await file.length()) === mark.offset ? file.size : 0) : undefined;
      stream.mark = { ...mark, inode: file.inode, gzipSize, modified: file.modified };
      stream.foundAt(file.path);
      this.join(stream, file);
    } else if (file.match === 'matched' || (file.match === 'rotated' && file.modified >= this.settings.since)) {
      const rotated = this.inventory.hasOriginalOf(file) || undefined;
      relatives.add(this.begin(file, { ...fresh, inode: file.inode, rotated, gzipSize: isGzip ? 0 : undefined }));
    } else {
      this.strangers.set(file, file.version);
    }
  }

  private forgetLostStreams(): void {
    const lost = [...this.streams.values()].filter(({ file }) => !file);
    const keptMs = lost.length > MEMORY.crowd ? MEMORY.shortMs : MEMORY.longMs;
    for (const stream of lost) {
      if (stream.wasBehind)
        this.settings.logger.warn({ file: stream.mark.path }, 'A file was emptied or removed before its end was read.');
      if (stream.mark.offset === 0 || Date.now() - (stream.mark.lostAt ?? 0) > keptMs) this.forget(stream);
    }
  }

  private begin(file: LogFile, mark: StreamMark): Stream {
    const stream = new Stream(randomUUID(), mark, undefined);
    this.streams.set(stream.lane, stream);
    this.join(stream, file);
    return stream;
  }

  private join(stream: Stream, file: LogFile): void {
    if (stream.file === file) return;
    this.part(stream);
    stream.file = file;
    this.byFile.set(file, stream);
  }

  private lose(stream: Stream, change: Partial<StreamMark>): void {
    stream.mark = { ...stream.mark, ...change, lostAt: this.inventory.now() };
    this.strangers = new WeakMap();
  }

  private part(stream: Stream): void {
    const { file } = stream;
    if (!file) return;
    this.byFile.delete(file);
    this.unread.delete(stream);
    [stream.file, stream.verified] = [undefined, -1];
    this.inventory.release(file);
  }

  private forget(stream: Stream): void {
    this.part(stream);
    this.streams.delete(stream.lane);
    this.steps.push(...stream.lastStep());
  }
}
