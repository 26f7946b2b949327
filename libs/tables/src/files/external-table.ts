/** The external table of one route: how it is made, and how it is known again. */
import { randomBytes } from 'node:crypto';
import type { HdfsSinkConfig } from '@millrace/config';
import { StoredFormat } from '@millrace/contracts';
import { type HiveColumn, type HiveTable, MillraceError, type NewTable, type TableName } from '@millrace/core';
import { type FileFormat, fileFormat, HIVE_TEXT, type TextDialect } from '@millrace/formats';
import { planEvolution } from '@millrace/schema';
import { z } from 'zod';
import { sealOf } from '../column-seal.js';
import type { FileRoute, Metastore } from '../context.js';
import { laidOut, requireLayout } from '../layout/rules.js';
import { commentFor, versionsTaken } from '../new-table.js';
import { claimFor, type OwnedTable, ownerSchema, type Ownership, requireClaim } from '../owner.js';
import { fullName, tableNameOf } from '../routes.js';
import type { TargetSchema } from '../topic-schemas.js';
import { pathFor, rulesOf } from './directories.js';
import { fileRules, storedColumns } from './stored-columns.js';

const FILES_PARAMETER = 'millrace.files';

const recordSchema = ownerSchema
  .pick({ sink: true, topic: true, origin: true, mode: true, generation: true, key: true })
  .extend({
    /** In the manifests and in the files' names. A table that is made anew has another. */
    id: z.string().regex(/^\w+$/),
    /** The keys of the config that the files which are there depend on. */
    settings: z.record(z.string(), z.string()),
    around: z.array(z.string()),
  });
export const filesFormat = new StoredFormat(`A table's ${FILES_PARAMETER} property`, 1, recordSchema);

export interface FileOwner extends Ownership {
  readonly format: FileFormat;
  /** The text around the values in a partition's directory. */
  readonly around: readonly string[];
}
export type ExternalTable = OwnedTable<FileOwner>;

export const dialectOf = ({ delimiter }: HdfsSinkConfig): TextDialect => ({
  ...HIVE_TEXT,
  field: delimiter ?? HIVE_TEXT.field,
});

export function formatOf(sink: HdfsSinkConfig, int96 = false): FileFormat {
  return fileFormat({ format: sink.format, codec: sink.compression, int96, text: dialectOf(sink) });
}

const changesNameOf = ({ database, name }: TableName): TableName => ({ database, name: `${name}_changes` });

function settingsOf({ format, delimiter, path, time, timeField, zone, round }: HdfsSinkConfig): Record<string, string> {
  const timed = path?.levels.some((level) => level.format) && {
    time,
    timeField,
    zone,
    round: round && `${round / 1000}s`,
  };
  const all = Object.entries({ format, delimiter, path: path?.text, ...timed });
  return Object.fromEntries(all.flatMap(([key, value]) => (value ? [[key, value]] : [])));
}

export function isOf({ sinkName, topic }: FileRoute, table: HiveTable | undefined): boolean {
  const text = table?.parameters[FILES_PARAMETER];
  const record = text === undefined ? undefined : filesFormat.decode(text);
  return record?.sink === sinkName && record.topic === topic;
}

export function notOurs({ sinkName }: FileRoute, table: HiveTable): MillraceError {
  return new MillraceError(
    'wrong-owner',
    `The table ${fullName(table)} exists, and sink ${sinkName} did not create it for this topic.`,
    'Give the sink another `database` or `table`, or rename that table.',
  );
}

/** Refuses a table that is not this route's, or that was made with other settings. */
export function ownedExternal(route: FileRoute, table: HiveTable, int96?: boolean): ExternalTable {
  if (!(FILES_PARAMETER in table.parameters)) throw notOurs(route, table);
  const { id, settings, ...record } = filesFormat.decode(table.parameters[FILES_PARAMETER]);
  requireClaim(route, table, record);
  const wanted = settingsOf(route.sink);
  const changed = Object.keys({ ...settings, ...wanted }).find((key) => settings[key] !== wanted[key]);
  if (changed) {
    const was = changed in settings ? `\`${changed}: ${JSON.stringify(settings[changed])}\`` : `no \`${changed}\``;
    throw new MillraceError(
      'schema-not-followed',
      `The table ${fullName(table)} was made with ${was}, and the sink now asks otherwise.`,
      `Set \`${changed}\` back; or give the sink another \`table\` and \`path\`, and a new table is filled from the topic.`,
    );
  }
  const format = formatOf(route.sink, int96);
  return { table, owner: { ...record, state: { name: id }, adopted: false, partitionBy: rulesOf(route.sink), format } };
}

/** A changelog is looked for first, since it stays the route's table if the source loses its key. */
export async function findExternal(
  metastore: Metastore,
  route: FileRoute,
  schema: TargetSchema,
): Promise<HiveTable | undefined> {
  const name = tableNameOf(route, schema);
  const changes = await metastore.getTable(changesNameOf(name));
  if (isOf(route, changes)) return changes;
  const plain = await metastore.getTable(name);
  if (schema.mode !== 'mirror') return plain;
  // A table that had no key makes way for the view.
  const makesWay = plain && isOf(route, plain) && ownedExternal(route, plain).owner.mode === 'keyless';
  return changes ?? (makesWay || (plain && isViewOf(route, plain)) ? undefined : plain);
}

export const VIEW_PARAMETER = 'millrace.view';
export const viewFormat = new StoredFormat(
  `A view's ${VIEW_PARAMETER} property`,
  1,
  ownerSchema.pick({ sink: true, topic: true }),
);

export function isViewOf({ sinkName, topic }: FileRoute, { parameters }: HiveTable): boolean {
  return parameters[VIEW_PARAMETER] === viewFormat.encode({ sink: sinkName, topic });
}

/** Those that change with the columns. */
export function parametersFor(sink: HdfsSinkConfig, columns: readonly HiveColumn[]): Record<string, string> {
  return { ...sealOf(columns), ...formatOf(sink).parametersFor(columns.map(({ type }) => type)) };
}

/** A table for `schema`, with room for each of `versions` that it will take. */
export function newExternalTable(route: FileRoute, schema: TargetSchema, versions: readonly TargetSchema[]): NewTable {
  const format = formatOf(route.sink);
  let columns: readonly HiveColumn[] = [];
  for (const version of versionsTaken(schema, versions))
    columns = planEvolution(columns, storedColumns(format, version), fileRules(format)).columns;
  const name = tableNameOf(route, schema);
  const partitionBy = rulesOf(route.sink);
  const layout = laidOut(schema.mode === 'mirror' ? changesNameOf(name) : name, columns, { partitionBy });
  requireLayout(
    layout,
    partitionBy,
    schema.columns,
    '`path` (see docs/hdfs-sink.md); dt=%Y names its partition column dt',
  );
  const { root: location, around } = pathFor(route, schema);
  const record = {
    ...claimFor(route, schema),
    id: randomBytes(5).toString('hex'),
    settings: settingsOf(route.sink),
    around,
  };
  const parameters = {
    comment: commentFor(route.topic, schema),
    ...parametersFor(route.sink, layout.columns),
    [FILES_PARAMETER]: filesFormat.encode(record),
  };
  return { ...layout, kind: 'external', storage: format.hive, location, parameters };
}
