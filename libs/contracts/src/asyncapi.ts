/** The topics that other teams use, as AsyncAPI 3. Names, schemas and headers come from the code that writes them. */
import { type Barrier, barrierFormat, barrierRecords } from './barrier.js';
import { noticeFormat } from './control.js';
import { deadLetter, unheldValueNotice } from './dead-letter.js';
import { keySchemaText, valueSchemaText } from './envelope.js';
import { withDestination } from './letters.js';
import { FILE_HEADER, logSchemaText, OFFSET_HEADER } from './log-schema.js';
import type { PlainRecord } from './records.js';
import type { NamedField, TableSchema } from './table-schema.js';
import { deadLetterTopic, keySubject, NOTICE_TOPIC, tableTopic, valueSubject } from './topic-names.js';

const column = (name: string, type: NamedField['type']): NamedField => ({ name, original: name, type });

/** The table of docs/topics.md. */
const ORDERS: TableSchema = {
  stamp: {
    source: 'erp',
    origin: 'server',
    database: 'shop',
    table: 'orders',
    alias: 'orders',
    generation: 1,
    key: ['id'],
  },
  columns: [
    column('id', { kind: 'decimal', precision: 20, scale: 0 }),
    column('total', { kind: 'decimal', precision: 30, scale: 6 }),
    column('placed', { kind: 'timestamp' }),
    column('paid', { kind: 'instant' }),
    column('receipt', { kind: 'binary' }),
    column('note', { kind: 'string' }),
  ],
};
const ORDERS_TOPIC = tableTopic('erp', 'shop', 'orders');
const LOG_COLUMNS = [column('time', { kind: 'instant' }), column('message', { kind: 'string' })];
const BARRIER: Barrier = { copy: 'a-name', phase: 'begin', reason: 'first', generation: 1, partitions: 1, schemaId: 2 };
const ORIGIN = { owner: 'warehouse', topic: ORDERS_TOPIC, partition: 0, offset: 7, time: 1_710_037_800_000 };
const PROBLEM = { code: 'bad-record', message: 'The cause.', remedy: 'The remedy.' };

const NO_VALUE = { type: 'null' };
const FRAMING = {
  schemaIdLocation: 'payload',
  schemaIdPayloadEncoding: 'confluent',
  schemaLookupStrategy: 'TopicNameStrategy',
};
const SUBJECTS = `The subjects are ${keySubject('<topic>')} and ${valueSubject('<topic>')}.`;

const avro = (text = ''): object => ({
  schemaFormat: 'application/vnd.apache.avro+json;version=1.9.0',
  schema: JSON.parse(text) as unknown,
});
/** AsyncAPI's own schema takes only JSON Schema as the binding's `key`. */
const framed = (key?: string): object => ({
  contentType: 'application/octet-stream',
  bindings: { kafka: { ...FRAMING, ...(key && { 'x-key': avro(key) }) } },
});

const headersOf = ({ headers = [] }: PlainRecord): Record<string, string> =>
  Object.fromEntries(headers.map(([name, value]) => [name, String(value)]));

function textHeaders(names: readonly string[], required = names): object {
  return { type: 'object', properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])), required };
}

function changeMessages(): Record<string, object> {
  const barrier = headersOf(barrierRecords(BARRIER)[0]);
  const [header] = Object.keys(barrier);
  const json = { type: 'string', contentMediaType: 'application/json', 'x-content': barrierFormat.jsonSchema() };
  return {
    change: {
      summary: 'A row was read by a copy (op r), created (c), updated (u) or deleted (d).',
      description: `Value and Key have the table's own columns; these are an example's. ${SUBJECTS}`,
      ...framed(keySchemaText(ORDERS)),
      payload: avro(valueSchemaText(ORDERS)),
    },
    tombstone: {
      summary: 'It follows a delete, with the same key.',
      ...framed(keySchemaText(ORDERS)),
      payload: NO_VALUE,
    },
    barrier: {
      summary:
        'It has no key, and frames a copy. At the end, the rows written since the beginning are the whole table.',
      headers: { type: 'object', properties: { [header]: json }, required: [header] },
      payload: NO_VALUE,
      examples: [{ headers: barrier }],
    },
  };
}

function letterMessages(): Record<string, object> {
  const empty = { key: null, value: null };
  const full = headersOf(withDestination(deadLetter(empty, ORIGIN, PROBLEM), { state: 'state_1', topicId: 'an-id' }));
  const always = headersOf(deadLetter(empty, { owner: ORIGIN.owner, topic: ORIGIN.topic }, PROBLEM));
  const headers = textHeaders(Object.keys(full), Object.keys(always));
  const unheld = { column: 'placed', value: '0000-00-00 00:00:00', key: { id: '7' } };
  const key = { type: 'object', additionalProperties: { type: ['string', 'null'] } };
  const properties = { column: { type: 'string' }, value: { type: 'string' }, count: { type: 'integer' }, key };
  return {
    deadLetter: {
      summary: 'A record or line that could not be read, with its own key, value and headers.',
      contentType: 'application/octet-stream',
      headers,
      examples: [{ headers: full }],
    },
    unheldValue: {
      summary: 'A row arrived with NULL in place of a value that its column cannot hold.',
      contentType: 'application/json',
      headers,
      payload: { type: 'object', properties, required: Object.keys(unheld) },
      examples: [{ headers: headersOf(unheldValueNotice(unheld, ORIGIN)), payload: unheld }],
    },
  };
}

const PARAMETERS: Readonly<Record<string, string>> = {
  source: 'The name of a source in the config.',
  database: 'The database in MySQL. Characters that a topic cannot hold become _, and a hash is then appended.',
  table: 'The table in MySQL, spelled in the same way.',
  name: 'The name of a source or a sink in the config.',
  topic: "Any topic that a sink's globs match.",
};

type Channel = readonly [action: 'send' | 'receive', address: string, messages: Record<string, object>];

function channels(): Record<string, Channel> {
  const notice = { topic: ORDERS_TOPIC, schemaId: 2, generation: 1, breaksReaders: false };
  const logRecord = {
    summary: "A line, with no key. The fields are the source's columns; these are an example's.",
    ...framed(),
    headers: textHeaders([FILE_HEADER, OFFSET_HEADER]),
    payload: avro(logSchemaText('app', LOG_COLUMNS)),
  };
  const schemaNotice = {
    summary: 'A source has registered a schema. The key is the topic, as text.',
    contentType: 'application/json',
    payload: noticeFormat.jsonSchema(),
    examples: [{ payload: noticeFormat.toJson(notice) }],
  };
  const record = { summary: `Any Avro record, which becomes a row in Hive. ${SUBJECTS}`, ...framed() };
  const deletion = { summary: 'In a mirror, it deletes the row of its key.', payload: NO_VALUE };
  return {
    changes: ['send', tableTopic('source', 'database', 'table').replace(/\w+/g, '{$&}'), changeMessages()],
    logs: ['send', '{source}', { logRecord }],
    schemas: ['send', NOTICE_TOPIC, { schemaNotice }],
    deadLetters: ['send', deadLetterTopic('{name}'), letterMessages()],
    records: ['receive', '{topic}', { record, deletion }],
  };
}

export function asyncApiDocument(): object {
  const each = (describe: (id: string, channel: Channel) => object): object =>
    Object.fromEntries(Object.entries(channels()).map(([id, channel]) => [id, describe(id, channel)]));
  return {
    asyncapi: '3.0.0',
    info: {
      title: "Millrace's topics",
      version: '1',
      description: 'Read with isolation.level=read_committed. topics.md, beside this file, explains the events.',
    },
    channels: each((_, [, address, messages]) => {
      const names = [...address.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, { description: PARAMETERS[name] }]);
      return { address, ...(names.length > 0 && { parameters: Object.fromEntries(names) as object }), messages };
    }),
    operations: each((id, [action]) => ({ action, channel: { $ref: `#/channels/${id}` } })),
  };
}
