import type { Problem } from '@millrace/core';
import type { Headers } from './headers.js';
import type { PlainRecord } from './records.js';

/** If most of an input's first so many records are bad, it is parked. */
export const TRIAL_RECORDS = 1000;

export const LETTER_VERSION_HEADER = 'millrace.version';
export const LETTER_VERSION = 1;

export interface DeadLetterOrigin {
  /** The source or sink that gave up. */
  readonly owner: string;
  readonly topic: string;
  readonly partition?: number;
  readonly offset?: number;
  /** The record's timestamp. */
  readonly time?: number;
}

/** A record that could not be read, with its own bytes and Kafka Connect's headers. */
export function deadLetter(record: PlainRecord, origin: DeadLetterOrigin, problem: Problem): PlainRecord {
  const added = {
    '__connect.errors.topic': origin.topic,
    '__connect.errors.partition': origin.partition,
    '__connect.errors.offset': origin.offset,
    '__connect.errors.connector.name': origin.owner,
    '__connect.errors.stage': 'VALUE_CONVERTER',
    '__connect.errors.exception.class.name': problem.code,
    '__connect.errors.exception.message': `${problem.message} ${problem.remedy}`,
    'millrace.time': origin.time,
    [LETTER_VERSION_HEADER]: LETTER_VERSION,
  };
  const headers: Headers = Object.entries(added).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, Buffer.from(String(value))] as const],
  );
  return { key: record.key, value: record.value, headers: [...(record.headers ?? []), ...headers] };
}

export interface UnheldValue {
  readonly column: string;
  /** As the source prints it. */
  readonly value: string;
  /** If the row's arrays or maps had several here; `value` is the first. */
  readonly count?: number;
  /** The row's key columns, as text. */
  readonly key: Readonly<Record<string, string | null>>;
}

/** Says that a row arrived with NULL in place of a value. Its code marks it as a notice, which is never replayed. */
export function unheldValueNotice(unheld: UnheldValue, origin: DeadLetterOrigin): PlainRecord {
  return deadLetter({ key: null, value: Buffer.from(JSON.stringify(unheld)) }, origin, {
    code: 'value-not-held',
    message: `Column ${unheld.column} cannot hold a value, and the row has NULL there.`,
    remedy: 'This notice has the original; correct it at the source if it matters.',
  });
}
