import { deadLetterTopic, letterIn, type PlacedRecord, type SchemaRegistry, type Topics } from '@millrace/contracts';
import { originalOf, type Pipeline, placeInFile, recordLine, TopicTail } from '@millrace/tables';
import type { DeadLetter } from './browser/api.js';

/** Of each source and sink. `millrace dead-letters list` has them all. */
const KEPT = 200;
const SHOWN_CHARACTERS = 4000;

/** A cause quotes a value in double quotes. All from the first to the last goes, since a path may hold one too. */
export const withoutValues = (message: string): string => message.replace(/".*"/s, '"…"');

const cut = (text: string): string => (text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);

/** The latest dead letters and notices, newest first. Without a registry, no content is kept. */
export class Letters {
  private readonly owners: { readonly name: string; readonly tail: TopicTail; letters: DeadLetter[] }[];

  constructor(
    topics: Topics,
    { sources, sinks }: Pipeline,
    private readonly registry: SchemaRegistry | undefined,
  ) {
    this.owners = Object.keys({ ...sources, ...sinks }).map((name) => ({
      name,
      tail: new TopicTail(topics, deadLetterTopic(name), KEPT),
      letters: [],
    }));
  }

  async read(): Promise<readonly DeadLetter[]> {
    for (const owner of this.owners) {
      for await (const records of owner.tail.read()) {
        const found = await Promise.all(records.map((record) => this.shown(owner.name, record)));
        owner.letters = newestFirst([...found.flat().reverse(), ...owner.letters]).slice(0, KEPT);
      }
    }
    return newestFirst(this.owners.flatMap(({ letters }) => letters));
  }

  private async shown(owner: string, record: PlacedRecord): Promise<DeadLetter[]> {
    const { registry } = this;
    const letter = letterIn(record);
    if (!letter) return [];
    const { topic, partition, offset, code, message, notice } = letter;
    const place = placeInFile(letter);
    return [
      {
        time: record.timestamp,
        owner,
        topic,
        notice,
        origin: place ? `${place.file} at byte ${place.offset}` : placeInTopic(partition, offset),
        code,
        cause: cut(registry ? message : withoutValues(message)),
        contents: registry && cut(await recordLine(registry, originalOf(letter, record))),
      },
    ];
  }
}

const newestFirst = (letters: DeadLetter[]): DeadLetter[] => letters.sort((a, b) => b.time - a.time);

function placeInTopic(partition: number | undefined, offset: number | undefined): string {
  if (partition === undefined) return 'at the source';
  return offset === undefined ? `partition ${partition}` : `partition ${partition}, offset ${offset}`;
}
