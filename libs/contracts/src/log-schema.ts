/** The topic of a log source: plain Avro records with no key. */
import { plainName } from '@millrace/schema';
import { z } from 'zod';
import { fieldOf } from './envelope.js';
import type { NamedField } from './table-schema.js';
import { asciiOnly, StoredFormat } from './versioned.js';

/** Every record has these: its file's path, and its first byte's place there in decimal digits. */
export const FILE_HEADER = 'file';
export const OFFSET_HEADER = 'offset';

export const LOG_STAMP_ATTRIBUTE = 'millrace.log';
export const logStampFormat = new StoredFormat("A log schema's stamp", 1, z.object({ source: z.string() }));

export function logSchemaText(source: string, columns: readonly NamedField[]): string {
  const record = { type: 'record', name: 'Line', namespace: plainName(source), fields: columns.map(fieldOf) };
  return asciiOnly(JSON.stringify({ ...record, [LOG_STAMP_ATTRIBUTE]: logStampFormat.toJson({ source }) }));
}

export interface PublishedLog {
  readonly schemaId: number;
  readonly partitions: number;
}

export interface LogCatalog {
  /** Makes the source's topic. A topic or subject of someone else's is `wrong-owner`. */
  claimLog(source: string): Promise<unknown>;
  /** For a source with no checkpoint. A topic that has had its records is `checkpoint-lost`. */
  requireFirstStart(source: string): Promise<void>;
  /** Also registers the schema and sends a notice, as far as each is needed. It may be repeated. */
  publishLog(source: string, columns: readonly NamedField[]): Promise<PublishedLog>;
}
