import { isUtf8 } from 'node:buffer';
import { type PlacedRecord, type SchemaRegistry, schemaIdAt } from '@millrace/contracts';
import { MillraceError } from '@millrace/core';
import { recordAsJson } from '@millrace/formats';

/** One line of JSON. Avro is decoded; anything else is text, or base64 if it is no text. */
export async function recordLine(registry: SchemaRegistry, record: PlacedRecord): Promise<string> {
  const { partition, offset, timestamp, headers } = record;
  const head = {
    partition,
    offset,
    time: new Date(timestamp).toJSON(),
    ...(headers.length > 0 && { headers: Object.fromEntries(headers.map(([name, value]) => [name, plain(value)])) }),
  };
  const [key, value] = [await decoded(registry, record.key), await decoded(registry, record.value)];
  return `${JSON.stringify(head).slice(0, -1)},"key":${key},"value":${value}}`;
}

async function decoded(registry: SchemaRegistry, bytes: Buffer | null): Promise<string> {
  const id = bytes ? schemaIdAt(bytes, 0, bytes.length) : -1;
  const schema = id < 0 ? undefined : await registry.byId(id);
  try {
    if (bytes && schema) return recordAsJson(schema, bytes);
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error;
  }
  return JSON.stringify(plain(bytes));
}

function plain(bytes: Buffer | null): string | { base64: string } | null {
  return bytes && (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
}
