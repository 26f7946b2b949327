/** Thrift's calls and replies, unframed. */
import { ByteWriter } from '@millrace/core';
import { type Codec, type Fields, i32, INCOMPLETE, Reader, string, struct, type Struct } from './thrift.js';

const VERSION_1 = 0x80010000 | 0;
const CALL = VERSION_1 | 1;
const REPLY = VERSION_1 | 2;
const EXCEPTION = VERSION_1 | 3;
/** The default of hive.metastore.server.max.message.size. */
const MAX_REPLY_BYTES = 100 * 2 ** 20;

/** Declared exceptions and TApplicationException alike have their text in field 1. */
const exception = struct({ message: [1, string, 'optional'] });

export type Outcome<Result> = { readonly result: Result } | { readonly exception: string; readonly message: string };

export class Method<Arguments, Result> {
  private readonly reply: Codec<Record<string, unknown>>;

  /** `exceptions` are in the order of their field ids, from 1. */
  constructor(
    readonly name: string,
    private readonly parameters: Codec<Arguments>,
    result: Codec<Result>,
    private readonly exceptions: readonly string[],
  ) {
    const thrown = exceptions.map((kind, index) => [kind, [index + 1, exception]] as const);
    this.reply = struct({ result: [0, result], ...Object.fromEntries(thrown) });
  }

  /** A connection carries one call at a time, so the sequence number is always 0. */
  encode(values: Arguments): Buffer {
    const writer = new ByteWriter();
    i32.write(writer, CALL);
    string.write(writer, this.name);
    i32.write(writer, 0);
    this.parameters.write(writer, values);
    return writer.view();
  }

  /** Gives nothing while the reply is incomplete, and throws if the bytes are no reply to this method. */
  decode(bytes: Buffer): Outcome<Result> | undefined {
    if (bytes.length > MAX_REPLY_BYTES) throw new Error('more than 100 MiB');
    try {
      return this.read(new Reader(bytes));
    } catch (error) {
      if (error === INCOMPLETE) return undefined;
      throw error;
    }
  }

  private read(reader: Reader): Outcome<Result> {
    const kind = i32.read(reader);
    if ((kind !== REPLY && kind !== EXCEPTION) || string.read(reader) !== this.name) throw new Error('a wrong header');
    // Skipping first builds nothing for a partial reply, and proves every size before it is trusted.
    const body = reader.take(4) + 4;
    reader.skip(exception.type);
    reader.at = body;
    if (kind === EXCEPTION) return { exception: 'Application', message: exception.read(reader).message ?? '' };
    const reply = this.reply.read(reader);
    const thrown = this.exceptions.find((name) => name in reply);
    if (!thrown) return { result: reply.result as Result };
    return { exception: thrown, message: (reply[thrown] as { message?: string }).message ?? '' };
  }
}

/** Whether a reply to any method has all its bytes. It throws if they are no reply. */
export function isWholeReply(bytes: Buffer): boolean {
  const reader = new Reader(bytes);
  try {
    if (![REPLY, EXCEPTION].includes(i32.read(reader))) throw new Error('a wrong header');
    // The method's name, the sequence number and the body.
    for (const { type } of [string, i32, exception]) reader.skip(type);
    return true;
  } catch (error) {
    if (error === INCOMPLETE) return false;
    throw error;
  }
}

/** The result of a `void` method, or one that is not read. */
export const nothing: Codec<unknown> = struct({});

/** A method whose one parameter is a struct with these fields. */
export function requestMethod<const F extends Fields, Result>(
  name: string,
  fields: F,
  result: Codec<Result>,
  exceptions: readonly string[] = [],
): Method<Struct<F>, Result> {
  const parameters: Codec<{ request: unknown }> = struct({ request: [1, struct<Fields>(fields)] });
  const wrapped: Codec<Struct<F>> = {
    type: parameters.type,
    read: (reader) => parameters.read(reader).request as Struct<F>,
    write: (writer, request) => parameters.write(writer, { request }),
  };
  return new Method(name, wrapped, result, exceptions);
}
