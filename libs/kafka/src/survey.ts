import type { SurveyedTopic } from '@millrace/contracts';
import type { Address } from '@millrace/config';
import type { Brokers } from './brokers.js';
import { addressText } from './link.js';
import { EARLIEST, groupBy, LATEST, NOT_A_REPLICA, READ_COMMITTED } from './messages.js';
import { stock } from './stock-messages.js';

interface Led {
  readonly topic: string;
  readonly partition: number;
  readonly leader: Address;
}

/** Two requests to each broker, however many topics there are. A broker that is down costs only its own partitions. */
export async function surveyTopics(brokers: Brokers, isWanted: (topic: string) => boolean): Promise<SurveyedTopic[]> {
  const { topics: all } = await brokers.patiently(() => brokers.metadata('all'));
  const topics = all.filter(({ name, errorCode }) => errorCode === 0 && isWanted(name));
  const led = topics.flatMap(({ name: topic, leaders }) =>
    leaders.flatMap(({ address: leader }, partition) => (leader ? { topic, partition, leader } : [])),
  );
  const starts = await listOffsets(brokers, led, EARLIEST);
  const ends = await listOffsets(brokers, led, LATEST);
  return topics.map(({ name, id, partitions, leaders }) => {
    const known = leaders.flatMap((_, partition) => {
      const [start, stable] = [starts, ends].map((offsets) => offsets.get(`${name}/${partition}`));
      return start === undefined || stable === undefined ? [] : { start, stable };
    });
    return { name, id, partitions, bounds: known.length === partitions ? known : undefined };
  });
}

/** By `topic/partition`. */
async function listOffsets(brokers: Brokers, led: readonly Led[], timestamp: number): Promise<Map<string, number>> {
  const offsets = new Map<string, number>();
  const askings = groupBy(led, ({ leader }) => addressText(leader)).map(async ([, parts]) => {
    const topics = groupBy(parts, ({ topic }) => topic).map(([topic, own]) => ({
      topic,
      partitions: own.map(({ partition }) => ({ partition, timestamp })),
    }));
    const message = await stock('ListOffsets', { replicaId: NOT_A_REPLICA, isolationLevel: READ_COMMITTED, topics });
    for (const { topic, partitions } of (await brokers.send(parts[0].leader, message)).responses) {
      for (const { partition, errorCode, offset } of partitions)
        if (errorCode === 0) offsets.set(`${topic}/${partition}`, Number(offset));
    }
  });
  await Promise.allSettled(askings);
  return offsets;
}
