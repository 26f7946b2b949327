import { eachAtOnce, type Positions } from '@millrace/core';
import type { Sorted } from '../ingest/record-sorter.js';
import type { SchemaRows } from '../ingest/schema-run.js';
import { TableSink } from '../ingest/table-sink.js';
import { inTopic, reread } from '../ingest/target.js';
import { type LanePosition, overtaken, type SinkState, type StateChange } from '../state.js';
import { pastBarrier } from './barrier-steps.js';
import { Attempt } from './attempt.js';
import type { Steps } from './manifest.js';
import { OpenFiles } from './open-files.js';
import { type FileContext, type FileTarget, locateFileTarget } from './target.js';
import { keepView } from './view.js';

/** Rows take less room in a file, so they are encoded as they come, this many bytes at a time. */
const ENCODE_BYTES = 4 << 20;
/** With a lower `close.size`, a commit has several files. */
const LEAST_COMMIT_BYTES = 1 << 20;
/** An attempt that has not grown for this long is taken for abandoned. */
const ABANDONED_MS = 600_000;

/** One external table. A commit closes all its open files, which no reader sees before that. */
export class FileSink extends TableSink<FileTarget, FileContext> {
  private readonly close = this.context.route.sink.close;
  readonly limits = {
    maxAgeMs: this.close.age,
    maxBytes: Math.max(this.close.size, LEAST_COMMIT_BYTES),
    quietMs: this.close.quiet,
  };
  readonly warning = undefined;
  private open: OpenFiles | undefined;
  private seen = new Map<string, { readonly bytes: number; readonly since: number }>();
  /** This sink's last attempt. After a start or a rebalance there is none, and any attempt may be abandoned. */
  private suspect: string | undefined;

  override async recover(): Promise<Positions<LanePosition>> {
    const positions = await super.recover();
    await keepView(this.context, this.target);
    return positions;
  }

  override abort(): Promise<void> {
    this.open = undefined;
    return super.abort();
  }

  /** The news may be of a column that the detector added. */
  override async hasMovedOn(partitions: readonly number[]): Promise<boolean> {
    await keepView(this.context, this.target);
    return super.hasMovedOn(partitions);
  }

  override sweepAtRecovery(): void {
    this.suspect = undefined;
    super.sweepAtRecovery();
  }

  async sweep(): Promise<void> {
    const log = this.lastFound?.tableFiles.log;
    if (!log) return;
    const [now, { seen }] = [performance.now(), this];
    this.seen = new Map();
    for (const [attempt, bytes] of await log.attempts()) {
      const earlier = seen.get(attempt);
      this.seen.set(attempt, earlier?.bytes === bytes ? earlier : { bytes, since: now });
    }
    await log.sweep((attempt) => now - (this.seen.get(attempt)?.since ?? now) > ABANDONED_MS);
  }

  protected async tidy(): Promise<void> {
    const { tableFiles, table } = this.target;
    // Instances that shut out all others after each lost commit would take turns at it for ever.
    await tableFiles.log.sweep((attempt) => attempt === (this.suspect ?? attempt));
    this.suspect = '';
    // An earlier writer may have stopped between its commit and the refresh.
    if (this.target.state.revision > 0) this.context.impala?.refresh(table);
  }

  protected async findTarget(): Promise<FileTarget> {
    const target = await locateFileTarget(this.context);
    const { tableFiles, state } = target;
    await (state.revision === 0 ? tableFiles.requireNoFiles() : tableFiles.log.settle());
    return { ...target, state: inTopic(target, this.context.topic) };
  }

  protected async readState(): Promise<SinkState> {
    return (await this.target.tableFiles.log.read()).state;
  }

  protected async hold(rows: readonly SchemaRows[]): Promise<number> {
    if (rows.length === 0) return 0;
    const open = (this.open ??= new OpenFiles(this.target, this.close.size));
    const before = open.heldBytes;
    for (const part of rows) open.add(part);
    if (open.canEncode && open.waitingBytes >= Math.min(ENCODE_BYTES, this.close.size / 4))
      open.encode(await reread(this.context, this.target.table));
    return open.heldBytes - before;
  }

  protected async store(held: Sorted, move: StateChange): Promise<SinkState> {
    const { context, target, open } = this;
    const { tableFiles, owner, table } = target;
    const { log } = tableFiles;
    this.open = undefined;
    const attempt = new Attempt((await log.read()).state.revision);
    if (this.suspect !== undefined) this.suspect = attempt.name;
    const staged = open ? await this.stage(attempt, open) : [];
    const rejects = held.rejects.length > 0 ? attempt.nextName() : undefined;
    if (rejects) await context.files.write(log.stagedPath(rejects), [this.fileOf(held.rejects)]);
    const partitions = [...new Set(staged.map(({ partition }) => partition))];
    const { state } = await log.commit(async (latest) => {
      const next = await this.advanced(latest.state, held, move, open?.rowCount ?? 0, rejects);
      const directories = open && (await tableFiles.ensure(latest, partitions, context.route.sink.maxNewPartitions));
      const moves: Steps['moves'] = staged.map(({ name, partition }) => [
        name,
        log.relative(`${directories?.get(partition)}/${tableFiles.nameFor(name, owner.format.extension)}`),
      ]);
      if (rejects) moves.push([rejects, log.relative(`${this.rejectDirectory}/${rejects}`)]);
      const now = context.route.sink.compaction.files > 0 ? partitions.map((name) => [name, Date.now()] as const) : [];
      const touched = { ...latest.touched, ...Object.fromEntries(now) };
      return { ...latest, state: next, touched, steps: { ...latest.steps, moves } };
    }, attempt);
    if (open) context.impala?.refresh(table, partitions);
    if (open) await keepView(context, target);
    return state;
  }

  protected async takeBarrierStep(): Promise<void> {
    const { context, target } = this;
    const { steps } = await target.tableFiles.log.commit((latest) => {
      if (latest.state.revision !== target.state.revision) throw overtaken();
      return pastBarrier(context, target, latest);
    });
    if (steps.removals.length > 0) context.impala?.refresh(target.table);
  }

  protected get rejectDirectory(): string {
    return `${this.target.tableFiles.log.directory}/rejects`;
  }

  private async stage(attempt: Attempt, open: OpenFiles): Promise<{ name: string; partition: string }[]> {
    const { context, target } = this;
    const staged: { name: string; partition: string }[] = [];
    await eachAtOnce(open.close(await reread(context, target.table)), ({ partition, content }) => {
      const name = attempt.nextName();
      staged.push({ name, partition });
      return context.files.write(target.tableFiles.log.stagedPath(name), content);
    });
    return staged;
  }
}
