import { ChangeBatch, ColumnBatch, RowKind } from '@millrace/core';
import { damaged } from '../values/byte-cursor.js';
import { columnTypeOf, DATA_TYPES } from '../values/data-types.js';
import type { Decoder } from '../values/decoder.js';
import type { ColumnDefinition, TableDefinition } from '../values/definition.js';
import { Command, type MysqlConnection, type ResultColumn, STATEMENT_SILENCE_MS } from './connection.js';
import { tableChanged } from './errors.js';
import { type Key, literalOf, type Selected, sortValueOf } from './key-literals.js';
import { allOf, quoteName } from './quoting.js';

export interface RowSelection {
  /** The columns to order by. */
  readonly key: readonly number[];
  readonly descending?: boolean;
  /** SQL conditions that must all hold. */
  readonly where?: readonly string[];
  readonly limit?: number;
  /** Needs a `limit`. */
  readonly offset?: number;
  /** A piece ends with the row that takes it past this many bytes on the wire. */
  readonly batchBytes?: number;
}

export interface RowPiece {
  readonly batch: ChangeBatch;
  readonly lastKey: Key;
  readonly bytes: number;
}

const BATCH_BYTES = 1 << 20;
/** No cursor, and one iteration. */
const EXECUTE_ONCE = Buffer.of(0, 1, 0, 0, 0);

function selectSql(table: TableDefinition, selected: readonly Selected[], selection: RowSelection): string {
  const { key, descending, where = [], limit, offset = 0 } = selection;
  // The full name keeps an ORDER BY from meaning a selected expression.
  const order = key.map((index) => quoteName(table.table, table.columns[index].name) + (descending ? ' DESC' : ''));
  return [
    `SELECT ${selected.map(({ sql }) => sql).join(', ')} FROM ${quoteName(table.database, table.table)}`,
    where.length > 0 ? `WHERE ${allOf(where)}` : '',
    order.length > 0 ? `ORDER BY ${order.join(', ')}` : '',
    limit === undefined ? '' : `LIMIT ${offset}, ${limit}`,
  ].join(' ');
}

/** Streams a table's rows. MySQL cannot stop a result, so leaving early closes the connection. */
export async function* readRows(
  connection: MysqlConnection,
  table: TableDefinition,
  selection: RowSelection,
): AsyncGenerator<RowPiece, void, void> {
  const { key, batchBytes, limit } = selection;
  const selected = table.columns.map((column): Selected => ({ sql: quoteName(column.name), column }));
  const sortIndexes = key.map((index) => {
    const extra = sortValueOf(table.columns[index]);
    return extra ? selected.push(extra) - 1 : index;
  });
  const define = (results: readonly ResultColumn[]): ColumnDefinition[] => {
    if (!selected.every(({ column }, index) => DATA_TYPES[column.dataType].matches(column, results[index]))) {
      throw tableChanged(table.database, table.table);
    }
    return selected.map(({ column }) => column);
  };
  const grant = `SELECT ON ${quoteName(table.database, table.table)}`;
  const sql = selectSql(table, selected, selection);
  for await (const { batch, bytes } of readResult(connection, sql, { define, grant, batchBytes, limit })) {
    const last = batch.rows.length - 1;
    const lastKey = key.map((index, part) => literalOf(table.columns[index], batch, sortIndexes[part], last));
    yield { batch: firstColumns(batch, table.columns.length), lastKey, bytes };
  }
}

interface Reading extends Pick<RowSelection, 'batchBytes' | 'limit'> {
  /** Says how to decode the columns that the server announces. */
  readonly define: (results: readonly ResultColumn[]) => readonly ColumnDefinition[];
  readonly grant?: string;
}

/** Streams a result through a prepared statement, whose binary rows keep every bit of a FLOAT. */
export async function* readResult(
  connection: MysqlConnection,
  sql: string,
  { define, grant, batchBytes = BATCH_BYTES, limit = Infinity }: Reading,
): AsyncGenerator<Omit<RowPiece, 'lastKey'>, void, void> {
  const { packets } = connection;
  const release = await connection.acquire();
  let statement: Buffer | undefined;
  let streaming = false;
  try {
    ({ statement } = await prepare(connection, sql, grant));
    connection.send(Command.Execute, statement, EXECUTE_ONCE);
    const results = await connection.resultColumns(grant);
    streaming = results.length > 0;
    const columns = define(results);
    const types = columns.map(columnTypeOf);
    const decoders = columns.map((column) => DATA_TYPES[column.dataType].fromResult(column));
    let heapSizes: number[] = [];
    for (let capacity = 16, left = limit; streaming;) {
      const batch = ChangeBatch.empty(types, capacity);
      if (left > capacity) heapSizes.forEach((size, index) => batch.rows.columns[index].heap.reserve(size));
      let bytes = 0;
      while (streaming && bytes < batchBytes) {
        if (!packets.next()) await packets.fill(STATEMENT_SILENCE_MS);
        else if (packets.bytes[packets.start] === 0) {
          decodeRow(packets.bytes, packets.start, packets.end, decoders, batch);
          bytes += packets.end - packets.start;
        } else {
          if (!connection.atError() && !connection.atEnd()) throw damaged('a result holds something other than rows');
          streaming = false;
          if (connection.atError()) throw connection.error(grant);
        }
      }
      const { length } = batch.rows;
      if (length === 0) break;
      left -= length;
      capacity = Math.min(left, length + (length >> 4));
      heapSizes = batch.rows.columns.map(({ heap }) => Math.min(heap.length + (heap.length >> 4), batchBytes));
      yield { batch, bytes };
    }
  } finally {
    if (streaming) connection.close();
    if (statement && !connection.closed) connection.send(Command.CloseStatement, statement);
    release();
  }
}

/** The columns that a statement would give. It is not run. */
export async function describeResult(connection: MysqlConnection, sql: string): Promise<ResultColumn[]> {
  const release = await connection.acquire();
  try {
    const { statement, results } = await prepare(connection, sql);
    connection.send(Command.CloseStatement, statement);
    return results;
  } finally {
    release();
  }
}

async function prepare(
  connection: MysqlConnection,
  sql: string,
  grant?: string,
): Promise<{ statement: Buffer; results: ResultColumn[] }> {
  connection.send(Command.Prepare, Buffer.from(sql));
  const head = (await connection.reply(grant)).skip(1);
  const [statement, columns, parameters] = [head.take(4), head.uint(2), head.uint(2)];
  await connection.columnList(parameters);
  return { statement, results: await connection.columnList(columns) };
}

/** A row is a zero, a bitmap of NULLs that starts at its third bit, and the other values. */
function decodeRow(bytes: Buffer, start: number, end: number, decoders: readonly Decoder[], batch: ChangeBatch): void {
  const row = batch.beginRow();
  const { columns } = batch.rows;
  let at = start + 1 + ((decoders.length + 9) >> 3);
  for (let i = 0; i < decoders.length; i++) {
    if (bytes[start + 1 + ((i + 2) >> 3)] & (1 << ((i + 2) & 7))) columns[i].setNull(row);
    else at = decoders[i](bytes, at, end, columns[i], row, batch);
  }
  if (at !== end) throw damaged('a row and its values differ in length');
  batch.endRow(RowKind.Read);
}

function firstColumns(batch: ChangeBatch, count: number): ChangeBatch {
  const kept = new ChangeBatch(new ColumnBatch(batch.rows.columns.slice(0, count), batch.rows.length));
  for (const lost of batch.lost) kept.lost.push(lost);
  return kept;
}
