/**
 * Replaces a partition's files. The new ones fill another directory and the partition is pointed there, so a query
 * reads either all the old files or all the new. The old ones stay for the queries that have begun.
 */
import { eachAtOnce, type FileContent, type FileEntry, type HiveTable } from '@millrace/core';
import { reread } from '../ingest/target.js';
import { fullName } from '../routes.js';
import { overtaken } from '../state.js';
import { Attempt } from './attempt.js';
import type { Manifest, Steps } from './manifest.js';
import type { FileContext, FileTarget } from './target.js';

const PARTITIONS_PER_COMMIT = 32;

export interface PartitionFiles {
  readonly name: string;
  readonly directory: string;
  readonly files: readonly FileEntry[];
}

/** Its content is read to the end before the next file is asked for. */
export interface NewFile {
  readonly extension: string;
  readonly content: FileContent;
}

export const extensionOf = ({ name }: FileEntry): string => name.slice(name.indexOf('.'));

export function copyOf({ files }: FileContext, directory: string, file: FileEntry): NewFile {
  return { extension: extensionOf(file), content: files.readStream(`${directory}/${file.name}`) };
}

/** Those that exist and hold only the sink's own files. */
export async function readPartitions(
  { logger }: FileContext,
  { tableFiles }: FileTarget,
  latest: Manifest,
  names: readonly string[],
): Promise<PartitionFiles[]> {
  const found: PartitionFiles[] = [];
  await eachAtOnce(await tableFiles.locate(latest, names), async ([name, directory]) => {
    const files = await tableFiles.list(directory);
    const stranger = files.find((entry) => !tableFiles.isOurs(entry));
    if (stranger)
      logger.warn({ directory }, `A partition is not compacted, since ${stranger.name} in it is someone else's.`);
    else found.push({ name, directory, files });
  });
  return found;
}

export async function rewrite(
  context: FileContext,
  target: FileTarget,
  partitions: readonly PartitionFiles[],
  stop: AbortSignal,
  newFiles: (table: HiveTable, partition: PartitionFiles) => AsyncIterable<NewFile>,
): Promise<void> {
  const { tableFiles } = target;
  const { log } = tableFiles;
  for (let start = 0; start < partitions.length && !stop.aborted; start += PARTITIONS_PER_COMMIT) {
    const attempt = new Attempt((await log.read()).state.revision);
    // After the listing, so that it has the columns of every file.
    const table = await reread(context, target.table);
    const rewrites: Rewrite[] = [];
    for (const partition of partitions.slice(start, start + PARTITIONS_PER_COMMIT)) {
      if (stop.aborted) break;
      const next = new Rewrite(context, target, attempt, partition);
      for await (const file of newFiles(table, partition)) await next.stage(file);
      rewrites.push(next);
    }
    await log.commit(async (latest) => {
      const relocations = rewrites.map(({ partition }) => partition.name);
      const directories = await tableFiles.locate(latest, relocations);
      const [moves, retired, touched]: [Steps['moves'], Manifest['retired'], Manifest['touched']] = [
        [],
        [...latest.retired],
        { ...latest.touched },
      ];
      const standIns = { ...latest.standIns };
      for (const each of rewrites) {
        const { name, directory } = each.partition;
        if (directories.get(name) !== directory) throw overtaken();
        await each.catchUp();
        const successor = log.relative(await each.destination(latest));
        for (const [staged, file] of each.staged) moves.push([staged, `${successor}/${file}`]);
        retired.push({ partition: name, directory: log.relative(directory), successor });
        touched[name] ??= Date.now();
        if (tableFiles.isStandIn(log.absolute(successor))) standIns[name] = successor;
        else delete standIns[name];
      }
      return { ...latest, retired, touched, standIns, steps: { moves, relocations, removals: [] } };
    }, attempt);
    const count = (size: (each: Rewrite) => number): number => rewrites.reduce((total, each) => total + size(each), 0);
    const files = { before: count(({ taken }) => taken.size), after: count(({ staged }) => staged.length) };
    context.logger.info({ table: fullName(table), partitions: rewrites.length, files }, 'Compacted.');
  }
}

/** One partition's new files. */
class Rewrite {
  /** Each with its name in the table. */
  readonly staged: [string, string][] = [];
  /** The old files whose rows are in them. */
  readonly taken: Set<string>;

  constructor(
    private readonly context: FileContext,
    private readonly target: FileTarget,
    private readonly attempt: Attempt,
    readonly partition: PartitionFiles,
  ) {
    this.taken = new Set(partition.files.map(({ name }) => name));
  }

  async stage({ extension, content }: NewFile): Promise<void> {
    const { tableFiles } = this.target;
    const name = this.attempt.nextName();
    await this.context.files.write(tableFiles.log.stagedPath(name), content);
    this.staged.push([name, tableFiles.nameFor(name, extension)]);
  }

  /** Copies the files that were committed meanwhile. Later ones are sent to the new directory. */
  async catchUp(): Promise<void> {
    const { context, taken, target, partition } = this;
    const present = await target.tableFiles.list(partition.directory);
    const late = present.filter(({ name }) => !taken.has(name));
    if (present.length - late.length < taken.size || !late.every((entry) => target.tableFiles.isOurs(entry)))
      throw overtaken();
    await eachAtOnce(late, async (file) => {
      await this.stage(copyOf(context, partition.directory, file));
      taken.add(file.name);
    });
  }

  /** The partition's own directory if that is free. */
  async destination(latest: Manifest): Promise<string> {
    const { tableFiles } = this.target;
    const home = tableFiles.homeOf(this.partition.name);
    if (home !== this.partition.directory && (await tableFiles.isFree(latest, home))) return home;
    const directory = tableFiles.standIn(this.attempt.nextName());
    if (this.staged.length === 0) await this.context.files.makeDirectory(directory);
    return directory;
  }
}
