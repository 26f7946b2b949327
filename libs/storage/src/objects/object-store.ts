import { randomUUID } from 'node:crypto';
import { type FileContent, type FileEntry, MillraceError, Turns } from '@millrace/core';
import { ContentFailure } from '@millrace/network';
import { BaseStore, noFile, notDirectory } from '../base-store.js';
import { draftOf, nameOf, pathOf } from '../location.js';
import type { Bucket, HeadedObject, ObjectPage, PageRequest, StoredObject } from './bucket.js';
import { failureOf, isAbsent } from './failures.js';
import { ahead, isFullPart, uploadParts } from './parts.js';

const REMOVALS_AT_ONCE = 8;

const keyOf = (path: string): string => pathOf(path).slice(1);
const prefixOf = (path: string): string => keyOf(path) && `${keyOf(path)}/`;
const directoryEntry = (name: string): FileEntry => ({ name, directory: true, size: 0, modifiedMs: 0 });

function entryOf(name: string, { marker, size, modifiedMs }: StoredObject): FileEntry {
  return marker ? directoryEntry(name) : { name, directory: false, size, modifiedMs };
}

/** Files and directories on keys, as Hadoop's connectors lay them out. */
export class ObjectStore extends BaseStore {
  private bucket: Promise<Bucket> | undefined;
  private heedsConditions = false;

  /** `open` loads the SDK, at the first request. */
  constructor(
    private readonly open: () => Promise<Bucket>,
    private readonly pageKeys = 1000,
  ) {
    super();
  }

  async close(): Promise<void> {
    (await this.bucket?.catch(() => undefined))?.close();
  }

  renamesAtomically(): boolean {
    return false;
  }

  async rename(from: string): Promise<void> {
    throw new MillraceError('unsupported', `${from} is in an object store, which cannot rename.`, 'Use HDFS for this.');
  }

  async status(path: string): Promise<FileEntry | undefined> {
    const object = await this.head(path);
    if (object) return entryOf(nameOf(path), object);
    for await (const { objects, prefixes } of this.pages(path, { limit: 1 }))
      if (objects.length + prefixes.length > 0) return directoryEntry(nameOf(path));
    return keyOf(path) === '' ? directoryEntry('') : undefined;
  }

  async *listPages(directory: string): AsyncGenerator<FileEntry[]> {
    const nameIn = (key: string): string => key.slice(prefixOf(directory).length).replace(/\/$/, '');
    // A directory can come twice: as its marker and as a prefix.
    const seen = new Set(['']);
    const isNew = ({ name, directory }: FileEntry): boolean => !directory || seen.size < seen.add(name).size;
    let found = 0;
    for await (const { objects, prefixes } of this.pages(directory)) {
      found += objects.length + prefixes.length;
      const files = objects.map((object) => entryOf(nameIn(object.key), object));
      yield [...files, ...prefixes.map(nameIn).map(directoryEntry)].filter(isNew);
    }
    if (found === 0 && (await this.head(directory))?.marker === false) throw notDirectory(directory);
  }

  write(path: string, content: FileContent): Promise<void> {
    return this.ask('Writing', path, async (bucket, key) => {
      const parts = uploadParts(content);
      const first = (await parts.next()).value!;
      await (isFullPart(first) ? bucket.upload(key, ahead(first, parts)) : bucket.put(key, first));
    });
  }

  async createIfAbsent(path: string, content: readonly Uint8Array[]): Promise<boolean> {
    if (!this.heedsConditions) await this.tryConditions(draftOf(path));
    return this.create(path, Buffer.concat(content));
  }

  async move(from: string, to: string): Promise<void> {
    const source = await this.head(from);
    try {
      if (!source) throw noFile(from);
      if (keyOf(from) === keyOf(to)) return;
      await this.ask('Copying', from, (bucket, key) =>
        source.size <= bucket.copyLimit
          ? bucket.copy(key, keyOf(to))
          : this.write(to, this.readStream(from, 0, source.size)),
      );
    } catch (error) {
      if ((source && (await this.head(from))) || !(await this.head(to))) throw error;
      return;
    }
    await this.delete(from, keyOf(from));
  }

  async makeDirectory(path: string): Promise<void> {
    if (!(await this.status(path))) await this.ask('Making', path, (bucket, key) => bucket.putMarker(key));
  }

  async remove(path: string): Promise<void> {
    await this.removeBelow(path, prefixOf(path));
    if (keyOf(path) !== '') await this.delete(path, keyOf(path));
  }

  protected readRange(path: string, offset: number, length: number | undefined): Promise<Buffer> {
    return this.ask('Reading', path, (bucket, key) => bucket.get(key, offset, length));
  }

  /** From the bottom up, because some stores have real directories, which outlast their files. */
  private async removeBelow(path: string, prefix: string): Promise<void> {
    const turns = new Turns(REMOVALS_AT_ONCE);
    for await (const { objects, prefixes } of this.pages(path, { prefix })) {
      await Promise.all(prefixes.map((below) => turns.take(() => this.removeBelow(path, below))));
      const inside = objects.filter(({ key }) => key !== prefix);
      await Promise.all(inside.map(({ key }) => turns.take(() => this.delete(path, key))));
    }
    if (prefix === '') return;
    await this.ask('Removing', path, (bucket) => bucket.deleteMarker(prefix.slice(0, -1)).catch(ifAbsentIn(bucket)));
  }

  private create(path: string, bytes: Buffer): Promise<boolean> {
    const creator = randomUUID();
    return this.ask('Creating', path, async (bucket, key) => {
      try {
        await bucket.put(key, bytes, creator);
        return true;
      } catch (error) {
        // An SDK sends a request again when the answer is lost, and is then refused for its own object.
        const object = [409, 412].includes(bucket.explain(error).status ?? 0) && (await this.head(path));
        if (!object) throw error;
        return object.creator === creator;
      }
    });
  }

  /** Some S3-compatible servers ignore the condition, and would let every caller win. */
  private async tryConditions(draft: string): Promise<void> {
    await this.create(draft, Buffer.from('1'));
    const overwritten = await this.create(draft, Buffer.from('2'));
    await this.delete(draft, keyOf(draft));
    this.heedsConditions = !overwritten;
    if (!overwritten) return;
    throw new MillraceError(
      'server-settings',
      `The store of ${draft} overwrites an object that it was asked only to create.`,
      'Upgrade it to a release with conditional writes (If-None-Match).',
    );
  }

  private async *pages(directory: string, request?: Partial<PageRequest>): AsyncGenerator<ObjectPage> {
    let token: string | undefined;
    do {
      const asked = { prefix: prefixOf(directory), limit: this.pageKeys, ...request, token };
      const page = await this.ask('Listing', directory, (bucket) => bucket.page(asked));
      yield page;
      token = page.next;
    } while (token);
  }

  private async head(path: string): Promise<HeadedObject | undefined> {
    if (keyOf(path) === '') return undefined;
    return this.ask('Looking for', path, (bucket, key) => bucket.head(key).catch(ifAbsentIn(bucket)));
  }

  private delete(path: string, key: string): Promise<void> {
    return this.ask('Removing', path, (bucket) => bucket.delete(key).catch(ifAbsentIn(bucket)));
  }

  private async ask<T>(doing: string, path: string, work: (bucket: Bucket, key: string) => Promise<T>): Promise<T> {
    const bucket = await (this.bucket ??= this.open());
    try {
      return await work(bucket, keyOf(path));
    } catch (error) {
      if (error instanceof ContentFailure) throw error.cause;
      throw error instanceof MillraceError ? error : failureOf(`${doing} ${path}`, bucket.explain(error));
    }
  }
}

function ifAbsentIn(bucket: Bucket): (error: unknown) => undefined {
  return (error) => {
    if (!isAbsent(bucket.explain(error))) throw error;
  };
}
