/** Dead letters reach Kafka exactly once: a file is staged, listed by the commit that moves the offsets, then relayed. */
import {
  deadLetterTopic,
  type PlainRecord,
  RecordList,
  StoredFormat,
  type TopicRecords,
  type Topics,
} from '@millrace/contracts';
import {
  type Batch,
  type FileStore,
  hasCode,
  type Logger,
  MillraceError,
  type Positions,
  type Sink,
  Turns,
} from '@millrace/core';
import { runLoop } from '@millrace/pipeline';
import { z } from 'zod';
import type { SinkState } from '../state.js';

const bytes = z.string().nullable();
export const rejectsFormat = new StoredFormat(
  'A staged file of dead letters',
  1,
  z.object({
    records: z.array(z.object({ key: bytes, value: bytes, headers: z.array(z.tuple([z.string(), bytes])) })),
  }),
);

const relayedSchema = z.object({ number: z.int() });
/** The last file of one state table that is in Kafka. */
export type Relayed = z.output<typeof relayedSchema>;
export const relayedFormat = new StoredFormat("A sink's dead-letter checkpoint", 1, relayedSchema);

const toText = (buffer: Buffer | null): string | null => buffer && buffer.toString('base64');
const fromText = (text: string | null): Buffer | null => (text === null ? null : Buffer.from(text, 'base64'));

export function rejectFile(rejects: readonly PlainRecord[]): Buffer {
  const records = rejects.map(({ key, value, headers = [] }) => ({
    key: toText(key),
    value: toText(value),
    headers: headers.map(([name, content]): [string, string | null] => [name, toText(content)]),
  }));
  return Buffer.from(rejectsFormat.encode({ records }));
}

export function recordsIn(file: Buffer): RecordList {
  return RecordList.of(
    rejectsFormat.decode(file).records.map(({ key, value, headers }) => ({
      key: fromText(key),
      value: fromText(value),
      headers: headers.map(([name, content]) => [name, fromText(content)] as const),
    })),
  );
}

type RelaySink = Sink<Relayed, readonly TopicRecords[]> & { close(): Promise<void> };

export interface RelayContext {
  readonly topics: Topics;
  readonly files: FileStore;
  readonly logger: Logger;
  readonly openTopicSink: (options: { role: 'sink'; name: string; format: StoredFormat<Relayed> }) => RelaySink;
}

/** One for each sink in a process. Relays of one sink fence each other, so each holds Kafka only while it has work. */
export class RejectRelay {
  private readonly turns = new Turns();

  constructor(
    private readonly context: RelayContext,
    private readonly sinkName: string,
  ) {}

  /** Once it returns true the files are gone, and need no longer be listed. */
  async relay(
    lane: string,
    directory: string,
    listed: SinkState['rejects']['pending'],
    stop: AbortSignal,
  ): Promise<boolean> {
    const { topics, files, logger, openTopicSink } = this.context;
    // A file goes only after it was relayed. Asking Kafka about those would fence another instance for nothing.
    const present = new Set((await files.list(directory)).map(({ name }) => name));
    const pending = listed
      .filter(({ file }) => present.has(file))
      .map(({ number, file }) => ({ number, path: `${directory}/${file}` }));
    if (pending.length === 0) return true;
    const { name: topic } = await topics.ensure(deadLetterTopic(this.sinkName), 'dead-letters');
    async function* read(
      positions: Positions<Relayed>,
    ): AsyncGenerator<Batch<Relayed, TopicRecords[]>[], 'done', void> {
      let from = positions.get(lane);
      for (const { number, path } of pending.filter((file) => file.number > (from?.number ?? 0))) {
        const to = { number };
        yield [{ lane, from, to, content: [{ topic, records: recordsIn(await files.read(path)) }] }];
        from = to;
      }
      return 'done';
    }
    const end = await this.turns.take(async () => {
      const sink = openTopicSink({ role: 'sink', name: this.sinkName, format: relayedFormat });
      try {
        return await runLoop({ source: { read }, sink, logger, stop, maxAgeMs: 1000, maxBytes: 8 << 20 });
      } catch (error) {
        throw hasCode(error, 'fenced') ? new MillraceError('conflict', error.message, 'Nothing needs doing.') : error;
      } finally {
        await sink.close();
      }
    });
    if (end === 'done') for (const { path } of pending) await files.remove(path);
    return end === 'done';
  }
}
