/**
 * The commit of files. A writer stages them, publishes the next numbered manifest if nobody else has, and then does
 * its steps. Nobody publishes before the latest manifest's steps are done, so whoever comes next finishes them.
 * Nothing here needs an atomic rename or a lock.
 */
import { randomBytes } from 'node:crypto';
import { eachAtOnce, type FileStore, MillraceError, pause } from '@millrace/core';
import { FIRST_STATE, overtaken } from '../state.js';
import { type Attempt, attemptOf, baseOf } from './attempt.js';
import { type Manifest, manifestFormat, NO_STEPS, type Steps } from './manifest.js';

const LOSSES_BEFORE_CLAIM = 2;
const CLAIM_MS = 10_000;
const CLAIM_POLL_MS = 100;
const MANIFEST = /^(\d+)\.json$/;
/** With what a store leaves of a manifest that was being made. */
const MANIFEST_OR_DRAFT = /^\.?(\d+)\.json/;

/** It is given the latest manifest, with no steps, and runs again if another is published first. It throws to give up. */
export type ManifestChange = (latest: Manifest) => Manifest | Promise<Manifest>;

export interface LogOptions {
  readonly files: FileStore;
  readonly root: string;
  readonly tableId: string;
  /** Points a partition to where the latest manifest has it. Any manifest that `latest` gives has its files in place. */
  readonly relocate: (partition: string, latest: () => Promise<Manifest>) => Promise<void>;
}

export class ManifestLog {
  readonly directory: string;
  private readonly files: FileStore;
  private known: Manifest | undefined;
  /** The last revision whose steps are known to be done. */
  private finished = 0;

  constructor(private readonly options: LogOptions) {
    this.files = options.files;
    this.directory = `${options.root}/.millrace`;
  }

  stagedPath(name: string): string {
    return `${this.directory}/staging/${name}`;
  }

  absolute(path: string): string {
    return path === '' || path.startsWith('/') ? this.options.root + path : path;
  }

  relative(path: string): string {
    const { root } = this.options;
    return `${path}/`.startsWith(`${root}/`) ? path.slice(root.length) : path;
  }

  /** Its steps may not be done yet. */
  async read(): Promise<Manifest> {
    const { tableId: table, root } = this.options;
    const revision = highest(await this.list());
    if (revision === 0) return { table, state: FIRST_STATE, fence: 0, touched: {}, retired: [], steps: NO_STEPS };
    if (revision !== this.known?.state.revision)
      this.known = manifestFormat.decode(await this.files.read(this.pathOf(revision)));
    if (this.known.table === table) return this.known;
    throw new MillraceError(
      'wrong-owner',
      `${root} holds the files of another table, or of an earlier one of this name.`,
      'Move that directory away; or drop the table and give the sink another `path`, with %{topic} if it has several topics.',
    );
  }

  /** The latest manifest, once its steps are done. */
  async settle(): Promise<Manifest> {
    const manifest = await this.read();
    const { state, steps } = manifest;
    if (state.revision === this.finished) return manifest;
    const staged = new Set(steps.moves.length > 0 ? await this.staged() : []);
    await this.finish(state.revision, { ...steps, moves: steps.moves.filter(([name]) => staged.has(name)) });
    return manifest;
  }

  /** Compare-and-set. After any error the outcome is unknown, so the attempt's files must be left to `sweep`. */
  async commit(change: ManifestChange, attempt?: Attempt): Promise<Manifest> {
    const claimant = randomBytes(4).toString('hex');
    for (let losses = 0; ; losses++) {
      const latest = await this.afterClaim(claimant);
      if (attempt && attempt.base < latest.fence) throw overtaken();
      const retired = latest.retired.map((entry) => ({ ...entry, since: entry.since ?? Date.now() }));
      const start = { ...latest, retired, claim: undefined, steps: NO_STEPS };
      // A slow change would lose to quick ones for ever, so it asks for the next turn, which is quick.
      const claims = losses >= LOSSES_BEFORE_CLAIM && latest.claim !== claimant;
      const next = await this.publish(latest, claims ? { ...start, claim: claimant } : await change(start));
      if (next && !claims) return next;
    }
  }

  /** The bytes that each attempt has in the staging directory. */
  async attempts(): Promise<Map<string, number>> {
    const bytes = new Map<string, number>();
    for (const { name, size } of await this.files.list(`${this.directory}/staging`)) {
      const attempt = attemptOf(name);
      bytes.set(attempt, (bytes.get(attempt) ?? 0) + size);
    }
    return bytes;
  }

  /**
   * Removes the files that can no longer be committed. If an abandoned attempt still could be, it first shuts out all
   * attempts, and a live one then does its work again.
   */
  async sweep(isAbandoned: (attempt: string) => boolean): Promise<void> {
    let { fence } = await this.settle();
    const attempts = [...(await this.attempts()).keys()];
    if (attempts.length === 0) return;
    if (attempts.some((attempt) => baseOf(attempt) >= fence && isAbandoned(attempt)))
      ({ fence } = await this.commit((latest) => ({ ...latest, fence: latest.state.revision + 1 })));
    const lost = (await this.staged()).filter((name) => baseOf(name) < fence);
    await eachAtOnce(lost, (name) => this.files.remove(this.stagedPath(name)));
  }

  /** Waits a while for whoever has claimed the next turn. It is a courtesy, on which no safety rests. */
  private async afterClaim(own: string): Promise<Manifest> {
    let latest = await this.settle();
    const { claim = own } = latest;
    const until = performance.now() + CLAIM_MS;
    while (claim !== own && latest.claim === claim && performance.now() < until) {
      await pause(CLAIM_POLL_MS);
      latest = await this.settle();
    }
    return latest.claim === undefined || latest.claim === claim ? latest : this.afterClaim(own);
  }

  /** Nothing if another was first. */
  private async publish(latest: Manifest, changed: Manifest): Promise<Manifest | undefined> {
    const revision = latest.state.revision + 1;
    const next = { ...changed, state: { ...changed.state, revision } };
    if (!(await this.files.createIfAbsent(this.pathOf(revision), [Buffer.from(manifestFormat.encode(next))])))
      return undefined;
    // Old manifests are removed, so a writer that wakes late may find its number free again. Its work counts for nothing.
    const names = await this.list();
    if (highest(names) !== revision) {
      await this.prune(names, highest(names));
      throw overtaken();
    }
    this.known = next;
    await this.finish(revision, next.steps);
    await this.prune(names, revision);
    return next;
  }

  private async finish(revision: number, { moves, relocations, removals }: Steps): Promise<void> {
    const { files } = this;
    await eachAtOnce(moves, ([name, to]) => files.move(this.stagedPath(name), this.absolute(to)));
    for (const partition of relocations) await this.options.relocate(partition, () => this.settledApartFrom(revision));
    await eachAtOnce(removals, (path) => files.remove(this.absolute(path)));
    this.finished = revision;
  }

  /** For the steps of `revision` itself, whose moves are done. */
  private async settledApartFrom(revision: number): Promise<Manifest> {
    const manifest = await this.read();
    return manifest.state.revision === revision ? manifest : this.settle();
  }

  /** The one before the latest stays, so that a listing that is not atomic always finds one. */
  private async prune(names: readonly string[], revision: number): Promise<void> {
    for (const name of names) {
      const last = MANIFEST.test(name) ? revision - 2 : revision;
      if (Number(MANIFEST_OR_DRAFT.exec(name)?.[1]) <= last)
        await this.files.remove(`${this.directory}/manifests/${name}`);
    }
  }

  private pathOf(revision: number): string {
    return `${this.directory}/manifests/${String(revision).padStart(10, '0')}.json`;
  }

  private async list(): Promise<string[]> {
    return (await this.files.list(`${this.directory}/manifests`)).map(({ name }) => name);
  }

  private async staged(): Promise<string[]> {
    return (await this.files.list(`${this.directory}/staging`)).map(({ name }) => name);
  }
}

const highest = (names: readonly string[]): number =>
  Math.max(0, ...names.map((name) => Number(MANIFEST.exec(name)?.[1] ?? 0)));
