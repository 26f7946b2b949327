import { z } from 'zod';
import { duration, flag, listOf, parsed, text } from './scalars.js';
import { checkTextFormat, textFormatShape } from './text-format.js';

const glob = text.min(1).max(4096);

export const logSourceSchema = z
  .strictObject({
    type: z.literal('log'),
    paths: listOf(glob).describe('The [log files](log-source.md): each a file, a folder or a glob.'),
    exclude: listOf(glob).default([]).describe('Files to leave out. A glob with no `/` is for their names.'),
    instance: parsed('up to 150 letters, digits, ., _ and -, such as a host name', (value) =>
      /^\w[\w.-]{0,149}$/.test(value) ? value : undefined,
    )
      .optional()
      .describe("This host's name, where [many hosts](log-source.md#many-hosts) send to the one topic."),
    settle: duration
      .prefault('30s')
      .describe('How long a file must be unchanged before a last line with no newline is taken.'),
    multilineWait: duration
      .prefault('2s')
      .describe('How long a file must be unchanged before a record of several lines counts as ended.'),
    checkFirstRecords: flag
      .default(true)
      .describe('Park the source if most of its first thousand records cannot be parsed.'),
    ...textFormatShape,
  })
  .superRefine(checkTextFormat);
export type LogSourceConfig = z.output<typeof logSourceSchema>;
