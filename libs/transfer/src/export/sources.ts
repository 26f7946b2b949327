/** Where an export's rows come from. */
import {
  Column,
  ColumnBatch,
  type DatabaseColumn,
  type Field,
  MillraceError,
  quoteName,
  quoteTable,
  setValue,
} from '@millrace/core';
import { fullName } from '@millrace/tables';
import { placeOf } from '../columns/names.js';
import type { Host, Progress } from '../context.js';
import { openInput, UNEVEN_ROWS } from '../files/input.js';
import { dataFiles } from '../files/listing.js';
import { badUsage, type Flags } from '../flags/flags.js';
import { inputText, type TextSettings } from '../flags/text.js';
import { noTable } from '../hive/create.js';
import { quoteText, staticPartition, tableNameOf } from '../hive/sql.js';
import { Misfit, sqlText } from './sql-text.js';

export interface ExportSource {
  /** Those of the table's that it has values for. */
  readonly columns: readonly DatabaseColumn[];
  readonly progress: () => Progress;
  /** As a `TableWriter` takes them. It can be read again. */
  rows(progress: Progress): AsyncGenerator<ColumnBatch>;
}

/** `wanted` are the table's columns, or those that --columns names. */
export async function fileSource(host: Host, flags: Flags, wanted: readonly DatabaseColumn[]): Promise<ExportSource> {
  const files = await host.files(flags.properties);
  const location = files.qualify(flags.required('export-dir'));
  const list = await dataFiles(files, location, flags.properties);
  const text = inputText(flags);
  const layout = { names: wanted.map(({ name }) => name), text, uneven: flags.isOn(UNEVEN_ROWS) };
  // A column that no file has is left to its default. One that was added is in the last file.
  const ends = await Promise.all(
    [...new Set([list[0], list.at(-1)])].flatMap((file) => (file ? [openInput(files, file, () => layout)] : [])),
  );
  const columns =
    list.length > 0
      ? present(
          wanted,
          ends.map((input) => input.fields),
          flags,
          location,
        )
      : wanted;
  return {
    columns,
    progress: () =>
      host.progress(
        flags.required('table'),
        'bytes',
        list.reduce((sum, { size }) => sum + size, 0),
      ),
    async *rows(progress) {
      for (const file of list) {
        const input = await openInput(
          files,
          file,
          () => layout,
          (bytes) => progress.add(bytes),
        );
        const extra = flags.has('columns') ? undefined : input.fields.find(({ name }) => placeOf(columns, name) < 0);
        if (extra) {
          const message = `${file.path} has a column ${extra.name}, which the table or the other files lack.`;
          throw new MillraceError('unsupported', message, 'Name the columns to export with --columns.');
        }
        const places = columns.map(({ name }) => placeOf(input.fields, name));
        yield* converted(input.batches(), places, columns, file.path, input.format === 'text' ? text : undefined);
      }
    },
  };
}

/** HiveServer2 reads it, so any table or view will do. */
export async function hiveSource(host: Host, flags: Flags, wanted: readonly DatabaseColumn[]): Promise<ExportSource> {
  const name = tableNameOf(flags);
  const table = await (await host.hive(flags.properties)).metastore.getTable(name);
  if (!table) throw noTable(name, 'Correct --hcatalog-table and --hcatalog-database.');
  const all = [...table.columns, ...table.partitionKeys];
  const columns = present(wanted, [all], flags, fullName(name));
  const selected = columns.map((column) => all[placeOf(all, column.name)]);
  const conditions = [...staticPartition(flags)].map(([key, value]) => `${quoteName(key)} = ${quoteText(value)}`);
  const where = conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : '';
  const query = `SELECT ${selected.map((column) => quoteName(column.name)).join(', ')} FROM ${quoteTable(name)}${where}`;
  async function* batches(progress: Progress): AsyncGenerator<ColumnBatch> {
    const { server } = await host.hive(flags.properties);
    for await (const { rows } of server.query(query)) {
      const read = selected.map(({ type }, place) => {
        const isBinary = type === 'binary';
        const column = new Column({ kind: isBinary ? 'binary' : 'string' }, rows.length);
        rows.forEach(({ [place]: cell }, row) =>
          setValue(column, row, isBinary && cell ? Buffer.from(cell, 'hex') : cell),
        );
        return column;
      });
      progress.add(rows.length);
      yield new ColumnBatch(read, rows.length);
    }
  }
  return {
    columns,
    progress: () => host.progress(flags.required('table'), 'rows'),
    rows: (progress) => converted(batches(progress), [...columns.keys()], columns, fullName(name)),
  };
}

function present(
  wanted: readonly DatabaseColumn[],
  sources: readonly (readonly Pick<Field, 'name'>[])[],
  flags: Flags,
  origin: string,
): DatabaseColumn[] {
  const found = wanted.filter(({ name }) => sources.some((fields) => placeOf(fields, name) >= 0));
  const absent = wanted.find((column) => !found.includes(column));
  if (!absent || (found.length > 0 && !flags.has('columns'))) return found;
  const names = sources[0].map(({ name }) => name).join(', ');
  throw badUsage(`${origin} has no column ${absent.name}.`, `Columns are matched by name, and it has ${names}.`);
}

async function* converted(
  batches: AsyncIterable<ColumnBatch>,
  places: readonly number[],
  targets: readonly DatabaseColumn[],
  origin: string,
  markers?: TextSettings,
): AsyncGenerator<ColumnBatch> {
  let before = 0;
  try {
    for await (const { columns, length } of batches) {
      const texts = targets.map((target, place) =>
        sqlText(columns[places[place]] ?? new Column({ kind: 'string' }, length), length, target, markers),
      );
      yield new ColumnBatch(texts, length);
      before += length;
    }
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const remedy = markers
      ? "Check the order of the columns, the delimiters and the NULL marker; Hive's needs --input-null-non-string '\\\\N'."
      : 'Correct the value, or the type of the column.';
    const message = `Record ${before + error.row + 1} of ${origin} has a value that ${error.message} cannot hold.`;
    throw new MillraceError('bad-record', message, remedy);
  }
}
