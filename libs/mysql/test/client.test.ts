import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseMysqlUrl } from '@millrace/config';
import { refusal, ServerError } from '../src/client/errors.js';
import { PacketStream } from '../src/client/packets.js';
import { planTls } from '../src/client/tls.js';

describe('the TLS plan', () => {
  test.each([
    ['mysql://db.example', undefined, 'identity'],
    ['mysql://192.0.2.1', undefined, 'identity'],
    ['mysql://127.0.0.1.example', undefined, 'identity'],
    ['mysql://127.0.0.9', undefined, undefined],
    ['mysql://localhost', undefined, undefined],
    ['mysql://[::1]', undefined, undefined],
    ['mysql://localhost', {}, 'identity'],
    ['mysql://db.example', 'off', undefined],
    ['mysql://db.example?sslMode=DISABLED', undefined, undefined],
    ['mysql://db.example?sslMode=DISABLED', {}, 'identity'],
    ['mysql://db.example?sslMode=PREFERRED', undefined, 'identity'],
    ['mysql://db.example?sslMode=required', undefined, 'none'],
    ['mysql://db.example?sslMode=VERIFY_CA', {}, 'ca'],
    ['mysql://db.example?sslMode=REQUIRED', { verify: 'ca' }, 'ca'],
    ['jdbc:mysql://db.example/d?useSSL=false', undefined, undefined],
    ['jdbc:mysql://localhost/d?useSSL=true', undefined, 'identity'],
    ['jdbc:mysql://db.example/d?useSSL=true&verifyServerCertificate=false', undefined, 'none'],
  ])('for %s with %j verifies %s', (url, tls, verify) => {
    expect(planTls(parseMysqlUrl(url), tls)?.verify).toBe(verify);
  });

  test('refuses a misspelt mode', () => {
    expect(() => planTls(parseMysqlUrl('mysql://localhost?sslMode=VERIFY'), undefined)).toThrow('sslMode');
  });
});

// All but the last two have SQLSTATE 08S01, a failed connection.
test.each([1042, 1043, 1053, 1080, 1152, 1156, 1158, 1184, 1637, 3168])('error %i is waited out', (errno) => {
  const error = refusal(parseMysqlUrl('mysql://localhost'), new ServerError(errno, 'Text'), 'account');
  expect(error.code).toBe('server-fault');
});

describe('packets', () => {
  const looped = () => {
    const socket = new PassThrough();
    return { socket, packets: new PacketStream(socket, (reason) => new Error(reason)) };
  };
  const take = async (packets) => {
    while (!packets.next()) await packets.fill(10_000);
    return packets.bytes.subarray(packets.start, packets.end);
  };

  test('come out whole however the socket cuts them', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.uint8Array({ maxLength: 300 })),
        fc.integer({ min: 1, max: 90 }),
        async (payloads, cut) => {
          const { socket, packets } = looped();
          const bytes = Buffer.concat(
            payloads.flatMap((payload) => [Buffer.of(payload.length, payload.length >> 8, 0, 0), payload]),
          );
          for (let at = 0; at < bytes.length; at += cut) socket.write(bytes.subarray(at, at + cut));
          for (const payload of payloads) expect(await take(packets)).toEqual(Buffer.from(payload));
          expect(packets.next()).toBe(false);
        },
      ),
    ));

  test.each([0xff_fffe, 0xff_ffff, 0x100_0000])('of %i bytes are split and joined', async (size) => {
    const { packets } = looped();
    const payload = Buffer.alloc(size, 'abcdefg');
    packets.send(payload);
    packets.send(Buffer.of(1));
    expect((await take(packets)).equals(payload)).toBe(true);
    expect(await take(packets)).toEqual(Buffer.of(1));
  });

  test('that nobody reads pause the socket', async () => {
    const { socket, packets } = looped();
    for (let i = 0; i < 100; i++) packets.send(Buffer.alloc(1 << 16));
    await setImmediate();
    expect(socket.isPaused()).toBe(true);
    expect(socket.writableLength).toBeGreaterThan(4 << 20);
  });
});
