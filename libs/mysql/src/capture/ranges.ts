/** Reading a keyed table. Only MySQL orders keys: bounds and cursors are its own literals. */
import type { MysqlSourceConfig } from '@millrace/config';
import { estimateRows, findKey, keyAfter, keyUpTo, readRows } from '../client/index.js';
import type { TableDefinition } from '../values/index.js';
import type { ChunkReading } from './chunk-reading.js';
import type { Place } from './progress.js';
import type { Range } from './scan.js';
import type { Session } from './session.js';

/** A statement holds a read view and keeps DDL waiting, so it is kept short in bytes too. */
const CHUNK_BYTES = 32 << 20;
const FIRST_CHUNK_ROWS = 1000;
const CHUNKS_PER_RANGE = 4;

/** A row beyond the largest key at this moment comes by the binlog, so the copy ends however fast the table grows. */
export async function planRanges(reading: ChunkReading, session: Session): Promise<void> {
  const { scan, feed, tools } = reading;
  const connection = await tools.rendezvous.beforeRead(session, () => scan.interruptedAt);
  if (!reading.current) return;
  if (scan.ranges) return void (scan.settled = true);
  const upTo = await findKey(connection, feed.definition, [...feed.definition.primaryKey], { descending: true });
  await reading.afterRead(() => {
    scan.ranges = upTo ? [{ upTo }] : [];
    scan.settled = true;
    reading.save();
  });
}

export async function readRange(
  reading: ChunkReading,
  session: Session,
  range: Range,
  config: MysqlSourceConfig['snapshot'],
): Promise<void> {
  const { scan, tools } = reading;
  const { definition } = reading.feed;
  const key = [...definition.primaryKey];
  const connection = await session.get();
  const limit = chunkLimit(config, scan.rowBytes);
  if (config.parallelism > 1 && scan.rowBytes !== undefined && range === scan.ranges?.at(-1)) {
    const where = conditions(definition, range);
    const split = await findKey(connection, definition, key, { where, offset: limit * CHUNKS_PER_RANGE - 2 });
    const divided = await reading.at(undefined, () => {
      if (split) scan.ranges?.push({ after: split, upTo: range.upTo });
      range.upTo = split ?? range.upTo;
    });
    if (!divided) return;
  }
  let [rows, bytes] = [0, 0];
  let seen: Place | undefined;
  for await (const piece of readRows(connection, definition, { key, where: conditions(definition, range), limit })) {
    // The statement has its read view once its first rows are here.
    const place = (seen ??= await tools.rendezvous.end());
    const sent = await reading.at(place, async () => {
      await reading.send(piece.batch, place);
      if (!reading.current) return;
      range.after = piece.lastKey;
      reading.save();
    });
    if (!sent) return;
    rows += piece.batch.rows.length;
    bytes += piece.bytes;
    await tools.throttle.after(piece.batch.rows.length, tools.signal);
  }
  if (rows > 0) scan.rowBytes = bytes / rows;
  if (rows === limit) return void (scan.expectedRows ??= await estimateRows(connection, reading.feed.name));
  await reading.at(seen ?? (await tools.rendezvous.end()), () => {
    scan.ranges = scan.ranges?.filter((other) => other !== range);
    reading.save();
  });
}

/** `rowBytes` is the mean size of a row in the chunk before. */
export function chunkLimit(config: MysqlSourceConfig['snapshot'], rowBytes: number | undefined): number {
  const bySize = rowBytes === undefined ? FIRST_CHUNK_ROWS : Math.ceil(CHUNK_BYTES / rowBytes);
  return Math.min(config.chunkRows, bySize, config.maxRowsPerSecond ?? Infinity);
}

export function conditions(definition: TableDefinition, { after, upTo }: Range): string[] {
  const key = [...definition.primaryKey];
  return [after && keyAfter(definition, key, after), upTo && keyUpTo(definition, key, upTo)].filter(
    (condition) => condition !== undefined,
  );
}
