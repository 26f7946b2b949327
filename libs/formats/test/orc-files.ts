/** Helpers for the ORC tests. Rows are in the form of `getValue`. */
import { batchOf, rowsOf } from '@millrace/core';
import fc from 'fast-check';
import { valueOf } from '../../core/test/arbitraries.js';
import { AcidFileWriter, readAcidFile } from '../src/index.js';

export const EVERY_TYPE = [
  ...'boolean int8 int16 int32 int64 float32 float64 date timestamp instant string binary'
    .split(' ')
    .map((kind) => ({ kind })),
  { kind: 'decimal', precision: 18, scale: 4 },
  { kind: 'decimal', precision: 38, scale: 10 },
];

export const fieldsOf = (types) => types.map((type, index) => ({ name: `c${index}`, type }));

export const isTime = (type) => type.kind === 'timestamp' || type.kind === 'instant';

export const heldValueOf = (type) =>
  valueOf(type).filter((value) => !isTime(type) || value === null || value >= 0n || value < -999_000n);

/** Random rows, in stretches that repeat, cycle or are NULL so that every kind of run and dictionaries occur. */
export function sampleRows(types, count, seed) {
  const stretches = fc.sample(fc.tuple(fc.nat(5), fc.integer({ min: 1, max: 700 })), { numRuns: 997, seed });
  const columns = types.map((type, index) => {
    const pool = fc.sample(heldValueOf(type), { numRuns: 1500, seed: seed + index });
    const values = [];
    for (let turn = index * 31; values.length < count; turn++) {
      const [shape, length] = stretches[turn % stretches.length];
      const period = [0, 1, 3][shape] ?? pool.length;
      for (let i = 0; i < length; i++) values.push(period ? pool[(turn * 101 + (i % period)) % pool.length] : null);
    }
    return values;
  });
  return Array.from({ length: count }, (_, row) => columns.map((values) => values[row]));
}

export function writeAcid(types, rows, { batchRows = 3000, ...options } = {}) {
  const writer = new AcidFileWriter({ fields: fieldsOf(types), writeId: 1n, ...options });
  for (let at = 0; at < rows.length; at += batchRows) writer.insert(batchOf(types, rows.slice(at, at + batchRows)));
  return Buffer.concat(writer.finish());
}

/** `reads` lists the length of each read. */
export function fileOf(bytes) {
  const reads = [];
  const read = async (offset, length) => {
    reads.push(length);
    return bytes.subarray(offset, offset + length);
  };
  return { size: bytes.length, read, reads };
}

export const allColumns = (types) => types.map((type, index) => ({ index, type }));

export async function readAcid(file, columns) {
  const batches = [];
  for await (const batch of readAcidFile(Buffer.isBuffer(file) ? fileOf(file) : file, columns)) batches.push(batch);
  return {
    batches,
    ids: batches.flatMap((batch) => rowsOf(batch.ids)),
    rows: batches.flatMap((batch) => rowsOf(batch.rows)),
  };
}
