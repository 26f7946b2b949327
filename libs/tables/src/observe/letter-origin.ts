import { FILE_HEADER, type Letter, OFFSET_HEADER, type PlacedRecord } from '@millrace/contracts';

/** Where a log's bad line is. A sink of the source's name shares the topic, but its letters have partitions. */
export function placeInFile({ partition, notice, original }: Letter): { file: string; offset: number } | undefined {
  if (partition !== undefined || notice) return undefined;
  const headers = new Map(original.headers);
  return { file: String(headers.get(FILE_HEADER)), offset: Number(String(headers.get(OFFSET_HEADER))) };
}

/** The record that `letter` was made of. */
export function originalOf(letter: Letter, record: PlacedRecord): PlacedRecord {
  const { partition = 0, offset = 0, time = record.timestamp } = letter;
  return { ...record, ...letter.original, partition, offset, timestamp: time };
}
