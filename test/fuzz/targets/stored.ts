import { TextReader } from '@millrace/formats';
import { hiveTypeOf } from '@millrace/schema';
import { Progress } from '../../../libs/mysql/src/capture/progress.js';
import { SeenRows } from '../../../libs/mysql/src/poll/seen-rows.js';
import { fieldsOf, keepsValues } from '../../../libs/mysql/src/values/index.js';
import { recordsIn } from '../../../libs/tables/src/ingest/rejects.js';
import { linesOf, storedFormats } from '../../support/fixtures.js';
import { ensure, type Target } from '../harness.js';
import { readAll } from './text.js';

const WORDS = [
  'kind',
  'version',
  'table',
  'topic',
  'binlog',
  'stream',
  'decimal',
  'bit',
  'string',
  'é',
  '\ud800',
  '-1',
];
const LOG_LINES = Buffer.from('3;3,75;three\n');

function useDefinition({ definition, point, follow }): void {
  for (const column of definition?.columns ?? []) keepsValues(column, column);
  if (definition)
    ensure(definition.primaryKey.map((index) => fieldsOf(definition)[index]).every(Boolean), 'a key lacks a column');
  if (point) ensure(BigInt(new Progress(point, true).position) >= 0n, 'a position is negative');
  if (follow) new SeenRows(follow.seen).encode();
}

/** What takes a value further once it is decoded, and trusts it. */
const USES = {
  capture: useDefinition,
  poll: useDefinition,
  rejects: (_, text) => recordsIn(text),
  log({ columns, state }) {
    for (const { type } of columns?.inferred ?? [])
      ensure(/^\w+(\(\d\d?,\d\d?\))?$/.test(hiveTypeOf(type)), 'Hive has no such type');
    readAll(new TextReader({ format: 'delimited' }, columns), LOG_LINES, Infinity, state);
  },
};

export const storedValues: Target = {
  name: 'stored values',
  cases: 600,
  refusals: ['unknown-format', 'limit-exceeded'],
  async seeds() {
    return [...(await storedFormats())].flatMap(([name, format]) => {
      const seeds = linesOf(name, format.version).map((line) => ({ format, use: USES[name], line }));
      return name in USES ? [...seeds, ...seeds, ...seeds] : seeds;
    });
  },
  mutate({ line, ...seed }, mutator) {
    const reshaped = () => Buffer.from(JSON.stringify(mutator.reshape(JSON.parse(line), WORDS)));
    return { ...seed, text: mutator.oneIn(10) ? mutator.damage(Buffer.from(line)) : reshaped() };
  },
  read({ format, use, text }) {
    const value = format.decode(text);
    use?.(value, text);
  },
};
