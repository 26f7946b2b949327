/** Dead letters as a sink reads them back. */
import { LETTER_VERSION, LETTER_VERSION_HEADER } from './dead-letter.js';
import type { Headers } from './headers.js';
import type { PlainRecord } from './records.js';
import { refuseIfLater } from './versioned.js';

const CONNECT = '__connect.errors.';
const STATE_HEADER = 'millrace.state';
const TOPIC_ID_HEADER = 'millrace.topic-id';

/** Names are used again, so a letter also says which table and topic of that name it belongs to. */
export interface Destination {
  /** The table's state table. */
  readonly state: string;
  readonly topicId: string;
}

export interface Letter extends Partial<Destination> {
  readonly topic: string;
  readonly partition: number | undefined;
  readonly offset: number | undefined;
  /** The record's own timestamp. */
  readonly time: number | undefined;
  readonly code: string;
  readonly message: string;
  /** It tells of a value that became NULL, and holds no record. */
  readonly notice: boolean;
  readonly original: PlainRecord;
}

export function withDestination(letter: PlainRecord, { state, topicId }: Destination): PlainRecord {
  const added: Headers = [
    [STATE_HEADER, Buffer.from(state)],
    [TOPIC_ID_HEADER, Buffer.from(topicId)],
  ];
  return { ...letter, headers: [...(letter.headers ?? []), ...added] };
}

/** Nothing if the record is no dead letter. */
export function letterIn({ key, value, headers = [] }: PlainRecord): Letter | undefined {
  // Ours follow the record's own headers, which may have the same names.
  const first = headers.findLastIndex(([name]) => name === `${CONNECT}topic`);
  if (first < 0) return undefined;
  const ours = new Map(headers.slice(first).map(([name, content]) => [name, content?.toString()]));
  const numberIn = (name: string): number | undefined => (ours.has(name) ? Number(ours.get(name)) : undefined);
  refuseIfLater('A dead letter', numberIn(LETTER_VERSION_HEADER), LETTER_VERSION);
  const code = ours.get(`${CONNECT}exception.class.name`) ?? '';
  return {
    topic: ours.get(`${CONNECT}topic`) ?? '',
    partition: numberIn(`${CONNECT}partition`),
    offset: numberIn(`${CONNECT}offset`),
    time: numberIn('millrace.time'),
    code,
    message: ours.get(`${CONNECT}exception.message`) ?? '',
    notice: code === 'value-not-held',
    state: ours.get(STATE_HEADER),
    topicId: ours.get(TOPIC_ID_HEADER),
    original: { key, value, headers: headers.slice(0, first) },
  };
}
