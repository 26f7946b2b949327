/** What a sink does for a table now and then: it merges small files, and removes those that were replaced. */
import { eachAtOnce, type FileEntry, hasCode, MillraceError } from '@millrace/core';
import type { Manifest } from './manifest.js';
import { isSmall, merged, MERGED_FILE_BYTES } from './merge.js';
import { type PartitionFiles, readPartitions, rewrite } from './rewrite.js';
import { type FileContext, type FileTarget, locateFileTarget } from './target.js';

/** A partition that has had no rows for this long is taken to be finished. */
const SETTLED_MS = 900_000;
/** A partition that still gets rows is copied again only after one new file for each this many bytes. */
const BYTES_PER_FILE = 1 << 20;

/** A server's fault is only logged: the rows are safe, and the next round goes on. */
export async function tendTable(context: FileContext, stop: AbortSignal): Promise<void> {
  try {
    const target = await locateFileTarget(context);
    if (target.state.paused || stop.aborted) return;
    await removeRetired(context, target);
    await compactDue(context, target, stop);
  } catch (error) {
    if (stop.aborted || hasCode(error, 'conflict')) return;
    if (!(error instanceof MillraceError)) throw error;
    context.logger.warn(
      { code: error.code, remedy: error.remedy },
      `Compaction is left for the next round. ${error.message}`,
    );
  }
}

/** Every file of a partition is copied, so a large one waits until that is worth it. */
function isDue(files: readonly FileEntry[], limit: number, settled: boolean): boolean {
  const bytes = files.reduce((total, { size }) => total + size, 0);
  const small = files.filter(isSmall).length;
  return small > Math.max(limit, bytes / (settled ? MERGED_FILE_BYTES : BYTES_PER_FILE));
}

async function compactDue(context: FileContext, target: FileTarget, stop: AbortSignal): Promise<void> {
  const { tableFiles } = target;
  const { log } = tableFiles;
  const latest = await log.settle();
  const { touched } = latest;
  const isSettled = (name: string): boolean => Date.now() - touched[name] >= SETTLED_MS;
  const finished = new Set(Object.keys(touched).filter(isSettled));
  const due: PartitionFiles[] = [];
  for (const partition of await readPartitions(context, target, latest, Object.keys(touched))) {
    const { name, directory, files } = partition;
    const home = tableFiles.homeOf(name);
    // A finished partition goes back to the directory that the path gives it.
    const isAway = directory !== home && tableFiles.isStandIn(directory);
    const returns = isAway && isSettled(name) && (await tableFiles.isFree(latest, home));
    const merges = isDue(files, context.route.sink.compaction.files || Infinity, isSettled(name));
    if (returns || merges) due.push(partition);
    if (isAway || merges) finished.delete(name);
  }
  await rewrite(context, target, due, stop, (table, partition) => merged(context, target, table, partition));
  if (finished.size === 0) return;
  await log.commit((manifest) => {
    const left = Object.entries(manifest.touched).filter(
      ([name, time]) => !finished.has(name) || time !== touched[name],
    );
    const stillTouched = Object.fromEntries(left);
    // Such as one that was dropped while it was away.
    const standIns = Object.entries(manifest.standIns ?? {}).filter(([name]) => name in stillTouched);
    return { ...manifest, touched: stillTouched, standIns: Object.fromEntries(standIns) };
  });
}

/** Only by name: a partition's own directory is used again, and a writer that wakes late must find nothing to remove. */
async function removeRetired({ route }: FileContext, { tableFiles }: FileTarget): Promise<void> {
  const { log } = tableFiles;
  const isOver = ({ since = Infinity }: Manifest['retired'][number]): boolean =>
    Date.now() - since >= route.sink.compaction.grace;
  if (!(await log.read()).retired.some((entry) => entry.since === undefined || isOver(entry))) return;
  await log.commit(async (latest) => {
    const over = latest.retired.filter(isOver);
    // It mends a partition that still points to one of them.
    await tableFiles.locate(latest, [...new Set(over.map(({ partition }) => partition))]);
    const removals: string[] = [];
    await eachAtOnce(over, async ({ directory }) => {
      const entries = await tableFiles.list(log.absolute(directory));
      const ours = entries.filter((entry) => tableFiles.isOurs(entry));
      if (ours.length === entries.length && tableFiles.isStandIn(log.absolute(directory))) removals.push(directory);
      else for (const { name } of ours) removals.push(`${directory}/${name}`);
    });
    const retired = latest.retired.filter((entry) => !over.includes(entry));
    return { ...latest, retired, steps: { ...latest.steps, removals } };
  });
}
