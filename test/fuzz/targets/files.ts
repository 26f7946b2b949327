import { openDataFile, readAcidFile } from '@millrace/formats';
import fc from 'fast-check';
import { NESTED_TYPES, nestedRowOf, writeFile } from '../../../libs/formats/test/data-files.js';
import { allColumns, EVERY_TYPE, fileOf, writeAcid } from '../../../libs/formats/test/orc-files.js';
import { SEED } from '../../support/seed.js';
import { ensureSound, type Target } from '../harness.js';
import { mutateAvro, splitAvro } from '../parts/avro.js';
import { mutateOrc, splitOrc } from '../parts/orc.js';
import { mutateParquet, splitParquet } from '../parts/parquet.js';

/** A few bytes can soundly stand for billions of rows. */
const ENOUGH_BATCHES = 4;
const refusals = ['corrupt-data', 'unsupported'] as const;

/** Few columns make a case quick. Repeated rows bring runs and dictionaries. */
function tablesOf(types) {
  return types.map((type, index) => {
    const pair = [type, types[(index + 5) % types.length]];
    const rows = fc.sample(nestedRowOf(pair), { numRuns: 12, seed: SEED + index });
    return [pair, [...rows, ...Array(40).fill(rows[0]), ...rows, ...rows]];
  });
}

const filesOf = (...options) =>
  tablesOf([...EVERY_TYPE, ...NESTED_TYPES]).flatMap(([types, rows], index) => [
    writeFile({ ...options[0], codec: 'none' }, types, rows, { batchRows: 50, flushes: index % 3 === 0 }),
    ...(options.length > 1
      ? [writeFile({ ...options[0], ...options[1 + (index % (options.length - 1))] }, types, rows)]
      : []),
  ]);

const CODECS = ['snappy', 'gzip', 'zstd'].map((codec) => ({ codec }));

async function drain(batches, check): Promise<void> {
  let count = 0;
  for await (const batch of batches) {
    check(batch);
    if (++count === ENOUGH_BATCHES) break;
  }
}

const read = async (bytes: Buffer) => drain((await openDataFile(fileOf(bytes)))?.batches() ?? [], ensureSound);

/** These three also take other writers' files, which have encodings and codecs that ours lack. */
export const parquet = (
  files = () => filesOf({ format: 'parquet' }, ...CODECS, { codec: 'none', int96: true }),
): Target => ({
  name: 'Parquet files',
  cases: 600,
  refusals,
  seeds: () => files().map(splitParquet),
  mutate: mutateParquet,
  read,
});

export const orc = (files = () => filesOf({ format: 'orc' }, ...CODECS)): Target => ({
  name: 'ORC files',
  cases: 400,
  refusals,
  seeds: () => Promise.all(files().map(splitOrc)),
  mutate: mutateOrc,
  read,
});

const ownAcidFiles = () =>
  tablesOf(EVERY_TYPE).map(([types, rows], index) =>
    writeAcid(types, rows, { compression: index % 4 ? 'none' : 'zlib' }),
  );

export const acid = (files = ownAcidFiles): Target => ({
  ...orc(files),
  name: 'transactional ORC files',
  cases: 200,
  read: (bytes: Buffer) =>
    drain(readAcidFile(fileOf(bytes), allColumns(EVERY_TYPE)), ({ ids, rows }) => [ids, rows].forEach(ensureSound)),
});

export const avroFiles: Target = {
  name: 'Avro files',
  cases: 300,
  refusals,
  seeds: () => filesOf({ format: 'avro' }).map(splitAvro),
  mutate: mutateAvro,
  read,
};
