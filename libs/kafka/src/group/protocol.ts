/** What members tell each other. It is the consumer protocol, so that Kafka's tools show who reads what. */
import { type Shares, StoredFormat } from '@millrace/contracts';
import { z } from 'zod';
import { MemberAssignment, MemberMetadata } from '../driver.js';
import type { Candidate } from './assign.js';

export const PROTOCOL = { type: 'consumer', name: 'millrace-sticky' };

/** The lists follow the order of the subscription's topics. */
export const subscriptionFormat = new StoredFormat(
  "A group member's subscription",
  1,
  z.object({ label: z.string(), generation: z.int(), counts: z.array(z.int()), shares: z.array(z.array(z.int())) }),
);

export type Subscription = Omit<Candidate, 'id'> & { readonly label: string };

export function encodeSubscription({ label, generation, topics, shares }: Subscription): Buffer {
  const names = [...topics.keys()];
  const data = {
    label,
    generation,
    counts: [...topics.values()],
    shares: names.map((n) => [...(shares.get(n) ?? [])]),
  };
  return MemberMetadata.encode({ version: 0, topics: names, userData: Buffer.from(subscriptionFormat.encode(data)) });
}

export function decodeSubscription(bytes: Buffer): Subscription {
  const { topics, userData: data } = MemberMetadata.decode(bytes);
  const { label, generation, counts, shares } = subscriptionFormat.decode(data);
  const byTopic = <T>(values: readonly T[]): Map<string, T> => new Map(topics.map((name, i) => [name, values[i]]));
  return { label, generation, topics: byTopic(counts), shares: byTopic(shares) };
}

export function encodeShares(shares: Shares): Buffer {
  return MemberAssignment.encode({ version: 0, assignment: Object.fromEntries(shares) });
}

export function decodeShares(bytes: Buffer): Shares {
  return new Map(Object.entries(MemberAssignment.decode(bytes)?.assignment ?? {}));
}
