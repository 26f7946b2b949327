/** An ORC file as trees and streams that can be changed, and put together again. A message has a list for each field. */
import { type Message } from '../../../libs/formats/src/orc/protobuf.js';
import { openOrcFile, readFooter } from '../../../libs/formats/src/orc/read/orc-file.js';
import { fileOf } from '../../../libs/formats/test/orc-files.js';
import { type Mutator, varint } from '../mutator.js';

const numbers = (message: Message, ...fields: number[]) =>
  Object.fromEntries(fields.map((field) => [field, message.uints(field).map(BigInt)]));
const texts = (message: Message, field: number) => message.strings(field).map((text) => Buffer.from(text));

export function protobuf(message): Buffer {
  if (Buffer.isBuffer(message)) return message;
  const parts = Object.entries(message).flatMap(([field, values]) =>
    [values].flat().flatMap((value) => {
      if (typeof value !== 'object') return [varint(+field * 8), varint(value)];
      const bytes = protobuf(value);
      return [varint(+field * 8 + 2), varint(bytes.length), bytes];
    }),
  );
  return Buffer.concat(parts);
}

export async function splitOrc(bytes: Buffer) {
  const file = await openOrcFile(fileOf(bytes));
  const postscript = await readFooter({ ...file, packing: {} }, bytes.length - 1 - bytes.at(-1), bytes.at(-1));
  const stripes = file.stripes.map(async ({ offset, footerOffset, footerLength, rows }) => {
    const footer = await readFooter(file, footerOffset, footerLength);
    const streams = footer
      .messages(1)
      .map((stream) => ({ ...numbers(stream, 1, 2), body: bytes.subarray(offset, (offset += stream.uint(3))) }))
      .filter(({ 1: [kind] }) => !(kind > 5n));
    return { rows: BigInt(rows), streams, encodings: footer.messages(2).map((encoding) => numbers(encoding, 1, 2)) };
  });
  return {
    postscript: numbers(postscript, 2, 3, 4),
    types: file.types.map((type) => ({ ...numbers(type, 1, 2, 5, 6), 3: texts(type, 3) })),
    stripes: await Promise.all(stripes),
  };
}

/** `change` has a function for the `stripe`'s footer, the `footer` or the `postscript`, which gives its bytes. */
function joinOrc({ postscript, types, stripes }, change = {}, zone = 'UTC'): Buffer {
  const { stripe = protobuf, footer = protobuf, postscript: last = protobuf } = change;
  const stored = (bytes: Buffer) => {
    const header = Buffer.from(Uint32Array.of(bytes.length * 2 + 1).buffer, 0, 3);
    return postscript[2][0] ? Buffer.concat([header, bytes]) : bytes;
  };
  let file = Buffer.from('ORC');
  const places = stripes.map(({ rows, streams, encodings }) => {
    const data = Buffer.concat(streams.map(({ body }) => body));
    const listed = streams.map(({ body, ...stream }) => ({ ...stream, 3: BigInt(body.length) }));
    const ending = stored(stripe({ 1: listed, 2: encodings, 3: Buffer.from(zone) }));
    const place = { 1: BigInt(file.length), 3: BigInt(data.length), 4: BigInt(ending.length), 5: rows };
    file = Buffer.concat([file, data, ending]);
    return place;
  });
  const rows = stripes.reduce((sum, one) => sum + one.rows, 0n);
  const ending = stored(footer({ 3: places, 4: types, 6: rows, 11: zone === 'UTC' ? 2n : 1n }));
  const tail = Buffer.concat([
    last({ ...postscript, 1: BigInt(ending.length) }),
    protobuf({ 8000: Buffer.from('ORC') }),
  ]);
  return Buffer.concat([file, ending, tail, Buffer.of(tail.length)]);
}

export function mutateOrc(parts, mutator: Mutator): Buffer {
  const zone = mutator.oneIn(10) ? 'America/Los_Angeles' : 'UTC';
  const withStripe = (change) => joinOrc({ ...parts, stripes: mutator.withOne(parts.stripes, change) }, {}, zone);
  const withStream = () =>
    withStripe((stripe) => ({
      ...stripe,
      streams: mutator.withOne(stripe.streams, (stream) => ({ ...stream, body: mutator.damage(stream.body) })),
    }));
  const reshaped = (part: string) => () => joinOrc(parts, { [part]: (tree) => protobuf(mutator.reshape(tree)) });
  return mutator.pick([
    ...Array(4).fill(withStream),
    ...['stripe', 'footer', 'footer', 'postscript'].map(reshaped),
    () => withStripe((stripe) => ({ ...stripe, rows: mutator.reshape(stripe.rows) })),
    () => joinOrc(parts, { [mutator.pick(['stripe', 'footer'])]: (tree) => mutator.damage(protobuf(tree)) }),
    () => mutator.damage(joinOrc(parts)),
  ])();
}
