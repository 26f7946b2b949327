/** The manual's examples, through the real parsers. YAML that is no config is fenced as `yaml values` or `yaml other`. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { configJsonSchema, configSchema, parseConfig } from '@millrace/config';
import { packagePath } from '@millrace/stack';
import { parseCommand } from '@millrace/transfer';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { program, runCommand } from '../apps/cli/src/main.js';
import { sqoopArguments } from '../apps/cli/src/sqoop/commands.js';
import { allBlocks, bash, PAGES } from './support/manual.js';

describe('commands', () => {
  const parsed = new Error('Parsed, and not to be run.');
  program.hook('preAction', () => {
    throw parsed;
  });

  /** The shell only splits the words: a line is cut before anything that would run or redirect. */
  async function parseLine(line) {
    const [words] = /^(?:'[^']*'|"[^"`]*"|[^'"`|&;<>()#])*/.exec(line.replaceAll('$(', '(')) ?? [];
    const args = (await bash(`set +u -f; printf '%s\\0' ${words}`)).stdout.split('\0').slice(0, -1);
    const sqoop = sqoopArguments(['node', ...args]);
    if (sqoop) return void parseCommand(sqoop);
    await runCommand(['node', ...args]).catch((error) => {
      if (error !== parsed && error.exitCode !== 0) throw error;
    });
  }

  const lines = allBlocks('sh').flatMap(({ body, place }) =>
    [...body.replaceAll('\\\n', '').matchAll(/(?:^ *(?:\w+=\S+ )*|npx |-- )((?:millrace|sqoop) .*)/gm)].map(
      ([, line]) => [place, line],
    ),
  );

  test('are found', () => expect(lines.length).toBeGreaterThan(30));
  test.each(lines)('%s: %s', (_, line) => parseLine(line));
  test.each(['millrace rnu', 'millrace run --twice', 'millrace offsets set t', 'sqoop import --tabel t'])(
    '%s would be refused',
    (line) => expect(parseLine(line)).rejects.toThrow(/unknown|missing|no flag/),
  );
});

describe('configs', () => {
  const fitsSchema = new Ajv({ strict: false }).compile(configJsonSchema());
  const REQUIRED = {
    mysql: { type: 'mysql', url: 'mysql://db', tables: ['a.b'] },
    log: { type: 'log', paths: ['a'] },
    acid: { type: 'acid', topics: ['a'], database: 'a' },
  };

  /** An example may show only some keys of a source or a sink, and those of a log source with nothing around them. */
  function completed(fragment) {
    const isWhole = Object.keys(fragment).some((key) => key in configSchema.shape);
    const config = isWhole ? fragment : { sources: { logs: { ...REQUIRED.log, ...fragment } } };
    for (const [entries = {}, usual] of [
      [config.sources, REQUIRED.mysql],
      [config.sinks, REQUIRED.acid],
    ]) {
      for (const name in entries) if (!entries[name].type) entries[name] = { ...usual, ...entries[name] };
    }
    return config;
  }

  function load(body) {
    const config = completed(parse(body));
    fitsSchema(config);
    expect(fitsSchema.errors).toBeNull();
    const text = JSON.stringify(config)
      .replace(/\$\{file:[^}]*\.(pem|crt|key)\}/g, '-----BEGIN STAND-IN-----')
      .replace(/\$\{(file:[^}]+|\w+)\}/g, 'secret');
    parseConfig(text, 'of the example', { env: {}, directory: '.' });
  }

  const blocks = allBlocks('yaml').map(({ place, body }) => [place, body]);
  test('are found', () => expect(blocks.length).toBeGreaterThan(15));
  test.each(blocks)('%s', (_, body) => load(body));
  test.each(['kafka: { broker: a:1 }', 'sinks: { a: { commitInterval: soon } }', 'fromat: json'])(
    '%s would be refused',
    (body) => expect(() => load(body)).toThrow(/null|not valid/),
  );
});

test('every link leads to a file, and to a heading in it', () => {
  const textOf = (page) => readFileSync(packagePath(page), 'utf8').replace(/^```[^]*?^```/gm, '');
  const anchorsOf = (page) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(packagePath(target)) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : page + link;
    }),
  );
  expect(broken).toEqual([]);
});
