import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Frames } from '../src/frames.js';

const reversed = (bytes: Buffer) => Buffer.from(bytes).reverse();

test('frames come out whole, however their bytes arrive', () => {
  fc.assert(
    fc.property(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 40 }), (arrays, step) => {
      const frames = new Frames({ wrap: reversed, unwrap: reversed });
      const messages = arrays.map((bytes) => Buffer.from(bytes));
      const sent = Buffer.concat(messages.map((message) => frames.write(message)));
      const read = [];
      for (let at = 0; at < sent.length; at += step) read.push(...frames.read(sent.subarray(at, at + step)));
      expect(read).toEqual(messages);
    }),
  );
});

test("another protocol's bytes are refused at once", () => {
  expect(() => new Frames().read(Buffer.from('HTTP/1.1 400'))).toThrow('more than 1 GiB');
});
