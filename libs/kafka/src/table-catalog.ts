import {
  checkpointTopic,
  describeRecords,
  keySchemaText,
  keySubject,
  LOG_STAMP_ATTRIBUTE,
  type LogCatalog,
  logSchemaText,
  logStampFormat,
  type NamedField,
  nextTableSchema,
  NOTICE_TOPIC,
  noticeFormat,
  type PublishedLog,
  type PublishedTable,
  readLists,
  type RecordSchema,
  type SchemaNotice,
  type SourceTable,
  type SubjectVersion,
  type TableCatalog,
  type TableSchema,
  tableTopic,
  type Topics,
  valueSchemaText,
  valueSubject,
} from '@millrace/contracts';
import { hasCode, MillraceError } from '@millrace/core';
import { covers, parseAvroSchema } from '@millrace/schema';
import type { Registry } from './registry.js';

interface Registered extends TableSchema, SubjectVersion {}

/** A table's value subject is our claim on its topic and key subject, so it is written before either gets anything. */
export class KafkaTableCatalog implements TableCatalog, LogCatalog {
  constructor(
    private readonly topics: Topics,
    private readonly registry: Registry,
  ) {}

  async publish(table: SourceTable, previous: PublishedTable | undefined): Promise<PublishedTable> {
    const { topics, registry } = this;
    const topic = tableTopic(table.source, table.database, table.table);
    const registered = (await registry.versions(valueSubject(topic))).map((version) => ours(version, table, topic));
    if (registered.length === 0) await this.refuseIfUsed(topic);
    else if (!previous) await this.requireFirstStart(table.source, topic);
    const { id: topicId, partitions } = await topics.ensure(topic, 'data');

    const before = registered.find(({ id }) => id === previous?.valueSchemaId);
    let schema = nextTableSchema(table, before, registered);
    if (previous && !before && schema.stamp.generation <= previous.generation) {
      // The schema in use was deleted, so nothing says that this one fits the same table.
      schema = { ...schema, stamp: { ...schema.stamp, generation: previous.generation + 1 } };
    }
    const { generation, alias } = schema.stamp;
    const text = valueSchemaText(schema);
    const valueSchemaId =
      registered.find((version) => version.schema === text)?.id ?? (await registry.register(valueSubject(topic), text));

    let keySchemaId = previous?.keySchemaId ?? null;
    if (valueSchemaId !== before?.id) {
      const keyText = keySchemaText(schema);
      keySchemaId = keyText === undefined ? null : await registry.register(keySubject(topic), keyText);
      await this.announce({ topic, schemaId: valueSchemaId, generation, breaksReaders: breaksReaders(schema, before) });
    }
    const pinned = previous?.topicId === topicId ? previous.partitions : partitions;
    return { topic, topicId, partitions: pinned, generation, alias, keySchemaId, valueSchemaId };
  }

  async claimLog(source: string): Promise<{ versions: SubjectVersion[]; partitions: number }> {
    let versions = await this.registry.versions(valueSubject(source));
    if (versions.length === 0) {
      await this.refuseIfUsed(source).catch(async (error: unknown) => {
        // Another of the source's hosts may have written its first records just now.
        versions = await this.registry.versions(valueSubject(source));
        if (versions.length === 0) throw error;
      });
    }
    if (versions.some(({ schema }) => logSourceOf(schema) !== source)) {
      throw notOurs(`Subject ${valueSubject(source)} holds a schema that this source did not register.`);
    }
    return { versions, partitions: (await this.topics.ensure(source, 'data')).partitions };
  }

  async publishLog(source: string, columns: readonly NamedField[]): Promise<PublishedLog> {
    const { versions, partitions } = await this.claimLog(source);
    const text = logSchemaText(source, columns);
    const known = versions.find(({ schema }) => schema === text);
    if (known) return { schemaId: known.id, partitions };
    const schemaId = await this.registry.register(valueSubject(source), text);
    const before = versions.slice(-1).flatMap(({ schema }) => describeRecords(schema).columns);
    await this.announce({ topic: source, schemaId, generation: 1, breaksReaders: !keepsAll(columns, before) });
    return { schemaId, partitions };
  }

  /** Records and checkpoint are committed together, so one without the other means that the checkpoint was deleted. */
  async requireFirstStart(source: string, topic = source): Promise<void> {
    if (!(await this.hasHadRecords(topic))) return;
    throw new MillraceError(
      'checkpoint-lost',
      `Source ${source} has written to topic ${topic}, but ${checkpointTopic('source', source)} no longer says up to where.`,
      'Going on would repeat or skip records. To start afresh, delete the topics of this source, or give it another name.',
    );
  }

  /** Those of a run that was killed before its first commit do not count. */
  private async hasHadRecords(topic: string): Promise<boolean> {
    const info = await this.topics.describe(topic);
    if (!info) return false;
    const bounds = await this.topics.bounds(info);
    if (bounds.some(({ start }) => start > 0)) return true;
    const [from, until] = [new Map(bounds.map((_, partition) => [partition, 0])), bounds.map(({ stable }) => stable)];
    for await (const { lists } of readLists(this.topics, info, from, until)) if (lists.length > 0) return true;
    return false;
  }

  /** An empty topic may have been made for us, by hand or by a run that was then killed. */
  private async refuseIfUsed(topic: string): Promise<void> {
    const [keys, info] = await Promise.all([this.registry.versions(keySubject(topic)), this.topics.describe(topic)]);
    if (keys.length > 0) throw notOurs(`Subject ${keySubject(topic)} holds schemas that are not this source's.`);
    if (info && (await this.topics.bounds(info)).some(({ end }) => end > 0)) {
      throw notOurs(`Topic ${topic} has been written to, and the registry has no schema of this source's for it.`);
    }
  }

  private async announce(notice: SchemaNotice): Promise<void> {
    await this.topics.ensure(NOTICE_TOPIC, 'control');
    const record = { key: Buffer.from(notice.topic), value: Buffer.from(noticeFormat.encode(notice)) };
    await this.topics.send(NOTICE_TOPIC, [record]);
  }
}

function ours(version: SubjectVersion, table: SourceTable, topic: string): Registered {
  const { stamp, columns = [] } = described(version.schema);
  const subject = `Subject ${valueSubject(topic)}`;
  if (!stamp) throw notOurs(`${subject} holds a schema that Millrace did not register.`);
  if ((['source', 'origin', 'database', 'table'] as const).some((part) => stamp[part] !== table[part])) {
    const owner = `${stamp.database}.${stamp.table} of source ${stamp.source} on server ${stamp.origin}`;
    throw notOurs(`${subject} belongs to table ${owner}.`);
  }
  return { ...version, stamp, columns };
}

/** A stranger's schema need not be one that we can read. A stamp from a later release still stops us. */
function described(text: string): Partial<RecordSchema> {
  try {
    return describeRecords(text);
  } catch (error) {
    if (hasCode(error, 'unknown-format')) throw error;
    return {};
  }
}

function logSourceOf(text: string): string | undefined {
  const root = text.includes(LOG_STAMP_ATTRIBUTE) && parseAvroSchema(text);
  const json = root && root.kind === 'record' ? root.attributes[LOG_STAMP_ATTRIBUTE] : undefined;
  return json === undefined ? undefined : logStampFormat.fromJson(json).source;
}

function notOurs(message: string): MillraceError {
  const remedy = 'Give this source another name. Or, if nobody needs them, delete that topic and its two subjects.';
  return new MillraceError('wrong-owner', message, remedy);
}

/** Only added columns leave every reader working. */
function breaksReaders(next: TableSchema, before: TableSchema | undefined): boolean {
  if (!before) return false;
  return next.stamp.generation !== before.stamp.generation || !keepsAll(next.columns, before.columns);
}

function keepsAll(next: readonly NamedField[], before: readonly NamedField[]): boolean {
  const types = new Map(next.map(({ name, type }) => [name, type]));
  return before.every(({ name, type }) => {
    const now = types.get(name);
    return now !== undefined && covers(type, now);
  });
}
