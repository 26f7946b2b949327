/** Reading a topic's settings, and judging those of one that someone may have made by hand. We never change one. */
import type { TopicKind } from '@millrace/contracts';
import { MillraceError, type Problem } from '@millrace/core';
import type { Brokers } from './brokers.js';
import { check } from './faults.js';
import { stock } from './stock-messages.js';

const TOPIC_RESOURCE = 2;
const NAMES = [
  'max.message.bytes',
  'cleanup.policy',
  'retention.ms',
  'retention.bytes',
  'min.insync.replicas',
  'unclean.leader.election.enable',
];

/** With this many, one broker may be down while every write still reaches two. */
export const SAFE_COPIES = 3;
export const inSyncFor = (copies: number): number => (copies >= SAFE_COPIES ? 2 : 1);

export interface TopicSettings {
  readonly maxBatchBytes: number;
  readonly compacts: boolean;
  /** `Infinity` if age deletes nothing. */
  readonly retentionMs: number;
  readonly deletesBySize: boolean;
  readonly copies: number;
  readonly leastInSync: number;
  readonly electsUnclean: boolean;
}

export function topicSettings(brokers: Brokers, topic: string): Promise<TopicSettings> {
  return brokers.withRoute(topic, undefined, async ({ copies }) => {
    const fields = { resources: [{ type: TOPIC_RESOURCE, name: topic, configNames: NAMES }] };
    const [reply] = (await brokers.sendToAny(await stock('DescribeConfigs', fields))).resources;
    check(reply, `describe the settings of topic ${topic}`);
    const [maxBatchBytes, policy, retentionMs, retentionBytes, leastInSync, unclean] = NAMES.map(
      (name) => reply.configEntries.find(({ configName }) => configName === name)?.configValue ?? '',
    );
    const limits = (value: string): boolean => policy.includes('delete') && parseInt(value) >= 0;
    return {
      maxBatchBytes: Number(maxBatchBytes),
      compacts: policy.includes('compact'),
      retentionMs: limits(retentionMs) ? Number(retentionMs) : Infinity,
      deletesBySize: limits(retentionBytes),
      copies,
      leastInSync: parseInt(leastInSync),
      electsUnclean: unclean === 'true',
    };
  });
}

export function checkCleanup(topic: string, kind: TopicKind, settings: TopicSettings): void {
  if (kind === 'compacted' ? settings.retentionMs === Infinity && !settings.deletesBySize : !settings.compacts) return;
  const remedy = `Set its cleanup.policy to ${kind === 'compacted' ? 'compact' : 'delete'}.`;
  throw new MillraceError('unsupported', `Topic ${topic} would drop records that are still needed.`, remedy);
}

/** How a topic may lose what was committed. A new one would have `wantedCopies`. */
export function weaknessOf(topic: string, settings: TopicSettings, wantedCopies: number): Problem | undefined {
  const { copies, leastInSync, electsUnclean, deletesBySize } = settings;
  const cures = [
    copies < wantedCopies && `${wantedCopies} replicas`,
    leastInSync < inSyncFor(copies) && `min.insync.replicas=${inSyncFor(copies)}`,
    electsUnclean && copies > 1 && 'unclean.leader.election.enable=false',
    deletesBySize && 'retention.bytes=-1',
  ].filter((cure) => cure !== false);
  if (cures.length === 0) return undefined;
  const message = `Topic ${topic} can lose committed records before their time.`;
  return { code: 'server-settings', message, remedy: `Give it ${cures.join(', ')}.` };
}
