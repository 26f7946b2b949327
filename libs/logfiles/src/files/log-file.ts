import { closeSync, constants, fstatSync, openSync, readSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { isAbsence, Outdated } from './faults.js';
import { EDGE_BYTES, type Fingerprint, headsOf, startAlike, tailOf } from './fingerprint.js';
import { inflateEdge, inflateStart, isGzip, type ReadAt } from './gzip.js';
import type { Match, Sighting } from './listing.js';

/** The latest files stay open, so that one which is deleted or moved out of sight can be read to its end. */
const OPEN_FILES = 256;

/** Where the kernel gives no time of birth, Node gives the time of the last change in its place. */
const KNOWS_BIRTHS = ['/', '/etc', process.execPath].some((path) => {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.birthtimeMs !== stats?.ctimeMs;
});

const birthOf = (stats: Stats): number => (KNOWS_BIRTHS ? stats.birthtimeMs : 0);

/** The time of birth tells a reused inode from the old one and, unlike the device's number, survives a reboot. */
export const inodeOf = (stats: Stats): string => `${stats.ino}:${birthOf(stats) || stats.dev}`;

/** The least that it can be, if the clock has jumped since the process started. A time in the future has none. */
function ageOf(time: number): number {
  return Math.max(0, Math.min(Date.now(), performance.timeOrigin + performance.now()) - time);
}

/** One inode, under whatever name. Lengths and offsets are those of its content, which for gzip is inflated. */
export class LogFile {
  readonly inode: string;
  /** 0 if the file system does not tell. */
  readonly born: number;
  path: string;
  match: Match;
  size = 0;
  modified = 0;
  /** When it was last written, renamed or given other rights. */
  changed = 0;
  /** Counts the changes seen. */
  version = 0;
  /** When the latest of them was seen. This and the next two are on the clock of `performance.now()`, which never jumps. */
  seenAt = 0;
  modifiedAt = -Infinity;
  changedAt = 0;
  private readonly number: number;
  private descriptor: number | undefined;
  private knownGzip: boolean | undefined;
  private inflated: { readonly length: number; readonly tail: number } | undefined;

  constructor(
    { path, match, stats }: Sighting,
    private readonly openFiles: Set<LogFile>,
  ) {
    this.inode = inodeOf(stats);
    this.number = stats.ino;
    this.born = birthOf(stats);
    this.path = path;
    this.match = match;
    this.update(stats);
  }

  get name(): string {
    return basename(this.path);
  }

  get isOpen(): boolean {
    return this.descriptor !== undefined;
  }

  get isGzip(): boolean {
    return this.size > 0 && (this.knownGzip ??= isGzip(this.read(0, 8)));
  }

  is(stats: Stats): boolean {
    return (
      stats.ino === this.number && (this.born > 0 ? stats.birthtimeMs === this.born : inodeOf(stats) === this.inode)
    );
  }

  update({ size, mtimeMs, ctimeMs }: Stats): void {
    if (size === this.size && mtimeMs === this.modified && ctimeMs === this.changed) return;
    if (size !== this.size || mtimeMs !== this.modified) this.knownGzip = this.inflated = undefined;
    this.seenAt = performance.now();
    // What changes under our eyes is new, whatever the file server's clock says.
    const isKnown = this.version > 0;
    if (isKnown && size !== this.size) this.modifiedAt = this.seenAt;
    else if (mtimeMs !== this.modified) this.modifiedAt = this.seenAt - ageOf(mtimeMs);
    this.changedAt = this.seenAt - (isKnown ? 0 : ageOf(ctimeMs));
    [this.size, this.modified, this.changed] = [size, mtimeMs, ctimeMs];
    this.version++;
  }

  refresh(): void {
    this.update(fstatSync(this.open()));
  }

  /** For gzip this inflates the file, and so proves that it is whole. */
  async length(): Promise<number> {
    return this.isGzip ? (await this.survey()).length : this.size;
  }

  /** The checksums of the first lines between `start` and `end`. */
  async heads(start = 0, end = Infinity): Promise<number[]> {
    return headsOf((await this.edgeFrom(start)).subarray(0, Math.max(0, end - start)));
  }

  /** The checksum of the bytes before `offset`; nothing if the content ends sooner. */
  async tailAt(offset: number): Promise<number | undefined> {
    if (!this.isGzip) {
      const length = Math.min(offset, EDGE_BYTES);
      const edge = this.read(offset - length, length);
      return edge.length === length ? tailOf(edge) : undefined;
    }
    const { length, tail } = await this.survey();
    if (offset >= length) return offset === length ? tail : undefined;
    return tailOf((await inflateEdge(this.read, offset)).edge);
  }

  /** Of all its content, given where its text begins. */
  async fingerprint(start = 0): Promise<Fingerprint> {
    const offset = await this.length();
    const tail = await this.tailAt(offset);
    if (tail === undefined) throw new Outdated();
    return { offset, start, heads: await this.heads(start, offset), tail };
  }

  async startsWith({ offset, start, heads, tail }: Fingerprint): Promise<boolean> {
    return offset === 0 || (startAlike(await this.heads(start, offset), heads) && (await this.tailAt(offset)) === tail);
  }

  /** The bytes on disk, in a new buffer. */
  readonly read: ReadAt = (position, length) => this.readInto(Buffer.allocUnsafe(length), position);

  /** The part of `target` that was filled. */
  readInto(target: Buffer, position: number): Buffer {
    return target.subarray(0, readSync(this.open(), target, 0, target.length, position));
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    this.openFiles.delete(this);
  }

  private async edgeFrom(start: number): Promise<Buffer> {
    if (!this.isGzip) return this.read(start, EDGE_BYTES);
    if (start === 0) return inflateStart(this.read);
    const { edge, end } = await inflateEdge(this.read, start + EDGE_BYTES);
    return edge.subarray(edge.length - Math.max(0, end - start));
  }

  private async survey(): Promise<{ length: number; tail: number }> {
    if (this.inflated) return this.inflated;
    const { edge, end } = await inflateEdge(this.read, Infinity);
    return (this.inflated = { length: end, tail: tailOf(edge) });
  }

  private open(): number {
    const { openFiles } = this;
    this.descriptor ??= this.openByName();
    openFiles.delete(this);
    openFiles.add(this);
    if (openFiles.size > OPEN_FILES) openFiles.values().next().value?.close();
    return this.descriptor;
  }

  private openByName(): number {
    let descriptor: number;
    try {
      // The name might be a pipe's by now.
      descriptor = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
    } catch (error) {
      throw isAbsence(error) ? new Outdated() : error;
    }
    if (this.is(fstatSync(descriptor))) return descriptor;
    closeSync(descriptor);
    throw new Outdated();
  }
}
