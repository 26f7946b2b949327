/** Helpers for the tests of data files. Rows are in the form of `getValue`. */
import { batchOf, isNested, rowsOf, valueText } from '@millrace/core';
import fc from 'fast-check';
import { anyType } from '../../core/test/arbitraries.js';
import { fileFormat, openDataFile } from '../src/index.js';
import { fieldsOf, fileOf, heldValueOf, isTime } from './orc-files.js';

export const list = (items) => ({ kind: 'list', items });
export const map = (items) => ({ kind: 'map', items });
export const struct = (...types) => ({ kind: 'struct', fields: fieldsOf(types) });

export const NESTED_TYPES = [
  list({ kind: 'string' }),
  map({ kind: 'decimal', precision: 12, scale: 2 }),
  struct({ kind: 'int16' }, { kind: 'timestamp' }, { kind: 'date' }, { kind: 'binary' }),
  list(struct({ kind: 'int64' }, list(list({ kind: 'boolean' })), map(struct({ kind: 'float64' })))),
];

export const anyNestedType = fc.letrec((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    anyType,
    tie('type').map(list),
    tie('type').map(map),
    fc.array(tie('type'), { minLength: 1, maxLength: 3 }).map((types) => struct(...types)),
  ),
})).type;

export function nestedValueOf(type) {
  if (!isNested(type)) return heldValueOf(type);
  if (type.kind === 'struct') return fc.option(fc.tuple(...type.fields.map((field) => nestedValueOf(field.type))));
  const items = nestedValueOf(type.items);
  if (type.kind === 'list') return fc.option(fc.array(items, { maxLength: 4 }));
  const key = fc.string({ maxLength: 3 });
  return fc.option(fc.uniqueArray(fc.tuple(key, items), { maxLength: 3, selector: ([name]) => name }));
}

export const nestedRowOf = (types) => fc.tuple(...types.map(nestedValueOf));

/** Applies `change` to each scalar that is not NULL. */
export function mapScalars(value, type, change) {
  if (value === null) return null;
  if (type.kind === 'struct') return value.map((field, index) => mapScalars(field, type.fields[index].type, change));
  if (type.kind === 'list') return value.map((item) => mapScalars(item, type.items, change));
  if (type.kind === 'map') return value.map(([key, item]) => [key, mapScalars(item, type.items, change)]);
  return change(value, type);
}

export const textOf = (value, type) => valueText(batchOf([type], [[value]]).columns[0], 0);

/** Avro holds times as text. */
export function storedRows(format, types, rows) {
  const change = (value, type) => (format === 'avro' && isTime(type) ? textOf(value, type) : value);
  return rows.map((row) => mapScalars(row, struct(...types), change));
}

/** It writes parts of one batch, and takes bytes as they come. */
export function writeFile(options, types, rows, { batchRows = 3000, flushes = false } = {}) {
  const writer = fileFormat(options).writer(fieldsOf(types));
  const batch = batchOf(types, rows);
  const parts = [];
  for (let start = 0; start < rows.length; start += batchRows) {
    writer.write(batch, start, Math.min(rows.length, start + batchRows));
    if (flushes) writer.flush();
    parts.push(...writer.take());
  }
  return Buffer.concat([...parts, ...writer.finish()]);
}

export async function readFile(bytes) {
  const file = await openDataFile(fileOf(bytes));
  const batches = [];
  for await (const batch of file.batches()) batches.push(batch);
  return { format: file.format, fields: file.fields, batches, rows: batches.flatMap(rowsOf) };
}
