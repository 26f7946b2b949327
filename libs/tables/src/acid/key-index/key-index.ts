import { type CacheFolder, type ColumnBatch, hasCode, type Logger, Turns } from '@millrace/core';
import type { Placement } from '../delta-files.js';
import type { AcidDirectory } from '../directories.js';
import { Victims } from '../row-ids.js';
import { appliedBy, CatchUp, type CatchUpContext, type ReadTurns } from './catch-up.js';
import { BUCKET, Entries, ENTRY_WORDS, PARTITION, ROW_NUMBER, WRITE_ID } from './entries.js';
import { EntryStore } from './entry-store.js';
import { HASH_WORDS, KeyHasher } from './key-hasher.js';
import { lastChanges, type LastChanges } from './last-changes.js';
import type { IndexedPartition, Manifest } from './manifest.js';
import type { IndexedTable, KeyedChanges, MirrorPlan } from './types.js';

const EVERY_WRITE: AcidDirectory = { name: '', kind: 'base', first: 0, last: Infinity, statement: -1 };

/** From a key to its rows' ids. It is only a cache of the table, and reads whatever anyone else has committed. */
export class KeyIndex {
  /** Undefined while it changes, so that after a failure the last saved one is opened. */
  private store: EntryStore | undefined;
  /** The partitions written since they were last listed; undefined until all have been listed once. */
  private unlisted: Set<string> | undefined;
  private readonly oneAtATime = new Turns();
  private failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly folder: CacheFolder,
    private readonly turns: ReadTurns,
    private readonly logger: Logger,
  ) {}

  /** Only the last change of each key counts. It replaces whatever rows the key has. */
  plan(table: IndexedTable, batches: readonly KeyedChanges[]): Promise<MirrorPlan> {
    return this.oneAtATime.take(async () => {
      if (this.failure) throw this.failure.error;
      try {
        return await this.planFrom(table, batches);
      } catch (error) {
        await this.discardAfter(error);
      }
      return this.planFrom(table, batches).catch(async (error: unknown) => {
        await this.discardAfter(error);
        throw error;
      });
    });
  }

  /** Waits for the work behind the last commit, and saves it. */
  flush(): Promise<void> {
    return this.oneAtATime.take(async () => this.store?.save().catch((error: unknown) => this.discardAfter(error)));
  }

  private async planFrom(table: IndexedTable, batches: readonly KeyedChanges[]): Promise<MirrorPlan> {
    const store = await this.storeFor(table);
    const { manifest } = store;
    const context = { store, table, hasher: new KeyHasher(manifest.secret), turns: this.turns, logger: this.logger };
    const changes = await lastChanges(context.hasher, batches);
    const listed = await this.toList(manifest, table);
    await this.catchUp(context, [...listed]);
    let victims = await victimsOf(store, changes.keys);
    // A rebalance changes row ids with no write id of its own, so none is used before its partition has been listed.
    const unchecked = [...victims.keys()].filter((name) => !listed.has(name));
    if (await this.catchUp(context, unchecked)) victims = await victimsOf(store, changes.keys);
    const confirm = (writeId: number, places: readonly Placement[]): void =>
      void this.oneAtATime
        .take(() => this.apply(store, { writeId, changes, victims, places }))
        .catch((error: unknown) => (this.failure = { error }));
    return { inserts: changes.inserts, victims, confirm };
  }

  /** Listing a thousand partitions at each commit would be slow, so that waits for a write whose partitions are unknown. */
  private async toList(manifest: Manifest, { snapshot }: IndexedTable): Promise<ReadonlySet<string>> {
    const { partitions } = manifest;
    const { unlisted } = this;
    const written = unlisted && partitions.size > 1 && (await snapshot.writtenSince(appliedBy(manifest)));
    if (written) return new Set([...unlisted, ...written]);
    return new Set([...(await snapshot.partitionNames()), ...partitions.keys()]);
  }

  private async storeFor({ id, snapshot }: IndexedTable): Promise<EntryStore> {
    // A table that lacks writes which the index has was put back from a backup.
    const suits = (manifest: Manifest): boolean =>
      manifest.table === id && !appliedBy(manifest).addsTo(snapshot.committed, EVERY_WRITE);
    if (this.store && suits(this.store.manifest)) return this.store;
    this.store = this.unlisted = undefined;
    return (this.store = await EntryStore.open(this.folder, id, suits));
  }

  /** Returns whether some partition's entries were wrong. */
  private async catchUp(context: CatchUpContext, names: readonly string[]): Promise<boolean> {
    if (names.length === 0) return false;
    const { store, table } = context;
    const { committed } = table.snapshot;
    const readers = await table.snapshot.readers(names);
    const { runs, deleted } = store.manifest;
    const deletedRows = deleted.rows;
    this.store = undefined;
    const wasWrong = await new CatchUp(context).run(names.map((name, i) => ({ name, reader: readers[i] })));
    store.manifest.applied = { high: committed.high, invalid: committed.invalid };
    if (store.manifest.runs !== runs || deleted.rows !== deletedRows) await store.checkpoint();
    [this.store, this.unlisted] = [store, new Set()];
    return wasWrong;
  }

  private async apply(store: EntryStore, commit: Commit): Promise<void> {
    if (store !== this.store || appliedBy(store.manifest).has(commit.writeId)) return;
    this.store = undefined;
    try {
      const written = await addCommit(store, commit);
      for (const name of written) this.unlisted?.add(name);
      this.store = store;
    } catch (error) {
      await this.discardAfter(error);
    }
  }

  /** Throws any error but the cache's own. Removing the files also frees a full disk. */
  private async discardAfter(error: unknown): Promise<void> {
    if (!hasCode(error, 'cache-fault')) throw error;
    this.logger.warn({}, `${error.message} The key index will be built again from the table.`);
    this.store = undefined;
    // If this fails too, so does the next use, where it is reported.
    await this.folder.keepOnly(new Set()).catch(() => {});
  }
}

interface Commit {
  readonly writeId: number;
  readonly changes: LastChanges;
  readonly victims: MirrorPlan['victims'];
  readonly places: readonly Placement[];
}

async function victimsOf(store: EntryStore, keys: Int32Array): Promise<Map<string, ColumnBatch>> {
  const found = new Map<number, Victims>();
  await store.search(keys, (words, at) => {
    let victims = found.get(words[at + PARTITION]);
    if (!victims) found.set(words[at + PARTITION], (victims = new Victims()));
    victims.add(words[at + WRITE_ID], words[at + BUCKET], words[at + ROW_NUMBER]);
  });
  const sorted = new Map<string, ColumnBatch>();
  for (const [name, { number }] of store.manifest.partitions) {
    const victims = found.get(number);
    if (victims) sorted.set(name, victims.sorted());
  }
  return sorted;
}

/** Returns the partitions that it wrote. */
async function addCommit(store: EntryStore, { writeId, changes, victims, places }: Commit): Promise<string[]> {
  for (const [name, ids] of victims) {
    const { number, sources } = store.partition(name);
    store.deleted.addAll(ids, number);
    sources.delete_delta.push([writeId, writeId]);
  }
  const entries = new Entries();
  let at = entries.extend(changes.inserts.reduce((sum, { length }) => sum + length, 0));
  const filled = new Set<string>();
  changes.inserts.forEach((rows, batch) => {
    const { partitions: names, partition, bucket, rowNumber } = places[batch];
    const hashes = changes.hashes[batch];
    const partitions: (IndexedPartition | undefined)[] = [];
    for (let i = 0; i < rows.length; i++, at += ENTRY_WORDS) {
      const target = (partitions[partition[i]] ??= store.partition(names[partition[i]]));
      target.entries++;
      for (let word = 0; word < HASH_WORDS; word++) entries.words[at + word] = hashes[rows[i] * HASH_WORDS + word];
      entries.place(at, target.number, writeId, bucket[i], rowNumber[i]);
    }
    partitions.forEach((_, i) => filled.add(names[i]));
  });
  for (const name of filled) store.partition(name).sources.delta.push([writeId, writeId]);
  const { high, invalid } = appliedBy(store.manifest).with(writeId);
  store.manifest.applied = { high, invalid };
  await store.add(entries);
  await store.checkpoint();
  return [...filled, ...victims.keys()];
}
