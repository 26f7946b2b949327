import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { configSchema } from '@millrace/config';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withoutValues } from '../src/letters.js';
import { serveConsole } from '../src/server.js';
import { sharedLook } from '../src/shared-look.js';

const logger = { info() {} };

async function serve(settings = {}) {
  const wake = vi.fn(async () => ({ answers: { changes: async () => [] } }));
  const server = await serveConsole(configSchema.parse({ console: settings }).console, wake, logger);
  onTestFinished(() => void server.close());
  const { address, port } = server.address();
  const ask = async (path, { host = `localhost:${port}`, method } = {}) => {
    const [reply] = await once(
      request({ host: address, port, path, method, headers: { host }, agent: false }).end(),
      'response',
    );
    return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
  };
  return { address, port, wake, ask };
}

test('it listens on loopback, and only a port that was asked for must be free', async () => {
  const [first, second] = [await serve(), await serve()];
  expect([first.address, second.address]).toEqual(['127.0.0.1', '127.0.0.1']);
  expect(second.port).not.toBe(first.port);
  await expect(serve({ port: first.port })).rejects.toMatchObject({ code: 'bad-config' });
});

test('it answers only under its own names', async () => {
  const { ask, wake } = await serve({ allowedHosts: ['Millrace.example', '*.svc'] });
  for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.other.example:80', 'a@localhost', 'svc'])
    expect((await ask('/api/changes', { host })).status, host).toBe(421);
  expect(wake).not.toHaveBeenCalled();
  for (const host of ['LOCALHOST', '127.0.0.1:1', '[::1]:8470', 'millrace.example:443', 'console.data.svc'])
    expect((await ask('/api/changes', { host })).status, host).toBe(200);
});

test('it takes only GET, gives only its own files, and wakes only for data', async () => {
  const { ask, wake } = await serve();
  for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS'])
    expect((await ask('/api/changes', { method })).status).toBe(405);
  for (const path of ['/../package.json', '/../server.js', '/%2e%2e/server.js', '//index.html', '/absent.css'])
    expect((await ask(path)).status, path).toBe(404);
  const page = await ask('/?from=link');
  expect(page.body).toContain('<title>Millrace</title>');
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none';(?!.*unsafe)/);
  expect(wake).not.toHaveBeenCalled();
  expect((await ask('/api/constructor')).status).toBe(404);
});

test('a quote in a path does not bring a value out', () => {
  expect(withoutValues('At byte 3 of /a"b.log. The value "4111" of column id is not an int.')).not.toContain('4111');
});

test('viewers share a look, and a later one gets a new look', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let looks = 0;
  const look = sharedLook(async () => ++looks);
  expect([...(await Promise.all([look(), look()])), await look()]).toEqual([1, 1, 1]);
  vi.advanceTimersByTime(1001);
  expect(await look()).toBe(2);
});
