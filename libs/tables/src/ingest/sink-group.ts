import {
  type Groups,
  type Membership,
  partitionsOf,
  type Shares,
  sinkGroup,
  type TopicInfo,
  type Topics,
} from '@millrace/contracts';
import { type Logger, messageOf } from '@millrace/core';
import { retrying } from '@millrace/pipeline';
import { hasEnded, PROCESS_MARK } from './process-mark.js';

const REVIEW_MS = 35_000;

/** The end of a member id, which is random, fits in a transaction's label. */
const shortId = (memberId: string): string => memberId.slice(-12);

export interface GroupContext {
  readonly groups: Groups;
  readonly topics: Topics;
  readonly logger: Logger;
}

/** This process's place among a sink's instances. One that never joins, as with `--once`, reads every partition. */
export class SinkGroup {
  private readonly name: string;
  private readonly membership: Membership;
  private readonly listeners = new Set<() => void>();
  private shares: Shares | 'all' = 'all';
  private joined = false;

  constructor(
    private readonly context: GroupContext,
    sinkName: string,
  ) {
    this.name = sinkGroup(sinkName);
    this.membership = context.groups.membership(this.name, PROCESS_MARK);
  }

  /** The label of this process's Hive transactions. */
  get holder(): string {
    return `${shortId(this.membership.id)}/${PROCESS_MARK}`;
  }

  shareOf(topic: TopicInfo): readonly number[] {
    if (this.shares === 'all') return partitionsOf(topic);
    return (this.shares.get(topic.name) ?? []).filter((partition) => partition < topic.partitions);
  }

  subscribe(topics: readonly TopicInfo[]): void {
    this.membership.subscribe(new Map(topics.map(({ name, partitions }) => [name, partitions])));
  }

  /** Calls `listener` after each rebalance, and now and then. Returns the function that removes it. */
  onReview(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Is a member until `stop`. */
  async join(stop: AbortSignal): Promise<void> {
    const { logger } = this.context;
    [this.joined, this.shares] = [true, new Map()];
    const timer = setInterval(() => this.review(), REVIEW_MS);
    try {
      // Kafka holds back the first member of a group for some seconds, in case more come.
      if (await retrying(() => this.isVacant(), { logger, stop })) this.take('all');
      const attend = (progressed: () => void): Promise<void> =>
        this.membership.run(stop, (shares, alone) => {
          progressed();
          if (!alone || this.shares !== 'all')
            logger.info(
              { group: this.name, partitions: [...shares.values()].flat().length },
              'Took a share of the partitions.',
            );
          this.take(alone ? 'all' : shares);
        });
      await retrying(attend, { logger, stop });
    } finally {
      clearInterval(timer);
    }
  }

  /** Whether the process behind a transaction has ended, or has been put out of the group. */
  async isGone(holder: string): Promise<boolean> {
    const [, member, mark] = /^([\w-]*)\/(.*)$/.exec(holder) ?? [];
    if (!mark || mark === PROCESS_MARK) return false;
    if (hasEnded(mark)) return true;
    return member !== '' && !(await this.context.groups.members(this.name)).some(({ id }) => shortId(id) === member);
  }

  storeOffsets(topic: string, offsets: ReadonlyMap<number, number>): void {
    const { topics, logger } = this.context;
    if (this.joined) return this.membership.storeOffsets(topic, offsets);
    topics
      .setGroupOffsets(this.name, topic, offsets)
      .catch((error: unknown) =>
        logger.debug({}, `The consumer group's offsets were not updated: ${messageOf(error)}`),
      );
  }

  private async isVacant(): Promise<boolean> {
    const { groups } = this.context;
    const members = await groups.members(this.name);
    const dead = members.filter(({ label }) => label && hasEnded(label));
    for (const { id } of dead) await groups.expel(this.name, id);
    return dead.length === members.length;
  }

  private take(shares: Shares | 'all'): void {
    this.shares = shares;
    this.review();
  }

  private review(): void {
    for (const listener of this.listeners) listener();
  }
}
