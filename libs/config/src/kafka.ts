import { z } from 'zod';
import { count, duration, httpUrl, listOf, parsed } from './scalars.js';

const broker = parsed('host:port', (value) => {
  const port = Number(/^[^\s:/@,]+:(\d+)$/.exec(value)?.[1]);
  return port >= 1 && port <= 65_535 ? value : undefined;
});

export const kafkaSchema = z.strictObject({
  brokers: listOf(broker).describe('Bootstrap brokers, as `host:port`.'),
  topics: z
    .strictObject({
      partitions: count().default(1).describe('Partitions of each new data topic.'),
      replication: count().optional().describe('Copies of each new topic. Left out: three, or one for each broker.'),
      retention: duration.prefault('7d').describe('How long a new data topic keeps its records.'),
      maxRecordBytes: count(1024, 64 * 1024 * 1024)
        .default(16 * 1024 * 1024)
        .describe("Each new topic's `max.message.bytes`. A table with a larger row is parked."),
    })
    .prefault({}),
});
export type KafkaConfig = z.output<typeof kafkaSchema>;

export const registrySchema = z.strictObject({
  url: httpUrl.describe('A Confluent-compatible schema registry.'),
});
export type RegistryConfig = z.output<typeof registrySchema>;
