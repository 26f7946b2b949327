import { eachAtOnce, type FileEntry, type HiveTable, isHidden, MillraceError } from '@millrace/core';
import { reread, type TopicContext } from '../ingest/target.js';
import { findPartitions, leftover, tooManyPartitions } from '../layout/partitions.js';
import { fullName } from '../routes.js';
import { overtaken } from '../state.js';
import { homeOf, MERGED, rootOf } from './directories.js';
import type { ExternalTable, FileOwner } from './external-table.js';
import { ManifestLog } from './manifest-log.js';
import type { Manifest } from './manifest.js';

/** One external table's directories, as the metastore and the manifests have them. */
export class TableFiles {
  readonly root: string;
  readonly log: ManifestLog;
  private readonly table: HiveTable;
  private readonly owner: FileOwner;

  constructor(
    private readonly context: Pick<TopicContext, 'metastore' | 'files' | 'impala'>,
    { table, owner }: ExternalTable,
  ) {
    [this.table, this.owner, this.root] = [table, owner, rootOf(table)];
    this.log = new ManifestLog({
      files: context.files,
      root: this.root,
      tableId: owner.state.name,
      relocate: (partition, latest) => this.relocate(partition, latest),
    });
  }

  homeOf(partition: string): string {
    return homeOf(this.root, this.owner.around, partition);
  }

  /** A directory that is used once, in place of a partition's own. */
  standIn(name: string): string {
    return `${this.root}/${MERGED}/${name}`;
  }

  isStandIn(directory: string): boolean {
    return directory.startsWith(this.standIn(''));
  }

  /** The name in the table for a staged file. */
  nameFor(staged: string, extension: string): string {
    return `part-${this.owner.state.name}-${staged}${extension}`;
  }

  isOurs({ name, directory }: FileEntry): boolean {
    return !directory && name.startsWith(`part-${this.owner.state.name}-`);
  }

  /** What a reader finds there, in the order of writing. */
  async list(directory: string): Promise<FileEntry[]> {
    const entries = await this.context.files.list(directory);
    return entries.filter(({ name }) => !isHidden(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** No query may still be reading it, and it has nobody's files. */
  async isFree({ retired }: Manifest, directory: string): Promise<boolean> {
    const path = this.log.relative(directory);
    return retired.every((entry) => entry.directory !== path) && (await this.list(directory)).length === 0;
  }

  async partitions(): Promise<readonly string[]> {
    return this.table.partitionKeys.length > 0 ? this.context.metastore.listPartitions(this.table) : [''];
  }

  /** The directories of those that exist. `latest` has its steps done. */
  async locate(latest: Manifest, names: readonly string[]): Promise<Map<string, string>> {
    const locations = await this.registered(names);
    for (const [name, location] of locations) {
      const current = await this.rightDirectory(latest, name, location);
      if (current === location) continue;
      await this.relocate(name, () => this.log.settle());
      locations.set(name, current);
    }
    return locations;
  }

  /** The same, but it adds those that are new. */
  async ensure(latest: Manifest, names: readonly string[], maxNew: number): Promise<Map<string, string>> {
    const locations = await this.locate(latest, names);
    const fresh = names.filter((name) => !locations.has(name));
    if (fresh.length === 0) return locations;
    if (fresh.length > maxNew) throw tooManyPartitions(this.table, fresh.length, maxNew);
    await eachAtOnce(fresh, async (name) => {
      const stranger = (await this.list(this.homeOf(name))).find((entry) => !this.isOurs(entry));
      if (stranger) throw leftover(this.table, `${this.homeOf(name)}/${stranger.name}`);
    });
    await this.context.metastore.addPartitions(this.table, fresh, (name) => this.homeOf(name));
    for (const entry of await this.locate(latest, fresh)) locations.set(...entry);
    if (locations.size < names.length) throw overtaken();
    return locations;
  }

  /** With no manifest, the topic is read from its start, which would double whatever rows are there. */
  async requireNoFiles(): Promise<void> {
    for (const directory of (await this.registered(await this.partitions())).values()) {
      const [entry] = await this.list(directory);
      if (!entry || (await this.log.read()).state.revision > 0) continue;
      if (!this.isOurs(entry)) throw leftover(this.table, `${directory}/${entry.name}`);
      throw new MillraceError(
        'records-lost',
        `The manifests in ${this.log.directory} are gone, so nothing says which records ${fullName(this.table)} has.`,
        `Restore them; or drop the table and move ${this.root} away, and a new table is filled from the topic.`,
      );
    }
  }

  private async registered(names: readonly string[]): Promise<Map<string, string>> {
    const found = await findPartitions(this.context, await reread(this.context, this.table), names);
    return new Map([...found].map(([name, { location }]) => [name, location]));
  }

  /** Where the partition's rows are. A writer that woke late may have registered any directory that it once had. */
  private async rightDirectory(
    { retired, standIns }: Manifest,
    partition: string,
    registered: string,
  ): Promise<string> {
    const [home, isStandIn] = [this.homeOf(partition), this.isStandIn(registered)];
    const away = standIns?.[partition];
    if (away !== undefined && (isStandIn || registered === home)) return this.log.absolute(away);
    let path = this.log.relative(registered);
    const isRetired = retired.some(({ directory }) => directory === path);
    if (isStandIn && !isRetired && !(await this.context.files.status(registered))) path = this.log.relative(home);
    // A directory is retired before its successor is.
    for (const { directory, successor } of retired) if (directory === path) path = successor;
    return this.log.absolute(path);
  }

  /** The metastore has no compare-and-set, so whoever sets a location looks again: it may have undone a later change. */
  private async relocate(partition: string, latest: () => Promise<Manifest>): Promise<void> {
    const { metastore, impala } = this.context;
    for (;;) {
      const manifest = await latest();
      const registered = (await this.registered([partition])).get(partition);
      const location = registered && (await this.rightDirectory(manifest, partition, registered));
      if (!location || location === registered) return;
      if ((await this.log.read()).state.revision !== manifest.state.revision) continue;
      await (partition === ''
        ? metastore.alterTable(this.table, { location })
        : metastore.relocatePartition(this.table, partition, location));
      impala?.invalidate(this.table);
    }
  }
}
