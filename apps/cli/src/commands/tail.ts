import { type PartitionBounds, readRecords, type TopicInfo, type Topics } from '@millrace/contracts';
import { MillraceError } from '@millrace/core';
import { recordLine } from '@millrace/tables';
import { print } from '../output.js';
import type { Session } from '../session.js';

interface TailOptions {
  readonly records: number;
  readonly fromBeginning?: boolean;
  readonly follow?: boolean;
}

export default async function tail(session: Session, name: string, options: TailOptions): Promise<void> {
  const [kafka, registry] = [await session.kafka(), await session.registry()];
  const topic = await kafka.describe(name);
  if (!topic)
    throw new MillraceError('request-refused', `There is no topic ${name}.`, '`millrace status` lists the topics.');
  const bounds = await kafka.bounds(topic);
  const from = new Map<number, number>();
  for (const [partition, { start }] of bounds.entries()) {
    from.set(
      partition,
      options.fromBeginning ? start : await startOfLast(kafka, topic, bounds, partition, options.records),
    );
  }
  const until = options.follow ? undefined : bounds.map(({ stable }) => stable);
  for await (const records of readRecords(kafka, topic, from, until)) {
    const lines = [];
    for (const record of records) lines.push(await recordLine(registry, record));
    await print(lines);
  }
}

/** Transaction markers and aborted records take offsets too, so it looks further back until it has enough. */
async function startOfLast(
  topics: Topics,
  topic: TopicInfo,
  bounds: readonly PartitionBounds[],
  partition: number,
  count: number,
): Promise<number> {
  const { start, stable } = bounds[partition];
  if (count === 0) return stable;
  for (let back = count * 2; ; back *= 4) {
    const from = Math.max(start, stable - back);
    const offsets: number[] = [];
    for await (const records of readRecords(
      topics,
      topic,
      new Map([[partition, from]]),
      bounds.map((bound) => bound.stable),
    )) {
      for (const { offset } of records) offsets.push(offset);
    }
    if (offsets.length >= count || from === start) return offsets.at(-count) ?? start;
  }
}
