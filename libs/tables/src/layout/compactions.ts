import {
  type Compaction,
  eachAtOnce,
  type HivePartition,
  type HiveTable,
  type Logger,
  MillraceError,
  type Problem,
  type Visibility,
} from '@millrace/core';
import { type AcidDirectory, visibleDirectories } from '../acid/directories.js';
import { fullName } from '../routes.js';
import type { Stores } from './partitions.js';

/** So that a commit to a thousand partitions is not followed by a thousand listings. */
const LOOKS_PER_COMMIT = 16;
/** Hive's own rule: deltas of more than this share of the base call for a major compaction. */
const MAJOR_SHARE = 0.1;
/** With this many times the deltas that call for a compaction, the compactor is not doing its work. */
const OVERDUE = 3;
/** Aborted deltas slow a reader's listing too. */
const EVERYTHING: Visibility = { highWriteId: 2n ** 53n, invalidWriteIds: new Set(), isCommitted: () => true };

/** Asks Hive to compact one table's partitions as deltas gather, and notices when nothing comes of it. */
export class Compactions {
  /** How many more commits a partition takes before it is looked at. One that is not here is looked at first. */
  private readonly untilLook = new Map<string, number>();
  private readonly troubles = new Map<string, Problem>();
  private tableId: bigint | undefined;

  constructor(
    private readonly context: Stores & { readonly logger: Logger },
    private readonly threshold: number,
  ) {}

  get warning(): Problem | undefined {
    return this.troubles.values().next().value;
  }

  /** To be called after each commit. A server's fault is only logged: the rows are safe. */
  async follow(table: HiveTable, written: readonly HivePartition[]): Promise<void> {
    const { untilLook, troubles } = this;
    const declined = Object.entries(table.parameters).some((entry) => /^no_auto_compaction,true$/i.test(entry.join()));
    if (table.id !== this.tableId || declined) for (const map of [untilLook, troubles]) map.clear();
    this.tableId = table.id;
    if (this.threshold === 0 || declined) return;
    const left = ({ name }: HivePartition): number => untilLook.get(name) ?? 0;
    for (const partition of written) untilLook.set(partition.name, left(partition) - 1);
    const due = written.filter((partition) => left(partition) <= 0).sort((a, b) => left(a) - left(b));
    const before = this.warning;
    try {
      let history: Promise<Compaction[]> | undefined;
      for (const partition of due.slice(0, LOOKS_PER_COMMIT))
        await this.look(table, partition, () => (history ??= this.context.metastore.compactions(table)));
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      this.context.logger.warn({ code: error.code }, `No compaction was asked for. ${error.message}`);
    }
    const { warning } = this;
    if (warning && warning.code !== before?.code)
      this.context.logger.warn({ code: warning.code, remedy: warning.remedy }, warning.message);
  }

  private async look(
    table: HiveTable,
    { name, location }: HivePartition,
    history: () => Promise<Compaction[]>,
  ): Promise<void> {
    const { threshold } = this;
    const { files, metastore, logger } = this.context;
    this.untilLook.set(name, Math.ceil(threshold / 4));
    const directories = visibleDirectories(location, await files.list(location), EVERYTHING);
    const deltas = directories.filter(({ kind }) => kind !== 'base').length;
    this.troubles.delete(name);
    if (deltas < threshold) {
      // A commit adds at most two, and other writers add theirs.
      this.untilLook.set(name, Math.ceil((threshold - deltas) / 3));
      return;
    }
    const requests = (await history()).filter(({ partition }) => partition === name);
    const trouble = troubleWith(`${fullName(table)} ${name}`.trim(), deltas, deltas >= threshold * OVERDUE, requests);
    if (trouble) this.troubles.set(name, trouble);
    if (requests.some(({ state, uncleaned }) => state === 'waiting' || state === 'working' || uncleaned)) return;
    const kind = await this.kindFor(location, directories);
    await metastore.requestCompaction(table, kind, name);
    logger.debug({ table: fullName(table), deltas }, `Asked for a ${kind} compaction.`);
  }

  private async kindFor(location: string, directories: readonly AcidDirectory[]): Promise<'minor' | 'major'> {
    if (directories[0].kind !== 'base') return 'major';
    const bytes = { base: 0, delta: 0, delete_delta: 0 };
    await eachAtOnce(directories, async ({ name, kind }) => {
      for (const { size } of await this.context.files.list(`${location}/${name}`)) bytes[kind] += size;
    });
    return bytes.delta + bytes.delete_delta > bytes.base * MAJOR_SHARE ? 'major' : 'minor';
  }
}

/** `requests` are newest first. */
function troubleWith(
  subject: string,
  deltas: number,
  overdue: boolean,
  requests: readonly Compaction[],
): Problem | undefined {
  const piling = `${subject} has ${deltas} deltas, which slow its queries`;
  const ended = requests.find(({ state }) => state !== 'waiting' && state !== 'working');
  if (overdue && requests.some(({ uncleaned }) => uncleaned)) {
    return {
      code: 'cleaner-off',
      message: `${piling}, and Hive compacts no more until its cleaner has run.`,
      remedy: 'Set metastore.compactor.cleaner.on=true, and end old open transactions (SHOW TRANSACTIONS).',
    };
  }
  if (ended?.state === 'failed') {
    return {
      code: 'compaction-failed',
      message: `${piling}, and its last compaction failed: ${ended.error ?? 'Hive gives no reason'}.`,
      remedy: "See SHOW COMPACTIONS and the log of Hive's compactor.",
    };
  }
  if (!overdue || requests[0]?.state !== 'waiting') return undefined;
  return {
    code: 'compactor-off',
    message: `${piling}, and no compactor has taken up the request.`,
    remedy: 'Set hive.compactor.worker.threads above 0 on a HiveServer2, or raise it if all workers are busy.',
  };
}
