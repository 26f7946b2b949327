import type { LogSourceConfig } from '@millrace/config';
import { checkpointTopic, type LogCatalog, type StatusBoard, type Topics } from '@millrace/contracts';
import {
  type Batch,
  type Logger,
  MillraceError,
  type Positions,
  type Problem,
  type ReadEnd,
  type Source,
} from '@millrace/core';
import { DEFAULT_MAX_RECORD_BYTES, TextReader } from '@millrace/formats';
import { isForgotten, type LogPosition, SOURCE_LANE, type SourceMark } from './checkpoint.js';
import { rootOf } from './files/listing.js';
import { Follower } from './follow/follower.js';
import { type LogContent, Publisher } from './publisher.js';

/** The commit loop remembers ended lanes until it recovers. */
const FORGOTTEN_PER_READ = 50_000;
/** Text may treble as UTF-8, and a record has headers besides. */
const RECORD_GROWTH = 4;

export interface LogSourceSettings {
  readonly name: string;
  readonly config: LogSourceConfig;
  readonly topics: Topics;
  readonly catalog: LogCatalog;
  readonly board: StatusBoard;
  readonly logger: Logger;
  readonly once: boolean;
}

/** The lines of a source's files as Kafka records. The sink must copy each content before it asks for more. */
export class LogSource implements Source<LogPosition, LogContent> {
  /** Of the files that cannot be read. */
  problems: readonly Problem[] = [];
  deadLetters = 0;
  private readonly roots: string[];

  constructor(private readonly settings: LogSourceSettings) {
    this.roots = settings.config.paths.map(rootOf);
  }

  /** A source of the same name that reads quite other files is someone else's. */
  readonly beforeFence = async (positions: Positions<LogPosition>): Promise<void> => {
    const mark = positions.get(SOURCE_LANE);
    if (!mark) return this.refuseOtherForm();
    // With no other lane nothing was read, and the old paths may have been a slip.
    if (mark.kind !== 'source' || positions.size === 1) return;
    if (mark.roots.some((old) => this.roots.some((root) => overlap(old, root)))) return;
    throw new MillraceError(
      'wrong-origin',
      `The checkpoint of source ${this.settings.name} is for files in ${mark.roots.join(', ')}.`,
      'Give this source another name. If the files have moved, keep one of the old `paths` in the list for one run.',
    );
  };

  async *read(
    positions: Positions<LogPosition>,
    signal: AbortSignal,
    reached: (time: number) => void,
  ): AsyncGenerator<readonly Batch<LogPosition, LogContent>[], ReadEnd, void> {
    const { name, config, catalog, once, logger, board } = this.settings;
    const from = positions.get(SOURCE_LANE);
    const first = { kind: 'source', since: Date.now(), trial: { records: 0, bad: 0 }, deadLetters: 0 } as const;
    const mark: SourceMark = { ...(from?.kind === 'source' ? from : first), roots: this.roots };
    const reader = new TextReader(
      { ...config, reusesMemory: true, maxRecordBytes: await this.recordLimit() },
      mark.columns,
    );
    // A host that joins finds the records of the others.
    if (!from && !config.instance) await catalog.requireFirstStart(name);
    yield [{ lane: SOURCE_LANE, from, to: mark }];
    const publisher = new Publisher(reader, mark, { ...this.settings, ...config });
    const follower = new Follower(positions, publisher, { config, since: mark.since, once, logger });
    let lookedAt = Date.now();
    try {
      for (let forgotten = 0, round = 0; !signal.aborted && forgotten < FORGOTTEN_PER_READ; round++) {
        // A single run reads only what the files held at its start.
        if (!once) lookedAt = Date.now();
        for await (const group of follower.round()) {
          forgotten += group.filter(({ to }) => isForgotten(to)).length;
          if (group.length > 0) yield group;
        }
        if (round === 0 && follower.fileCount === 0) logger.warn({ paths: config.paths }, 'No file matches yet.');
        if (!follower.isBehind) yield [];
        [this.problems, this.deadLetters] = [follower.problems(), publisher.deadLetters];
        board.report({
          role: 'source',
          name,
          instance: config.instance,
          topic: name,
          state: 'streaming',
          deadLetters: this.deadLetters,
          warning: summary(this.problems),
        });
        if (once ? follower.isDone : !follower.isBehind) reached(lookedAt);
        if (follower.isDone) return 'done';
        if (!follower.isBehind) await follower.wait(signal);
      }
      return 'again';
    } finally {
      follower.close();
    }
  }

  /** A source that gains or loses `instance` has no checkpoint, and would send its files again. */
  private async refuseOtherForm(): Promise<void> {
    const { name, config, topics } = this.settings;
    const single = checkpointTopic('source', name);
    const isOther = (topic: string): boolean => (config.instance ? topic === single : topic.startsWith(`${single}.`));
    for (const topic of await topics.list()) {
      if (!isOther(topic.name) || (await topics.bounds(topic)).every(({ end }) => end === 0)) continue;
      throw new MillraceError(
        'wrong-origin',
        `Source ${name} has run ${config.instance ? 'without' : 'with'} \`instance\`, and would now send its files again.`,
        'Undo that change, or give the source another name.',
      );
    }
  }

  /** A line that its topic could not take must become a dead letter, or it would stop the source. */
  private async recordLimit(): Promise<number> {
    const { name, config, topics, catalog, logger } = this.settings;
    await catalog.claimLog(name);
    const most = Math.floor((await topics.maxRecordBytes(name)) / RECORD_GROWTH);
    const wanted = config.maxRecordBytes ?? DEFAULT_MAX_RECORD_BYTES;
    if (most < wanted) logger.warn({}, `Topic ${name} has room only for lines of up to ${most} bytes.`);
    return Math.min(most, wanted);
  }
}

function overlap(a: string, b: string): boolean {
  return a.startsWith(b) || b.startsWith(a);
}

function summary([first, ...others]: readonly Problem[]): Problem | undefined {
  return others.length > 0 ? { ...first, message: `${first.message} ${others.length} more cannot be read.` } : first;
}
