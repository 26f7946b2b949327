import { matchesAny, sourcesOf } from '@millrace/config';
import {
  deadLetterTopic,
  type Letter,
  letterIn,
  type PlacedRecord,
  readRecords,
  type TopicInfo,
} from '@millrace/contracts';
import { hasCode } from '@millrace/core';
import { awaitsReplay, locateTable, originalOf, placeInFile, recordLine } from '@millrace/tables';
import { cell, print } from '../output.js';
import type { Session } from '../session.js';
import { type SinkTable, withSinkTables } from '../sink-tables.js';

interface ListOptions {
  readonly all?: boolean;
  readonly contents?: boolean;
  readonly json?: boolean;
}

/** What is said of a letter's origin, in JSON and in a line of text. */
interface Origin {
  readonly kind: 'notice' | 'unread' | 'settled' | 'line';
  readonly fields: object;
  readonly text: string;
}

/** Gives nothing for a letter that is not to be listed. */
type OriginFinder = (letter: Letter, record: PlacedRecord, topic: TopicInfo) => Promise<Origin | undefined>;

export default async function list(session: Session, globs: string[], options: ListOptions): Promise<void> {
  let count = 0;
  const show = async (owner: string, originOf: OriginFinder): Promise<void> => {
    for await (const lines of linesOf(session, owner, originOf, options)) {
      count += lines.length;
      await print(lines);
    }
  };
  const logs = sourcesOf(session.config, 'log').map(([name]) => name);
  for (const name of logs) if (globs.length === 0 || matchesAny(globs, name)) await show(name, originInFile);
  const isOnlyLogs = logs.length > 0 && Object.keys(session.config.sinks).length === 0;
  if (!isOnlyLogs) {
    await withSinkTables(session, globs, async (tables) => {
      for (const sink of new Set(tables.map(({ context }) => context.route.sinkName))) {
        await show(sink, originInTopics(tables.filter(({ context }) => context.route.sinkName === sink)));
      }
    }).catch((error: unknown) => {
      // A log that was named need not have a table.
      if (!hasCode(error, 'bad-usage') || !globs.every((glob) => logs.includes(glob))) throw error;
    });
  }
  if (count === 0 && !options.json) await print(['No dead letters.']);
}

async function originInFile(letter: Letter): Promise<Origin | undefined> {
  const [source, place] = [letter.topic, placeInFile(letter)];
  return (
    place && { kind: 'line', fields: { source, ...place }, text: `${source}  ${cell(place.file)}@${place.offset}` }
  );
}

/** The tables are of one sink. */
function originInTopics(tables: readonly SinkTable[]): OriginFinder {
  const byTopic = new Map(tables.map((table) => [table.context.topic.name, table]));
  const targets = new Map<SinkTable, ReturnType<typeof locateTable>>();
  return async (letter, record, topic) => {
    const table = byTopic.get(letter.topic);
    const { partition = null, offset = null } = letter;
    if (!table || (partition === null && !letter.notice)) return undefined;
    const target = targets.get(table) ?? locateTable(table.context);
    targets.set(table, target);
    return {
      kind: letter.notice ? 'notice' : awaitsReplay(await target, topic, record, letter) ? 'unread' : 'settled',
      fields: { table: table.name, topic: letter.topic, partition, offset },
      text: `${table.name}  ${partition ?? '-'}@${offset ?? '-'}`,
    };
  };
}

async function* linesOf(
  session: Session,
  owner: string,
  originOf: OriginFinder,
  { all, contents, json }: ListOptions,
): AsyncGenerator<string[]> {
  const [topics, registry] = [await session.kafka(), await session.registry()];
  const topic = await topics.describe(deadLetterTopic(owner));
  if (!topic) return;
  const bounds = await topics.bounds(topic);
  const from = new Map(bounds.map(({ start }, partition) => [partition, start]));
  const ends = bounds.map(({ stable }) => stable);
  for await (const records of readRecords(topics, topic, from, ends)) {
    const lines = [];
    for (const record of records) {
      const letter = letterIn(record);
      const origin = letter && (await originOf(letter, record, topic));
      if (!letter || !origin || (origin.kind === 'settled' && !all)) continue;
      const { code, message } = letter;
      const time = new Date(record.timestamp).toJSON();
      const shown = contents ? await recordLine(registry, originalOf(letter, record)) : undefined;
      if (json) {
        const head = JSON.stringify({ time, kind: origin.kind, ...origin.fields, code, message });
        lines.push(shown ? `${head.slice(0, -1)},"record":${shown}}` : head);
      } else {
        lines.push(`${time}  ${origin.kind.padEnd(7)}  ${origin.text}  ${cell(message)}`);
        if (shown) lines.push(`  ${shown}`);
      }
    }
    yield lines;
  }
}
