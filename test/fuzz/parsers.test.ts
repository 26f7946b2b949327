import { test } from 'vitest';
import { fuzz } from './harness.js';
import { avroRecords, avroSchemas } from './targets/avro.js';
import { acid, avroFiles, orc, parquet } from './targets/files.js';
import { kafkaBatches } from './targets/kafka.js';
import { binaryJson, binlogEvents, ddl, results } from './targets/mysql.js';
import { storedValues } from './targets/stored.js';
import { delimited, jsonLines, logs } from './targets/text.js';

test.for([
  binlogEvents,
  binaryJson,
  ddl,
  results,
  kafkaBatches,
  avroRecords,
  avroSchemas,
  avroFiles,
  parquet(),
  orc(),
  acid(),
  delimited,
  jsonLines,
  logs,
  storedValues,
])('$name are read or clearly refused', { timeout: 0 }, async (target, { annotate }) => {
  const { read, refused } = await fuzz(target);
  await annotate(`${read} read, ${refused} refused`);
});
