import { crc32 } from 'node:zlib';
import {
  deadLetter,
  deadLetterTopic,
  FILE_HEADER,
  type LogCatalog,
  type NamedField,
  OFFSET_HEADER,
  type PublishedLog,
  RecordList,
  type TopicRecords,
  type Topics,
} from '@millrace/contracts';
import type { Logger } from '@millrace/core';
import { LogEncoder, type ReadPlace, type TextChunk, type TextField, type TextReader } from '@millrace/formats';
import { SOURCE_LANE, type SourceMark } from './checkpoint.js';
import { familyOf } from './files/names.js';
import type { Digest, Digester } from './follow/stream-reader.js';
import { afterTrial } from './trial.js';

const READ_BYTES = 1024 * 1024;

export type LogContent = readonly TopicRecords[];

export interface PublisherSettings {
  readonly name: string;
  readonly instance?: string;
  readonly checkFirstRecords: boolean;
  readonly topics: Topics;
  readonly catalog: LogCatalog;
  readonly logger: Logger;
}

export function columnsOf(fields: readonly TextField[]): NamedField[] {
  return fields.map(({ name, type, key }) => ({ name, type, original: key }));
}

/** Parses bytes into the records of a source's topic and its dead letters. Each content is valid until the next. */
export class Publisher implements Digester<LogContent> {
  readonly enoughBytes: number;
  private target: (PublishedLog & { readonly fields: readonly TextField[]; readonly encoder: LogEncoder }) | undefined;
  private hasLetterTopic = false;

  constructor(
    private readonly reader: TextReader,
    private mark: SourceMark,
    private readonly settings: PublisherSettings,
  ) {
    this.enoughBytes = Math.max(reader.enoughBytes, READ_BYTES);
  }

  get deadLetters(): number {
    return this.mark.deadLetters;
  }

  digest(bytes: Buffer, place: ReadPlace, path: string): Digest<LogContent> {
    const chunk = this.reader.read(bytes, place);
    return { consumed: chunk.consumed, state: chunk.state, finish: () => this.publish(chunk, path) };
  }

  private async publish(chunk: TextChunk, path: string): ReturnType<Digest<LogContent>['finish']> {
    const { mark: from, reader, settings } = this;
    for (const note of chunk.notes) settings.logger.info({ file: path }, note);
    const trial = settings.checkFirstRecords ? afterTrial(from.trial, chunk, path) : from.trial;
    const origin = settings.instance ? `${settings.instance}:${path}` : path;
    const content = [...(await this.rowsOf(chunk, origin)), ...(await this.lettersOf(chunk, origin))];
    if (trial === from.trial && reader.columns === from.columns && chunk.rejects.length === 0) {
      return { content, alongside: [] };
    }
    this.mark = { ...from, trial, columns: reader.columns, deadLetters: from.deadLetters + chunk.rejects.length };
    return { content, alongside: [{ lane: SOURCE_LANE, from, to: this.mark }] };
  }

  private async rowsOf({ fields, rows, offsets }: TextChunk, path: string): Promise<TopicRecords[]> {
    const { name, catalog } = this.settings;
    if (rows.length === 0) return [];
    if (this.target?.fields !== fields) {
      const published = await catalog.publishLog(name, columnsOf(fields));
      this.target = { ...published, fields, encoder: new LogEncoder(fields, published.schemaId) };
    }
    const { encoder, partitions } = this.target;
    return [{ topic: name, records: encoder.encode(rows, path, offsets, crc32(familyOf(path)) % partitions) }];
  }

  private async lettersOf({ rejects }: TextChunk, path: string): Promise<TopicRecords[]> {
    const { name, topics, logger } = this.settings;
    if (rejects.length === 0) return [];
    const topic = deadLetterTopic(name);
    if (!this.hasLetterTopic) {
      await topics.ensure(topic, 'dead-letters');
      logger.warn({ file: path, offset: rejects[0].offset }, `Lines that cannot be parsed go to topic ${topic}.`);
      this.hasLetterTopic = true;
    }
    const letters = rejects.map(({ bytes, offset, problem }) => {
      const headers = [
        [FILE_HEADER, Buffer.from(path)],
        [OFFSET_HEADER, Buffer.from(String(offset))],
      ] as const;
      return deadLetter({ key: null, value: bytes, headers }, { owner: name, topic: name }, problem);
    });
    return [{ topic, records: RecordList.of(letters) }];
  }
}
