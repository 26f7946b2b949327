/** The keys of a log source that say how its files are read. */
import { TextDecoder } from 'node:util';
import { type ColumnType, type Field, isNested, MillraceError } from '@millrace/core';
import { columnTypeOfHive } from '@millrace/schema';
import { z } from 'zod';
import { timeZone } from './layout.js';
import { count, flag, listOf, parsed, text } from './scalars.js';

const FORMATS = ['delimited', 'json', 'regex', 'logfmt', 'syslog', 'combined', 'log4j', 'lines'] as const;
const MAX_COLUMNS = 1000;

const SYNONYMS: readonly (readonly [RegExp, string])[] = [
  [/^integer$/, 'int'],
  [/^doubleprecision$/, 'double'],
  [/^numeric/, 'decimal'],
  [/^decimal$/, 'decimal(10)'],
  [/^decimal\((\d+)\)$/, 'decimal($1,0)'],
];

const columnType = parsed(
  'string, boolean, tinyint, smallint, int, bigint, float, double, date, timestamp or "decimal(p,s)" in quotes',
  (given): ColumnType | undefined => {
    const spelling = given.toLowerCase().replace(/\s/g, '');
    const type = columnTypeOfHive(SYNONYMS.reduce((name, [from, to]) => name.replace(from, to), spelling));
    return type && !isNested(type) && type.kind !== 'binary' ? type : undefined;
  },
);

const columnTypes = z.record(
  // An object puts such keys first, whatever their order in the file.
  text.regex(/^(?!\d+$)./, 'a column needs a name that is not a number'),
  columnType,
);

/** `[id: bigint, model: string]` keeps its order where a map is sorted, as in Helm's values. */
function joined(value: unknown, context: z.RefinementCtx): unknown {
  if (!Array.isArray(value)) return value;
  const items = value.map((item: unknown) => (typeof item === 'object' && item ? Object.entries(item) : []));
  if (items.some(({ length }) => length !== 1)) context.addIssue('expected one `name: type` in each item');
  else if (new Set(items.map(([[name]]) => name)).size < items.length) context.addIssue('a name comes twice');
  return Object.fromEntries(items.flat());
}

const columns = z
  .preprocess(joined, columnTypes)
  .transform((types): Field[] => Object.entries(types).map(([name, type]) => ({ name, type })))
  .refine(({ length }) => length >= 1 && length <= MAX_COLUMNS, `expected from 1 to ${MAX_COLUMNS} columns`);

const encoding = parsed('an encoding, such as utf-8, utf-16le, windows-1252, gbk or shift_jis', (label) => {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
});

/** Also as people type what they cannot see: `tab`, `\t`, `\001`, `\x01`, `\u0001`. */
const characters = text.transform((given) =>
  given
    .replace(/^tab$|\\t/gi, '\t')
    .replace(/^\\\|$/, '|')
    .replace(/\\([0-7]{3})|\\x([\da-f]{2})|\\u([\da-f]{4})/gi, (_, octal?: string, byte?: string, unit?: string) =>
      String.fromCharCode(octal ? parseInt(octal, 8) : parseInt(byte ?? unit ?? '', 16)),
    ),
);

const mark = characters
  .transform((given) => (given === 'none' ? '' : given))
  .refine((given) => /^[!-~]?$/.test(given), 'expected one ASCII character, or none');

const timeSetting = z.preprocess(
  (value) => (typeof value === 'string' || Array.isArray(value) ? { format: value } : value),
  z.strictObject({
    format: listOf(text).optional().describe("The column's [time format](log-formats.md#times), or several."),
    zone: timeZone.optional().describe("The column's own `timeZone`."),
  }),
);

export const textFormatShape = {
  format: z
    .enum(FORMATS)
    .default('lines')
    .describe(`[One of](log-formats.md) ${FORMATS.join(', ')}.`),
  encoding: encoding.optional().describe("The files' encoding. Left out: UTF-8."),
  columns: columns
    .optional()
    .describe('Names and Hive types, as `{ id: bigint }` or `[id: bigint]`. Other columns are inferred.'),
  otherColumns: z
    .enum(['add', 'ignore'])
    .optional()
    .describe('`ignore` leaves out the keys and header columns that are not in `columns`. Left out: `add`.'),
  nulls: z
    .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text))
    .optional()
    .describe('The values that mean NULL. Left out: `\\N` in delimited files.'),
  delimiter: characters
    .refine((given) => /^[^\r\n\0]{1,8}$/.test(given), 'expected 1 to 8 characters, and no line end')
    .optional()
    .describe('Delimited: what separates fields. Left out: detected in each file.'),
  quote: mark.optional().describe('Delimited: what encloses a field, or `none`. Left out: `"`, and none with `\\001`.'),
  escape: mark.optional().describe('Delimited: what makes the next character plain text. Left out: nothing.'),
  header: flag.optional().describe('Delimited: whether files name their columns. Left out: detected in each file.'),
  decimalMark: z.enum(['.', ',']).optional().describe('Left out: a point, or a comma where a file with `;` shows it.'),
  flatten: flag.optional().describe('JSON: `false` keeps inner objects as JSON text. Left out: a column for each key.'),
  pattern: listOf(text.min(1)).optional().describe('Regex and log4j: the pattern, or several to try in order.'),
  multiline: flag.optional().describe('Regex: lines that do not match belong to the last group of the line before.'),
  timestamps: z.record(text, timeSetting).optional().describe('By column: a format, or a format and a zone.'),
  timeZone: timeZone
    .optional()
    .describe('The zone of times with no offset, which then become UTC. Left out: as written.'),
  clockChange: z
    .enum(['reject', 'earlier', 'later'])
    .optional()
    .describe('What a local time means that the zone has twice, or not at all. Left out: `reject`.'),
  maxRecordBytes: count(16, 16 << 20)
    .optional()
    .describe('A longer record is a dead letter. Left out: 524288.'),
};

export type TextFormatConfig = z.output<z.ZodObject<typeof textFormatShape>>;

const ONLY_FOR: Partial<Record<keyof TextFormatConfig, readonly TextFormatConfig['format'][]>> = {
  delimiter: ['delimited'],
  quote: ['delimited'],
  escape: ['delimited'],
  header: ['delimited'],
  flatten: ['json'],
  pattern: ['regex', 'log4j'],
  multiline: ['regex'],
};

export function checkTextFormat(config: TextFormatConfig, context: z.RefinementCtx): void {
  const report = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  for (const [key, formats] of Object.entries(ONLY_FOR)) {
    const given = config[key as keyof TextFormatConfig] !== undefined;
    if (given && !formats.includes(config.format)) report(key, `this key goes with format: ${formats.join(' or ')}`);
  }
  if (ONLY_FOR.pattern?.includes(config.format) && !config.pattern) report('pattern', 'this key is required');
  if (config.otherColumns === 'ignore' && !config.columns) report('otherColumns', 'ignore needs `columns`');
  const { delimiter, quote = '"', escape } = config;
  if ([quote, escape].some((character) => character && delimiter?.includes(character))) {
    report('delimiter', 'it may hold neither the quote nor the escape');
  }
  if (escape && escape === quote) report('escape', 'a doubled quote is understood without it');
}

/** For settings that come from a command's options. */
export function parseTextFormat(settings: object): TextFormatConfig {
  const result = z.strictObject(textFormatShape).superRefine(checkTextFormat).safeParse(settings);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `--${String(path[0])}: ${message}.`);
  throw new MillraceError('bad-usage', problems.join('\n'), 'docs/log-formats.md describes the formats.');
}
