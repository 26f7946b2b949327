/** What a source stores with its records. docs/mysql-source.md describes each field. */
import { StoredFormat } from '@millrace/contracts';
import { z } from 'zod';
import type { SourceName } from '../ddl/cursor.js';
import { commandsStateSchema } from '../publish/commands.js';
import { topicStateSchema } from '../publish/table-topic.js';
import { DATA_TYPES } from '../values/data-types.js';
import type { DataType, TableDefinition } from '../values/index.js';

export const BINLOG_LANE = 'binlog';
export const tableLane = ({ database, table }: SourceName): string =>
  `table/${encodeURIComponent(database)}/${encodeURIComponent(table)}`;

const point = z.object({ gtids: z.string().optional(), file: z.string(), position: z.int().nonnegative() });
const key = z.array(z.string()).readonly();
const names = z.array(z.string()).readonly();

const column = z.object({
  name: z.string(),
  dataType: z.enum(Object.keys(DATA_TYPES) as DataType[]),
  nullable: z.boolean(),
  unsigned: z.boolean(),
  length: z.int().nonnegative(),
  scale: z.int().nonnegative(),
  charset: z.string().nullable(),
  labels: names,
});
const definition: z.ZodType<TableDefinition> = z
  .object({ database: z.string(), table: z.string(), columns: z.array(column), primaryKey: z.array(z.int()) })
  .refine(({ columns, primaryKey }) => primaryKey.every((index) => index in columns));

const binlogState = z.object({
  kind: z.literal('binlog'),
  origin: z.string(),
  server: z.string(),
  point,
  open: z.record(z.string(), z.object({ statements: z.int(), changes: z.record(z.string(), z.int()) })),
  prepared: z.record(z.string(), z.object({ transaction: z.string(), before: point, sent: names })),
  finished: z.boolean(),
});

const scanState = z.object({
  since: point,
  except: names,
  ranges: z.array(z.object({ after: key.optional(), upTo: key.optional() })).optional(),
});

export const tableState = z.object({
  kind: z.literal('table'),
  database: z.string(),
  table: z.string(),
  topic: z.string(),
  rules: z.string(),
  definition: definition.optional(),
  usedNames: names,
  altered: names,
  due: z.enum(['copy', 'empty']).optional(),
  dropped: z.boolean(),
  scan: scanState.optional(),
});

const position = z.discriminatedUnion('kind', [binlogState, tableState, topicStateSchema, commandsStateSchema]);

export type BinlogState = z.output<typeof binlogState>;
export type ScanState = z.output<typeof scanState>;
export type TableState = z.output<typeof tableState>;
export type CapturePosition = z.output<typeof position>;

export const captureFormat = new StoredFormat<CapturePosition>("A MySQL source's checkpoint", 1, position);
