/** Why a table takes no more of its topic, or not this record. */
import { MillraceError } from '@millrace/core';
import { fullName } from '../routes.js';
import type { TableTarget } from './target.js';

export function unknownSchema(id: number, code: 'bad-record' | 'corrupt-data' = 'bad-record'): MillraceError {
  const message = id < 0 ? 'The value does not start with a schema id.' : `The registry has no schema ${id}.`;
  return new MillraceError(code, message, 'Write Avro with the framing of the registry that `registry.url` names.');
}

export function cannotRebuild({ name }: TableTarget): MillraceError {
  return new MillraceError(
    'schema-not-followed',
    `A type or the key changed at the source, and ${fullName(name)} is adopted, so Millrace does not rebuild it.`,
    'Rename or drop the table, and a new one is filled from the topic.',
  );
}

export function unorderedTruncate({ name }: TableTarget, topic: string): MillraceError {
  return new MillraceError(
    'unsupported',
    `The source table was truncated, and since ${topic} has several partitions, nothing says which rows came before that.`,
    `Delete the topic, drop ${fullName(name)}, and have Debezium take a new snapshot. With one partition, a mirror follows by itself.`,
  );
}

/** The copy that follows mends a mirror, but nothing brings back an append table's events. */
export function changesLost({ name }: TableTarget, offset: number): MillraceError {
  return new MillraceError(
    'records-lost',
    `MySQL purged its binlog before the source had read it, so ${fullName(name)} may lack some changes.`,
    `\`millrace offsets set ${fullName(name)} ${offset + 1} --partition 0\` goes on without them. Consider keeping the binlog longer.`,
  );
}
